"""The experiment of Pandi, Kashefi and Minaei."""

from collections.abc import Iterator
from statistics import mean, stdev

from bench import SAMPLES, Bench, Labelled, Section

from cluseq_cli.core.settings import Settings
from cluseq_cli.evaluation.truth import Truth
from cluseq_cli.simulation.sessions import simulate_sessions

PRINTED = {"hasse": 0.91, "d2": 0.86, "smith-waterman": 0.85, "levenshtein": 0.55, "needleman-wunsch": 0.51}
NOT_IN_THE_PAPER = ("hasse-normalized", "qgram", "block-edit", "kl", "variational", "hmm")


def table8(bench: Bench) -> Section:
    table7 = Labelled.read(SAMPLES / "table7.txt", "text")
    samples = (simulate_sessions(count=60, length=11, seed=seed) for seed in range(3 if bench.quick else 30))
    draws = [Labelled("a draw", "events", texts, Truth.from_labels(labels)) for texts, labels in samples]
    runs = {
        method: [bench.start(data, Settings(data.preset, method, clusters=3)) for data in (table7, *draws)]
        for method in (*PRINTED, *NOT_IN_THE_PAPER)
    }

    def rows() -> Iterator[list[object]]:
        for method, started in runs.items():
            on_table7, *fresh = (run.result().evaluation.overall["purity"] for run in started)
            yield [f"`{method}`", PRINTED.get(method, ""), on_table7, mean(fresh), stdev(fresh)]

    return Section(
        "Table 8: purity on web sessions",
        "Average linkage cut at three clusters. Each fresh draw has 60 sessions of 11 visits from Table 6.",
        ["Method", "Printed", "Table 7", f"Mean of {len(draws)} fresh draws", "Standard deviation"],
        rows(),
    )


EXPERIMENTS = {"table8": table8}
