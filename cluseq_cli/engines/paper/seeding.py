"""New cluster generation (section 4.1)."""

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.engines.paper.clusters import Cluster, PaperState, forest_of
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.scoring import score_pairs

# The paper's factor can reach 0 and stay there, while families still wait among the outliers for a seed.
_LEAST_GROWTH_FACTOR = 0.25


def seed(state: PaperState) -> None:
    """From a sample of the unclustered, take again and again the sequence least like any cluster so far."""
    free = np.flatnonzero((state.labels == UNCLUSTERED) & (state.data.sequences.lengths > 0))
    if state.seeded is None:
        wanted = state.options.initial_clusters
    else:
        wanted = new_cluster_count(len(state.clusters), state.seeded, state.dismissed)
    state.seeded = min(wanted, len(free))
    sample = state.random.permutation(free)[: state.options.samples_per_seed * state.seeded]
    nearest = _highest_similarities(state, state.clusters, sample)
    for _ in range(state.seeded):
        chosen = nearest.argmin()
        state.clusters.append(state.data.seeded(sample[chosen]))
        nearest = np.maximum(nearest, _highest_similarities(state, state.clusters[-1:], sample))
        nearest[chosen] = np.inf


def new_cluster_count(clusters: int, seeded: int, dismissed: int) -> int:
    """Return k' times the growth factor, and at least 1."""
    growth = max((seeded - dismissed) / max(seeded, 1), _LEAST_GROWTH_FACTOR)
    return max(round(clusters * growth), 1)


def _highest_similarities(state: PaperState, clusters: list[Cluster], sample: np.ndarray) -> np.ndarray:
    pairs = Members(
        np.tile(sample, len(clusters)), np.arange(len(clusters)).repeat(len(sample)), len(clusters)
    )
    scores, _ = score_pairs(
        forest_of(clusters), state.data.estimator, state.data.sequences, pairs, state.workers
    )
    return scores.reshape(len(clusters), len(sample)).max(axis=0, initial=-np.inf)
