"""Cluster consolidation (section 4.5)."""

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.engines.paper.clusters import PaperState


def consolidate(state: PaperState) -> None:
    members = [cluster.members for cluster in state.clusters]
    _keep(state, uncovered(members, state.corpus.weights, state.options.smallest_cluster))


def consolidate_by_fit(state: PaperState) -> None:
    """Favour the clusters whose members score best. By size, a tree of two families would oust their own."""
    members, weights = [cluster.members for cluster in state.clusters], state.corpus.weights
    fits = [
        np.average(scores[inside], weights=weights[inside]) if inside.any() else -np.inf
        for scores, inside in zip(state.scores, members, strict=True)
    ]
    covered, kept = np.zeros(len(weights), bool), []
    for number in sorted(range(len(members)), key=lambda number: -fits[number]):
        if weights[members[number] & ~covered].sum() >= state.options.smallest_cluster:
            kept.append(number)
            covered |= members[number]
    _keep(state, kept)
    state.scores = state.scores[kept]


def _keep(state: PaperState, kept: list[int]) -> None:
    state.labels, best = np.full(len(state.labels), UNCLUSTERED), np.full(len(state.labels), -np.inf)
    for label, number in enumerate(kept):
        better = state.clusters[number].members & (state.scores[number] > best)
        state.labels[better], best[better] = label, state.scores[number, better]
    state.dismissed = len(state.clusters) - len(kept)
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
