"""The experiment of Pandi, Kashefi and Minaei."""

from statistics import mean, stdev

from bench import SAMPLES, Bench, Labelled, section

from cluseq_cli.clustering.rivals import cluster_by_method
from cluseq_cli.core.settings import Settings
from cluseq_cli.evaluation.truth import Truth
from cluseq_cli.simulation.sessions import simulate_sessions

PRINTED = {"hasse": 0.91, "d2": 0.86, "smith-waterman": 0.85, "levenshtein": 0.55, "needleman-wunsch": 0.51}
NOT_IN_THE_PAPER = ("hasse-normalized", "qgram", "block-edit", "kl", "variational", "hmm")


def table8(bench: Bench) -> str:
    def purity(sessions: Labelled, method: str) -> float:
        found = cluster_by_method(
            sessions.texts, Settings(sessions.preset, method, clusters=3), bench.workers
        )
        return sessions.judge(found.clustering).overall["purity"]

    table7 = Labelled.read(SAMPLES / "table7.txt", "text")
    samples = (simulate_sessions(count=60, length=11, seed=seed) for seed in range(3 if bench.quick else 30))
    draws = [Labelled("a draw", "events", texts, Truth.from_labels(labels)) for texts, labels in samples]
    rows = []
    for method in (*PRINTED, *NOT_IN_THE_PAPER):
        fresh = [purity(draw, method) for draw in draws]
        rows.append(
            [f"`{method}`", PRINTED.get(method, ""), purity(table7, method), mean(fresh), stdev(fresh)]
        )
    return section(
        "Hasse paper, Table 8: purity on web sessions",
        "Average linkage cut at three clusters. Each fresh draw has 60 sessions of 11 visits from Table 6.",
        ["Method", "Printed", "Table 7", f"Mean of {len(draws)} fresh draws", "Standard deviation"],
        rows,
    )


EXPERIMENTS = {"table8": table8}
