"""Agglomerative clustering of distinct sequences, each of which counts once."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from cluseq_cli.measures.pairs import Pairs

_LANDMARKS = 32  # the first items of a corpus are a fair sample
_DECIMALS = 9  # ties are broken below this decimal


def link(distances: Pairs, linkage: str) -> np.ndarray:
    """Return the merges from first to last, as rows of (node, node, height, size) in SciPy's numbering.

    Measures in whole numbers tie all the time. Among equals, the pair that is more alike in its distances
    from some landmarks goes first, which gives purer clusters than leaving it to chance.
    """
    if len(distances) < 2:
        return np.empty((0, 4))
    views = np.column_stack([distances.row(item) for item in range(min(len(distances), _LANDMARKS))])
    untied = pdist(views, "sqeuclidean")
    untied *= 0.1 ** (_DECIMALS + 1) / (untied.max() or 1)
    untied += distances.values
    return hierarchy.linkage(untied, linkage).round(_DECIMALS)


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
