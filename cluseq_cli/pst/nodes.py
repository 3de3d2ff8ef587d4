"""A tree at rest, unfolded into its nodes."""

from typing import NamedTuple

import numpy as np

from cluseq_cli.pst.parameters import Estimator


class Nodes(NamedTuple):
    """A row for each node, by rising key: the root comes first, and parents before their children."""

    keys: np.ndarray
    depths: np.ndarray
    parents: np.ndarray  # rows; the root is its own
    counts: np.ndarray
    widths: np.ndarray  # how many distinct symbols follow
    divergences: np.ndarray  # Kullback-Leibler, of the probability vector from the parent's


def summed(keys: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct keys in order, each with the sum of its counts."""
    distinct, row = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(row, counts, len(distinct)).astype(np.int64)


def translated(grams: np.ndarray, old: Estimator, new: Estimator, renumbering: np.ndarray) -> np.ndarray:
    """Spell grams in another alphabet, in which symbol i is `renumbering[i]`, down to the new depth."""
    new_class = np.zeros(1 << old.class_bits, np.int64)
    new_class[old.classes] = new.classes[renumbering]
    spelt = renumbering[grams & old.masks[0]]
    for level in range(len(new.masks) - 1):
        classes = grams >> old.symbol_bits + level * old.class_bits & len(new_class) - 1
        spelt |= new_class[classes] << new.symbol_bits + level * new.class_bits
    return spelt


def with_ancestors(
    estimator: Estimator, grams: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Count the grams under every suffix of their contexts too, and return them in order."""
    shorter = np.append(0, estimator.masks[:-1])
    levels = [
        summed(grams[grams > below] & mask, counts[grams > below])
        for below, mask in zip(shorter, estimator.masks, strict=True)
    ]
    return np.concatenate([keys for keys, _ in levels]), np.concatenate([sums for _, sums in levels])


def depths_of(estimator: Estimator, grams: np.ndarray) -> np.ndarray:
    return np.searchsorted(estimator.masks, grams)


def nodes_of(estimator: Estimator, grams: np.ndarray, counts: np.ndarray) -> Nodes:
    grams, counts = with_ancestors(estimator, grams, counts)
    keys, node, widths = np.unique(grams & ~estimator.masks[0], return_inverse=True, return_counts=True)
    depths, totals = depths_of(estimator, keys), np.bincount(node, counts, len(keys))
    parent_masks = estimator.masks[np.maximum(depths - 1, 0)]
    shares = counts / totals[node]
    parent_shares = shares[np.searchsorted(grams, grams & parent_masks[node])]
    divergences = np.bincount(node, shares * np.log(shares / parent_shares), len(keys))
    parents = np.searchsorted(keys, keys & parent_masks)
    return Nodes(keys, depths, parents, totals.astype(np.int64), widths, divergences)
