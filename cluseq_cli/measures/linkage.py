"""Agglomerative clustering of distinct sequences, each of which counts once."""

import numpy as np
from scipy.cluster import hierarchy

from cluseq_cli.measures.pairs import Pairs


def link(distances: Pairs, linkage: str) -> np.ndarray:
    """Return the merges from first to last, as rows of (node, node, height, size) in SciPy's numbering."""
    return hierarchy.linkage(distances.values, linkage) if len(distances) > 1 else np.empty((0, 4))


def cut(merges: np.ndarray, clusters: int) -> np.ndarray:
    """Undo the last merges, and number the groups that are left from 0."""
    if len(merges) < clusters:
        return np.arange(len(merges) + 1)
    ranked = merges.copy()
    ranked[:, 2] = np.arange(len(merges))  # a cut by height cannot part merges that tie
    return hierarchy.fcluster(ranked, len(merges) - clusters + 0.5, "distance").astype(np.int64) - 1


def closeness(distances: Pairs, labels: np.ndarray) -> np.ndarray:
    """Return 1 less each item's mean distance from the rest of its cluster, as a share of the largest."""
    sums = np.zeros(len(distances))
    for item in range(len(distances) - 1):
        inside = distances.after(item) * (labels[item + 1 :] == labels[item])
        sums[item] += inside.sum()
        sums[item + 1 :] += inside
    others = (np.bincount(labels)[labels] - 1).clip(min=1)
    return 1 - sums / others / (distances.values.max(initial=0) or 1)
