"""The experiments of Yang and Wang (section 6), for CLUSEQ as published and for the default method.

The synthetic sets have a tenth of the paper's sequences. The default method has no k, t, m or order, and gets
one row in the tables that vary those.
"""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from bench import Bench, Labelled, Result, Section

from cluseq_cli.core.settings import PaperOptions, Settings, TreeOptions
from cluseq_cli.evaluation.truth import Truth
from cluseq_cli.measures.table import RIVALS
from cluseq_cli.simulation.trees import simulate_trees

Runs = dict[tuple[str, str], Future[Result]]  # by the first two cells of their rows
PAPER, PER_SYMBOL, DEFAULT = "cluseq-paper", "cluseq-paper --per-symbol", "cluseq"
ON_REAL_DATA = PaperOptions(initial_clusters=10)  # with c = 30 and t = 1.0005, as in section 6.1
COLUMNS = ("Clusters", "Precision", "Recall", "Seconds")
TABLE_2 = {  # correctly labelled, and seconds
    PAPER: (0.82, "144"),
    PER_SYMBOL: ("", ""),
    DEFAULT: ("", ""),
    "levenshtein": (0.23, "487"),
    "block-edit": (0.80, "13,754"),
    "hmm": (0.81, "3,117"),
    "qgram": (0.75, "132"),
}
TABLE_3 = {
    "ig": "0.85 / 0.82",
    "pkinase": "0.77 / 0.89",
    "globin": "0.88 / 0.86",
    "7tm_1": "0.82 / 0.83",
    "homeobox": "0.84 / 0.81",
    "efhand": "0.80 / 0.83",
    "RuBisCO_large": "0.85 / 0.80",
    "gluts": "0.85 / 0.89",
    "actin": "0.87 / 0.85",
    "rrm": "0.75 / 0.82",
}
TABLE_4 = {"english": "0.86 / 0.84", "chinese": "0.79 / 0.78", "japanese": "0.81 / 0.80"}


def cells(run: Future[Result]) -> list[object]:
    clusters, evaluation, seconds, _ = run.result()
    return [clusters, evaluation.overall["precision"], evaluation.overall["recall"], f"{seconds:.1f}"]


def settings_of(data: Labelled, method: str, options: PaperOptions) -> Settings:
    """Give each method only what it takes, so that equal runs have equal settings."""
    if method in RIVALS:
        return Settings(data.preset, method, clusters=len(data.truth.names))
    if method == PER_SYMBOL:
        return Settings(data.preset, PAPER, paper=replace(options, per_symbol=True))
    return Settings(data.preset, method, paper=options if method == PAPER else PaperOptions())


def true_k(data: Labelled) -> PaperOptions:
    return PaperOptions(initial_clusters=len(data.truth.names))


@cache
def synthetic(bench: Bench, clusters: int, outliers: float) -> Labelled:
    count, length = bench.sequences, bench.length
    clusters = max(clusters // 10, 2) if bench.quick else clusters
    sample = simulate_trees(
        count=count, length=length, alphabet_size=100, clusters=clusters, outliers=outliers
    )
    name = f"{clusters} random trees over 100 symbols, mean length {length:,}, {outliers:.0%} outliers"
    return Labelled(name, "text", sample.texts, Truth.from_labels(sample.labels))


def proteins(bench: Bench) -> Labelled:
    return Labelled.read(bench.path("proteins/sprot30.fasta", "proteins.fasta"), "protein")


def table2(bench: Bench) -> Section:
    data = proteins(bench).drawn(*((3, 40) if bench.quick else (10, 100)))
    runs = {method: bench.start(data, settings_of(data, method, ON_REAL_DATA)) for method in TABLE_2}

    def rows() -> Iterator[list[object]]:
        for method, run in runs.items():
            clusters, evaluation, seconds, _ = run.result()
            yield [
                f"`{method}`",
                *TABLE_2[method],
                evaluation.overall["accuracy"],
                clusters,
                f"{seconds:.1f}",
            ]

    return Section(
        "Table 2: five models on proteins",
        f"{data}. The last four are told the number of families, and the measures use average linkage.",
        ["Method", "Printed", "Printed seconds", "Correctly labelled", "Clusters", "Seconds"],
        rows(),
    )


def table3(bench: Bench) -> Section:
    data = proteins(bench).drawn(4, 60) if bench.quick else proteins(bench)
    return by_class(bench, "Table 3: protein families", data, TABLE_3, (PAPER, DEFAULT))


def table4(bench: Bench) -> Section:
    data = Labelled.read(bench.path("languages/lang3.txt", "sentences.txt"), "text")
    data = data.drawn(3, 150) if bench.quick else data
    return by_class(bench, "Table 4: languages", data, TABLE_4, (PAPER, PER_SYMBOL, DEFAULT))


def by_class(
    bench: Bench, title: str, data: Labelled, printed: dict[str, str], methods: tuple[str, ...]
) -> Section:
    """Of many classes, show those that the paper names."""
    runs = [bench.start(data, settings_of(data, method, ON_REAL_DATA)) for method in methods]
    names, printed = data.truth.names, {name.lower(): figures for name, figures in printed.items()}
    named = {name for name in names if name.lower() in printed}
    shown = named if named and len(names) > len(TABLE_3) else set(names)

    def rows() -> Iterator[list[object]]:
        results = [run.result() for run in runs]
        classes = [result.evaluation.classes for result in results]
        for row in np.argsort(-classes[0].records, kind="stable"):
            if names[row] in shown:
                figures = [f"{each.precision[row]:.2f} / {each.recall[row]:.2f}" for each in classes]
                yield [names[row], classes[0].records[row], printed.get(names[row].lower(), ""), *figures]
        means = ["{precision:.2f} / {recall:.2f}".format(**each.evaluation.overall) for each in results]
        yield [f"Mean of all {len(names)}", "", "", *means]
        yield ["Clusters", "", "", *(each.clusters for each in results)]
        yield ["Seconds", "", "", *(f"{each.seconds:.1f}" for each in results)]

    header = ["Class", "Size", "Printed", *(f"`{method}`" for method in methods)]
    return Section(title, f"{data}. Precision / recall.", header, rows())


def varying(bench: Bench, title: str, data: Labelled, option: str, printed: dict[Any, str]) -> Section:
    """Vary one option of the published method. Unless it is k, k is the true number of clusters."""
    varied = {value: replace(true_k(data), **{option: value}) for value in printed}
    runs = {value: bench.start(data, settings_of(data, PAPER, options)) for value, options in varied.items()}
    default = bench.start(data, Settings(data.preset))

    def rows() -> Iterator[list[object]]:
        for value, run in runs.items():
            yield [f"`{PAPER}`", value, printed[value], *cells(run), run.result().threshold]
        yield [f"`{DEFAULT}`", "", "", *cells(default), ""]

    header = ["Method", option.replace("_", " ").capitalize(), "Printed", *COLUMNS, "Final ln t"]
    return Section(title, f"{data}.", header, rows())


def table5(bench: Bench) -> Section:
    printed = {1: "0.81 / 0.82", 20: "0.82 / 0.82", 100: "0.83 / 0.83", 200: "0.81 / 0.82"}
    return varying(bench, "Table 5: the initial k", synthetic(bench, 100, 0.1), "initial_clusters", printed)


def table6(bench: Bench) -> Section:
    printed = {1.05: "0.81 / 0.82", 1.5: "0.83 / 0.83", 2.0: "0.83 / 0.84", 3.0: "0.82 / 0.83"}
    return varying(bench, "Table 6: the initial t", synthetic(bench, 100, 0.1), "threshold", printed)


def by_run(title: str, setting: str, keys: list[str], runs: Runs) -> Section:
    return Section(title, setting, [*keys, *COLUMNS], ([*row, *cells(run)] for row, run in runs.items()))


def both_methods(bench: Bench, rows: dict[str, tuple[Labelled, PaperOptions]]) -> Runs:
    return {
        (f"`{method}`", name): bench.start(data, settings_of(data, method, options))
        for method in (PAPER, DEFAULT)
        for name, (data, options) in rows.items()
    }


def outliers(bench: Bench) -> Section:
    """The paper's 50 clusters, from the default k and t."""
    sets = {share: synthetic(bench, 50, share) for share in (0.01, 0.1, 0.2)}
    runs = both_methods(bench, {f"{share:.0%}": (data, PaperOptions()) for share, data in sets.items()})
    setting = (
        f"{sets[0.01]}, and the same with more. Printed: about 0.82 / 0.82, with no effect from 1% to 20%."
    )
    return by_run("Section 6.1: outliers", setting, ["Method", "Outliers"], runs)


def few_clusters(bench: Bench) -> Section:
    """Not in the paper: clusters as large as its own, and so a tenth as many."""
    sets = {count: synthetic(bench, count, 0.05) for count in (5, 10)}
    runs = both_methods(bench, {str(count): (data, true_k(data)) for count, data in sets.items()})
    setting = f"{sets[5]}, and the same with 10."
    return by_run("Few large clusters", setting, ["Method", "True clusters"], runs)


def orders(bench: Bench) -> Section:
    printed = {"fixed": "0.82", "random": "0.83", "cluster": "0.65"}
    title = "Section 6.3: the order of examination"
    return varying(bench, title, synthetic(bench, 50, 0.05), "order", printed)


def tree_size(bench: Bench) -> Section:
    data = synthetic(bench, 50, 0.05)
    usual = {method: settings_of(data, method, true_k(data)) for method in (PAPER, DEFAULT)}
    runs = {}
    for method, usual_cap in (PAPER, "5 MB"), (DEFAULT, "none"):
        for name, cap in {"50 kB": 50 << 10, "500 kB": 500 << 10, usual_cap: None}.items():
            capped = replace(usual[method], tree=TreeOptions(max_bytes=cap))
            runs[f"`{method}`", name] = bench.start(data, capped)
    return by_run(
        "Figure 4: the size of a tree",
        f"{data}. Printed: little gain beyond 5 MB, while the time goes on growing.",
        ["Method", "Cap"],
        runs,
    )


def sample_size(bench: Bench) -> Section:
    printed = {1: "lowest", 3: "fastest", 5: "levels off", 10: "little better"}
    title = "Figure 5: the sample size m / k"
    return varying(bench, title, synthetic(bench, 50, 0.05), "samples_per_seed", printed)


EXPERIMENTS = {
    experiment.__name__.replace("_", "-"): experiment
    for experiment in (
        table2,
        table3,
        table4,
        table5,
        table6,
        outliers,
        few_clusters,
        orders,
        tree_size,
        sample_size,
    )
}
