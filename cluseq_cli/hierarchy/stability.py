"""The cut of a dendrogram into its most stable clusters, after HDBSCAN's excess of mass (Campello, 2013).

A cluster lives from the height at which it forms to that at which it joins another. Plain excess of mass
weighs all heights alike, and so leaps between ranks, as from genera to phyla. Here a lifetime counts by the
chance that the right height lies within it, under a log-logistic prior around an expected height. So a cut
follows the gaps of each branch, and falls back on the expected height where there are none.
"""

from typing import NamedTuple

import numpy as np

from cluseq_cli.hierarchy.dendrogram import Hierarchy

_SHARPNESS = 5.0  # of the prior: nine tenths of it lie within a factor of 1.8


class Cut(NamedTuple):
    kept: np.ndarray  # for each merge: it lies inside a cluster
    support: np.ndarray  # for each leaf: the stability of its cluster for each member, from 0 to 1


def stable_cut(
    merges: Hierarchy,
    heights: np.ndarray,
    weights: np.ndarray,
    expected: np.ndarray,
    size_bonus: float = 0.0,
    stragglers: float = 0.3,
) -> Cut:
    """`heights` are those of the merges, and rise. `expected` is the same for all the leaves of a tree.

    Stability also grows with a cluster's size to the power of `size_bonus`. A side branch falls off a
    cluster, and does not end its life, if it weighs less than `stragglers` times the square root of the rest.
    """
    count, sides, tree = merges.leaf_count, merges.children(), merges.labels()
    with np.errstate(divide="ignore", over="ignore"):
        below = 1 / (1 + (expected[merges.first] / heights) ** _SHARPNESS)
    born, ends = np.append(np.zeros(count), below), np.ones(count + len(sides))
    ends[np.array(sides, np.int64).reshape(-1, 2)] = below[:, None]
    # A cluster that is wider than expected counts for no more than the weight outside it. So a few outliers
    # cannot make one cluster of all the rest.
    totals = np.where(
        heights > expected[merges.first], np.bincount(tree, weights)[tree[merges.first]], np.inf
    )

    # From the leaves up: each node's stability, and the most that any cut below it has.
    lifetime, weight = (ends - born).tolist(), weights.astype(float).tolist()
    mass = (weights * (ends - born)[:count]).tolist()
    stability = (weights**size_bonus * mass).tolist()
    best = stability.copy()
    support, wins = lifetime[:count], [False] * count
    for (one, other), total in zip(sides, totals.tolist(), strict=True):
        heavy, light = (one, other) if weight[one] >= weight[other] else (other, one)
        size = weight[one] + weight[other]
        gained, lives_on = size * lifetime[len(mass)], weight[light] < stragglers * weight[heavy] ** 0.5
        mass.append(gained + mass[heavy] * lives_on)
        # A straggler adds to the bonus only from its merge on, or else it would pay to take one however far.
        stability.append(gained * size**size_bonus + stability[heavy] * lives_on)
        share = min((total - size) / size, 1) if size else 0.0
        support.append(mass[-1] / size * share if size else 0.0)
        own, apart = stability[-1] * share, best[one] + best[other]
        weight.append(size)
        wins.append(own >= apart)
        best.append(max(own, apart))

    for node in range(len(wins) - 1, count - 1, -1):
        if wins[node]:
            for side in sides[node - count]:
                wins[side], support[side] = True, support[node]
    return Cut(np.array(wins[count:], bool), np.array(support[:count]))
