"""One tree, ready to count into and to predict from. `parameters` explains grams."""

import threading
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.hashing import GOLDEN
from cluseq_cli.pst.parameters import Estimator
from cluseq_cli.runtime.kernels import inner, kernel

_DIRECT_BITS = 21  # grams of up to this many bits index the counts directly
_BLOCK = 512  # grams that are predicted together
FREE = -1
_spare = threading.local()


class Tree(NamedTuple):
    """Counts of nodes and of the symbols after them, by gram: a hash table, or direct if it has no keys."""

    keys: np.ndarray
    counts: np.ndarray


def new_tree(estimator: Estimator, gram_count: int) -> Tree:
    """Make an empty tree with room for `gram_count` distinct grams."""
    if estimator.masks[-1] < 1 << _DIRECT_BITS:
        return Tree(np.empty(0, np.int64), np.zeros(estimator.masks[-1] + 1, np.int32))
    # Each gram takes at most a node and a symbol per depth; a quarter of the slots stay free.
    slots = 1 << (3 * len(estimator.masks) * int(gram_count) + 8).bit_length()
    return Tree(np.full(slots, FREE, np.int64), np.zeros(slots, np.int32))


def spare_tree(estimator: Estimator, gram_count: int) -> Tree:
    """Lend an empty tree, to be left empty. A thread reuses its direct one, as fresh pages are slow."""
    size = int(estimator.masks[-1]) + 1
    if size > 1 << _DIRECT_BITS:
        return new_tree(estimator, gram_count)
    if not hasattr(_spare, "tree") or len(_spare.tree.counts) != size:
        _spare.tree = new_tree(estimator, gram_count)
    return _spare.tree


@inner
def slot_of(keys: np.ndarray, key: int) -> np.uint64:
    """Find where `key` is, or the free slot where it would go."""
    if len(keys) == 0:
        return np.uint64(key)
    last = np.uint64(len(keys) - 1)
    slot = (np.uint64(key) * GOLDEN >> np.uint64(32)) & last
    while keys[slot] != key and keys[slot] != FREE:
        slot = (slot + np.uint64(1)) & last
    return slot


@inner
def count_of(tree: Tree, key: int) -> int:
    return tree.counts[slot_of(tree.keys, key)]


@inner
def _raise_count(keys: np.ndarray, counts: np.ndarray, key: int, amount: int) -> None:
    slot = slot_of(keys, key)
    if len(keys):
        keys[slot] = key
    counts[slot] += amount


@kernel
def write_grams(estimator: Estimator, sequence: np.ndarray, grams: np.ndarray) -> None:
    """Write the gram of each position. An unknown symbol has the gram 0, and ends every context."""
    classes, symbol_bits, class_bits = estimator.classes, estimator.symbol_bits, estimator.class_bits
    context_mask = estimator.masks[-1] >> symbol_bits
    context = 0
    for position in range(len(sequence)):
        symbol = sequence[position]
        grams[position] = (context << symbol_bits | symbol) if symbol else 0
        context = (context << class_bits | classes[symbol]) & context_mask if symbol else 0


@kernel
def add_grams(tree: Tree, estimator: Estimator, grams: np.ndarray, counts: np.ndarray, sign: int) -> None:
    """Count each gram at its node and all the node's ancestors; a `sign` of -1 takes it out again."""
    keys, tallies, masks = tree.keys, tree.counts, estimator.masks
    node_bits = ~masks[0]
    for index in range(len(grams)):
        gram, amount = grams[index], sign * counts[index]
        if gram == 0:
            continue
        for mask in masks:
            _raise_count(keys, tallies, gram & mask, amount)
            _raise_count(keys, tallies, gram & mask & node_bits, amount)
            if gram <= mask:
                break


@kernel
def predict(tree: Tree, estimator: Estimator, grams: np.ndarray, probabilities: np.ndarray) -> None:
    """Write the probability of each gram's symbol after its context."""
    keys, counts, masks, background = tree.keys, tree.counts, estimator.masks, estimator.background
    totals, seen = np.empty(_BLOCK, np.int32), np.empty(_BLOCK, np.int32)
    significance = np.int32(min(estimator.significance, np.iinfo(np.int32).max))
    for start in range(0, len(grams), _BLOCK):
        block, found = grams[start : start + _BLOCK], probabilities[start : start + _BLOCK]
        for at in range(len(block)):
            found[at] = background[np.uint64(block[at] & masks[0])]
        # A depth at a time and without branches, so that the reads overlap and the sums become vector code.
        for depth in range(len(masks)):
            shorter, needed = (masks[depth - 1], significance) if depth else (-1, np.int32(1))
            mask, node_mask, weight, used = (
                masks[depth],
                masks[depth] & ~masks[0],
                estimator.smoothing[depth],
                False,
            )
            for at in range(len(block)):
                totals[at], seen[at] = (
                    counts[slot_of(keys, block[at] & node_mask)],
                    counts[slot_of(keys, block[at] & mask)],
                )
            for at in range(len(block)):
                is_used = (block[at] > shorter) & (totals[at] >= needed)
                smoothed = (np.float32(seen[at]) + weight * found[at]) / (np.float32(totals[at]) + weight)
                found[at], used = smoothed if is_used else found[at], used | is_used
            if not used:
                break
        for at in range(len(block)):
            found[at] = (
                np.float32(estimator.tree_share) * found[at]
                + estimator.floor[np.uint64(block[at] & masks[0])]
            )
