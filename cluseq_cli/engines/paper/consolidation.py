"""Cluster consolidation (section 4.5)."""

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.engines.paper.clusters import PaperState


def consolidate(state: PaperState) -> None:
    members = [cluster.members for cluster in state.clusters]
    kept = uncovered(members, state.corpus.weights, state.options.smallest_cluster)
    state.labels, best = np.full(len(state.labels), UNCLUSTERED), np.full(len(state.labels), -np.inf)
    for label, number in enumerate(kept):
        better = members[number] & (state.scores[number] > best)
        state.labels[better], best[better] = label, state.scores[number, better]
    state.dismissed = len(members) - len(kept)
    state.clusters = [state.clusters[number] for number in kept]


def uncovered(members: list[np.ndarray], weights: np.ndarray, smallest: int) -> list[int]:
    """List the clusters with at least `smallest` records that are in no larger one.

    The paper goes from the smallest up, so a cluster also covers those below it if it is later dismissed.
    """
    covered, kept = np.zeros(len(weights), bool), []
    for number in sorted(range(len(members)), key=lambda number: -weights[members[number]].sum()):
        if weights[members[number] & ~covered].sum() >= smallest:
            kept.append(number)
        covered |= members[number]
    return kept
