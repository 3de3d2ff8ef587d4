"""The experiments of Yang and Wang (section 6), for CLUSEQ as published and for the default method.

The synthetic sets have a tenth of the paper's sequences and a tenth of its clusters, so each cluster keeps
its size. The default method has no k, t, m or order, and gets one row in the tables that vary those.
"""

import math
import time
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from bench import Bench, Labelled, section

from cluseq_cli.clustering.pipeline import cluster_texts
from cluseq_cli.core.settings import PaperOptions, Settings, TreeOptions
from cluseq_cli.evaluation.quality import Evaluation
from cluseq_cli.evaluation.trials import rehearse, run_trials
from cluseq_cli.evaluation.truth import Truth
from cluseq_cli.simulation.trees import simulate_trees

PAPER, DEFAULT = "cluseq-paper", "cluseq"
ON_REAL_DATA = PaperOptions(initial_clusters=10)  # with c = 30 and t = 1.0005, as in section 6.1
COLUMNS = ("Clusters", "Precision", "Recall", "Seconds")
TABLE_2 = {PAPER: 0.82, DEFAULT: "", "levenshtein": 0.23, "block-edit": 0.80, "hmm": 0.81, "qgram": 0.75}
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


class Run(NamedTuple):
    clusters: int
    evaluation: Evaluation
    seconds: float
    threshold: float  # t at the end, as a logarithm

    def cells(self) -> list[object]:
        overall = self.evaluation.overall
        return [self.clusters, overall["precision"], overall["recall"], f"{self.seconds:.1f}"]


def run(
    bench: Bench, data: Labelled, method: str, paper: PaperOptions | None = None, cap: int | None = None
) -> Run:
    """Several tables share their middle rows, which are run once."""
    return _run(bench, data, method, paper, cap)


@cache
def _run(bench: Bench, data: Labelled, method: str, paper: PaperOptions | None, cap: int | None) -> Run:
    settings = Settings(data.preset, method, tree=TreeOptions(max_bytes=cap), paper=paper or PaperOptions())
    rehearse(data.texts, settings)
    started = time.perf_counter()
    found = cluster_texts(data.texts, settings, bench.workers)
    seconds, threshold = time.perf_counter() - started, max(found.model.thresholds, default=math.nan)
    return Run(len(found.clustering.names), data.judge(found.clustering), seconds, threshold)


@cache
def synthetic(bench: Bench, clusters: int, outliers: float) -> Labelled:
    count, length = bench.sequences, bench.length
    sample = simulate_trees(
        count=count, length=length, alphabet_size=100, clusters=clusters, outliers=outliers
    )
    name = f"{clusters} random trees over 100 symbols, mean length {length:,}, {outliers:.0%} outliers"
    return Labelled(name, "text", sample.texts, Truth.from_labels(sample.labels))


def proteins(bench: Bench) -> Labelled:
    return Labelled.read(bench.path("proteins/sprot30.fasta", "proteins.fasta"), "protein")


def table2(bench: Bench) -> str:
    data = proteins(bench).drawn(*((3, 40) if bench.quick else (10, 100)))
    settings = Settings(data.preset, paper=ON_REAL_DATA)
    rows = []
    for method, found, seconds, _ in run_trials(
        data.texts, list(TABLE_2), settings, len(data.truth.names), bench.workers
    ):
        accuracy = data.judge(found).overall["accuracy"]
        rows.append([f"`{method}`", TABLE_2[method], accuracy, len(found.names), f"{seconds:.1f}"])
    return section(
        "CLUSEQ paper, Table 2: five models on proteins",
        f"{data}. The last four are told the number of families, and the measures use average linkage.",
        ["Method", "Printed", "Correctly labelled", "Clusters", "Seconds"],
        rows,
    )


def table3(bench: Bench) -> str:
    data = proteins(bench).drawn(4, 60) if bench.quick else proteins(bench)
    return by_class(bench, "Table 3: protein families", data, TABLE_3)


def table4(bench: Bench) -> str:
    data = Labelled.read(bench.path("languages/lang3.txt", "sentences.txt"), "text")
    return by_class(bench, "Table 4: languages", data.drawn(3, 150) if bench.quick else data, TABLE_4)


def by_class(bench: Bench, title: str, data: Labelled, printed: dict[str, str]) -> str:
    """Of many classes, show those that the paper names."""
    runs = [run(bench, data, PAPER, ON_REAL_DATA), run(bench, data, DEFAULT)]
    classes = [each.evaluation.classes for each in runs]
    names = {name.lower(): figures for name, figures in printed.items()}
    rows: list[list[object]] = []
    for row in np.argsort(-classes[0].records, kind="stable"):
        figures = [f"{each.precision[row]:.2f} / {each.recall[row]:.2f}" for each in classes]
        name = data.truth.names[row]
        rows.append([name, classes[0].records[row], names.get(name.lower(), ""), *figures])
    if len(rows) > len(TABLE_3):
        rows = [row for row in rows if row[2]] or rows
    means = ["{precision:.2f} / {recall:.2f}".format(**each.evaluation.overall) for each in runs]
    rows.append([f"Mean of all {len(data.truth.names)}", "", "", *means])
    rows.append(["Clusters", "", "", *(each.clusters for each in runs)])
    rows.append(["Seconds", "", "", *(f"{each.seconds:.1f}" for each in runs)])
    header = ["Class", "Size", "Printed", f"`{PAPER}`", f"`{DEFAULT}`"]
    return section(f"CLUSEQ paper, {title}", f"{data}. Precision / recall.", header, rows)


def varying(bench: Bench, title: str, data: Labelled, option: str, printed: dict[Any, str]) -> str:
    """Vary one option of the published method. Unless it is k, k is the true number of clusters."""
    rows, fixed = [], PaperOptions(initial_clusters=len(data.truth.names))
    for value, figures in printed.items():
        result = run(bench, data, PAPER, replace(fixed, **{option: value}))
        rows.append([f"`{PAPER}`", value, figures, *result.cells(), result.threshold])
    rows.append([f"`{DEFAULT}`", "", "", *run(bench, data, DEFAULT).cells(), ""])
    header = ["Method", option.replace("_", " ").capitalize(), "Printed", *COLUMNS, "Final ln t"]
    return section(f"CLUSEQ paper, {title}", f"{data}.", header, rows)


def table5(bench: Bench) -> str:
    printed = {
        1: "0.81 / 0.82",
        2: "0.82 / 0.82",
        10: "0.83 / 0.83",
        20: "0.81 / 0.82",
    }  # for 1, 20, 100 and 200
    return varying(bench, "Table 5: the initial k", synthetic(bench, 10, 0.1), "initial_clusters", printed)


def table6(bench: Bench) -> str:
    printed = {1.05: "0.81 / 0.82", 1.5: "0.83 / 0.83", 2.0: "0.83 / 0.84", 3.0: "0.82 / 0.83"}
    return varying(bench, "Table 6: the initial t", synthetic(bench, 10, 0.1), "threshold", printed)


def orders(bench: Bench) -> str:
    printed = {"fixed": "0.82", "random": "0.83", "cluster": "0.65"}
    return varying(
        bench, "section 6.3: the order of examination", synthetic(bench, 5, 0.05), "order", printed
    )


def sample_size(bench: Bench) -> str:
    printed = {1: "lowest", 3: "fastest", 5: "levels off", 10: "little better"}
    return varying(
        bench, "Figure 5: the sample size m / k", synthetic(bench, 5, 0.05), "samples_per_seed", printed
    )


def outliers(bench: Bench) -> str:
    rows = []
    for method, options in (PAPER, PaperOptions(initial_clusters=5)), (DEFAULT, None):
        for share in 0.01, 0.05, 0.2:
            rows.append(
                [
                    f"`{method}`",
                    f"{share:.0%}",
                    *run(bench, synthetic(bench, 5, share), method, options).cells(),
                ]
            )
    setting = (
        f"{synthetic(bench, 5, 0.05)}, and the same with other shares. Printed: no effect from 1% to 20%."
    )
    return section("CLUSEQ paper, section 6.1: outliers", setting, ["Method", "Outliers", *COLUMNS], rows)


def tree_size(bench: Bench) -> str:
    data, rows = synthetic(bench, 5, 0.05), []
    for method, options in (PAPER, PaperOptions(initial_clusters=5)), (DEFAULT, None):
        for name, cap in {"50 kB": 50 << 10, "500 kB": 500 << 10, "5 MB": 5 << 20}.items():
            rows.append([f"`{method}`", name, *run(bench, data, method, options, cap).cells()])
    setting = f"{data}. Printed: little gain beyond 5 MB, while the time goes on growing."
    return section("CLUSEQ paper, Figure 4: the size of a tree", setting, ["Method", "Cap", *COLUMNS], rows)


EXPERIMENTS = {
    experiment.__name__.replace("_", "-"): experiment
    for experiment in (table2, table3, table4, table5, table6, outliers, orders, tree_size, sample_size)
}
