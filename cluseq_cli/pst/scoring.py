"""The similarity of a sequence to a tree: the log likelihood ratio of its best segment."""

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import group, offsets_of
from cluseq_cli.pst.forest import Forest, Members
from cluseq_cli.pst.parameters import Estimator
from cluseq_cli.pst.tree import Tree, add_grams, predict, spare_tree, write_grams
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import kernel
from cluseq_cli.runtime.workers import Workers

STRETCH = 1 << 16  # symbols scored at a time, so that a chromosome needs no more memory than a gene
_BATCH_SYMBOLS = 30_000, 150_000

# The sum, start and stop of the best run so far; the sum and start of the best run that is still open.
Scan = tuple[float, int, int, float, int]
_UNBEGUN = (-np.inf, 0, 0, 0.0, 0)


@kernel
def _divide_by_null(estimator: Estimator, sequence: np.ndarray, ratios: np.ndarray) -> None:
    """Turn probabilities into likelihood ratios. An unknown symbol is no evidence either way."""
    background, reach, length = estimator.background, estimator.local_reach, len(sequence)
    if reach == 0:
        for position in range(length):
            symbol = sequence[position]
            ratios[position] = ratios[position] / background[symbol] if symbol else 1
        return
    pseudocount = np.float32(estimator.local_pseudocount)
    scale = np.float32(1 / (2 * reach + pseudocount))
    nearby = np.zeros(len(background), np.int32)
    for position in range(min(reach, length)):
        nearby[sequence[position]] += 1
    for position in range(length):
        if position + reach < length:
            nearby[sequence[position + reach]] += 1
        symbol = sequence[position]
        local = (np.float32(nearby[symbol] - 1) + pseudocount * background[symbol]) * scale
        ratios[position] = ratios[position] / max(local, background[symbol]) if symbol else 1
        if position >= reach:
            nearby[sequence[position - reach]] -= 1


@kernel
def best_segment(log_ratios: np.ndarray, scan: Scan = _UNBEGUN, offset: int = 0) -> Scan:
    """Find the largest sum over a non-empty run of `log_ratios`, going on with a `scan` of `offset` before.

    Kadane's algorithm: the recurrence of Yang and Wang (section 4.3), in logs because products overflow.
    """
    best, best_start, best_stop, ending_here, start = scan
    for index in range(len(log_ratios)):
        start = start if ending_here > 0 else offset + index
        ending_here = max(ending_here, 0.0) + log_ratios[index]
        if ending_here > best:
            best, best_start, best_stop = ending_here, start, offset + index + 1
    return best, best_start, best_stop, ending_here, start


@kernel
def similarity(tree: Tree, estimator: Estimator, sequence: np.ndarray) -> tuple[float, int, int]:
    """Return the log similarity of `sequence` to `tree`, and the start and stop of its best segment."""
    scan, margin = _UNBEGUN, max(len(estimator.masks), estimator.local_reach)
    for start in range(0, len(sequence), STRETCH):
        lead = min(start, margin)
        window = sequence[start - lead : start + STRETCH + margin]
        grams, ratios = np.empty(len(window), np.int64), np.empty(len(window), np.float32)
        write_grams(estimator, window, grams)
        predict(tree, estimator, grams, ratios)
        _divide_by_null(estimator, window, ratios)
        for position in range(len(ratios)):
            ratios[position] = np.log(ratios[position])
        scan = best_segment(ratios[lead : lead + STRETCH], scan, start)
    return scan[0], scan[1], scan[2]


def score_pairs(
    forest: Forest, estimator: Estimator, sequences: Sequences, pairs: Members, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log similarity and the best segment of each (sequence, tree) pair."""
    order, offsets = group(pairs.tree, forest.size)
    chosen = pairs.sequence[order]
    costs = np.diff(offsets_of(sequences.lengths_of(chosen) + 1)[offsets])
    batches = workers.batches(costs + np.diff(forest.offsets) * (costs > 0), *_BATCH_SYMBOLS)
    results = workers.map(_score_batch, (forest, estimator, sequences, chosen, offsets), batches, "scoring")
    scores, segments = np.empty(len(order)), np.empty((len(order), 2), np.int64)
    for (first, stop), result in zip(batches, results, strict=True):
        rows = order[offsets[first] : offsets[stop]]
        scores[rows], segments[rows] = result
    return scores, segments


def _score_batch(
    forest: Forest,
    estimator: Estimator,
    sequences: Sequences,
    chosen: np.ndarray,
    offsets: np.ndarray,
    batch: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray]:
    first, stop = batch
    tree = spare_tree(estimator, forest.offsets[stop] - forest.offsets[first])
    return _score_trees(tree, forest, estimator, sequences, chosen, offsets, first, stop)


@kernel
def _score_trees(
    tree: Tree,
    forest: Forest,
    estimator: Estimator,
    sequences: Sequences,
    chosen: np.ndarray,
    offsets: np.ndarray,
    first: int,
    stop: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill one table with each tree in turn, so that it serves any number of them."""
    tree, forest, estimator, sequences = borrowed((tree, forest, estimator, sequences))
    count = offsets[stop] - offsets[first]
    scores, segments = np.empty(count, np.float64), np.empty((count, 2), np.int64)
    for number in range(first, stop):
        if offsets[number] == offsets[number + 1]:
            continue
        grams = forest.grams[forest.offsets[number] : forest.offsets[number + 1]]
        counts = forest.counts[forest.offsets[number] : forest.offsets[number + 1]]
        add_grams(tree, estimator, grams, counts, 1)
        for pair in range(offsets[number], offsets[number + 1]):
            index, row = chosen[pair], pair - offsets[first]
            sequence = sequences.symbols[sequences.offsets[index] : sequences.offsets[index + 1]]
            scores[row], segments[row, 0], segments[row, 1] = similarity(tree, estimator, sequence)
        add_grams(tree, estimator, grams, counts, -1)
    return scores, segments
