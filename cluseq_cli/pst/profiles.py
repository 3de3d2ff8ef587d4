"""Every sequence against every tree at once.

Sequences are reduced to n-gram (k-mer) counts. A tree is then asked about each gram once, and a
whole sequence's log likelihood ratio is a sum over a table, which vectorises across the trees.
"""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import batches_by_cost, group, offsets_of, spans
from cluseq_cli.pst.counting import grams_of
from cluseq_cli.pst.forest import Forest, Members
from cluseq_cli.pst.parameters import Estimator
from cluseq_cli.pst.tree import FREE, Tree, add_grams, new_tree, predict, slot_of
from cluseq_cli.runtime.kernels import kernel
from cluseq_cli.runtime.workers import Workers

_TABLE_CELLS = 8_000_000  # grams times trees held at once
_BATCH_SYMBOLS = 200_000
_COUNTING_SYMBOLS = 500_000
_LEAST_RATIO = np.float32(1e-12)  # keeps scores finite where an unsmoothed tree rules a symbol out


class Profiles(NamedTuple):
    """A sparse matrix with a row for each sequence and a column for each distinct gram."""

    grams: np.ndarray  # of each column
    offsets: np.ndarray  # of each row, in the next two
    columns: np.ndarray
    counts: np.ndarray
    lengths: np.ndarray  # the sum of each row: its sequence's known symbols

    @property
    def size(self) -> int:
        return len(self.lengths)

    def take(self, rows: np.ndarray) -> "Profiles":
        """Keep the listed rows, and only the columns that they use."""
        widths = self.offsets[rows + 1] - self.offsets[rows]
        columns, counts = (spans(each, self.offsets[rows], widths) for each in (self.columns, self.counts))
        used = np.zeros(len(self.grams), bool)
        used[columns] = True
        columns = (np.cumsum(used) - 1).astype(np.uint32).take(columns)
        return Profiles(self.grams[used], offsets_of(widths), columns, counts, self.lengths[rows])


def profiles_of(estimator: Estimator, sequences: Sequences) -> Profiles:
    grams = grams_of(estimator, sequences, np.arange(sequences.size))
    room, possible = 1 << (2 * len(grams)).bit_length(), int(estimator.masks[-1]) + 1
    keys = np.full(room if room < possible else 0, FREE, np.int64)  # with none, a gram is its own slot
    return Profiles(*_tally_rows(grams, sequences.offsets, keys, np.zeros(min(room, possible), np.int32)))


@kernel
def _tally_rows(
    grams: np.ndarray, bounds: np.ndarray, keys: np.ndarray, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`keys` and `numbers` are an empty hash table, in which grams get their columns, from 1."""
    distinct, latest_entry = np.empty(len(grams), np.int64), np.empty(len(grams), np.int64)
    columns, counts = np.empty(len(grams), np.uint32), np.empty(len(grams), np.int32)
    offsets, lengths = np.empty(len(bounds), np.int64), np.empty(len(bounds) - 1, np.int64)
    width = filled = offsets[0] = 0
    for row in range(len(lengths)):
        first, known = filled, 0
        for gram in grams[bounds[row] : bounds[row + 1]]:
            if gram == 0:
                continue
            known += 1
            slot = slot_of(keys, gram)
            if numbers[slot] == 0:
                distinct[width], latest_entry[width] = gram, -1
                numbers[slot] = width = width + 1
                if len(keys):
                    keys[slot] = gram
            column = numbers[slot] - 1
            if latest_entry[column] < first:
                latest_entry[column], columns[filled], counts[filled] = filled, column, 0
                filled += 1
            counts[latest_entry[column]] += 1
        offsets[row + 1], lengths[row] = filled, known
    return distinct[:width], offsets, columns[:filled], counts[:filled], lengths


def forest_of(profiles: Profiles, members: Members, workers: Workers) -> Forest:
    """Count the members' rows into their trees, whose grams come in no particular order."""
    order, bounds = group(members.tree, members.tree_count)
    symbols = np.bincount(members.tree, profiles.lengths[members.sequence], members.tree_count)
    batches = batches_by_cost(symbols, _COUNTING_SYMBOLS) or [(0, 0)]
    parts = workers.map_nearby(_count_batch, (profiles, members.sequence[order], bounds), batches)
    sizes, grams, counts = map(np.concatenate, zip(*parts, strict=True))
    return Forest(offsets_of(sizes), grams, counts)


def _count_batch(
    profiles: Profiles, rows: np.ndarray, bounds: np.ndarray, batch: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    own, totals = bounds[batch[0] : batch[1] + 1], np.zeros(len(profiles.grams), np.int32)
    offsets, columns, counts = _tally_trees(profiles, rows[own[0] : own[-1]], own - own[0], totals)
    return np.diff(offsets), profiles.grams.take(columns), counts


@kernel
def _tally_trees(
    profiles: Profiles, rows: np.ndarray, bounds: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, row_columns, row_counts = profiles.offsets, profiles.columns, profiles.counts
    room = 1
    for row in rows:
        room += starts[row + 1] - starts[row]
    offsets, columns = np.empty(len(bounds), np.int64), np.empty(room, np.uint32)
    counts = np.empty(room, np.int32)
    filled = offsets[0] = 0
    for tree in range(len(bounds) - 1):
        for row in rows[bounds[tree] : bounds[tree + 1]]:
            for entry in range(starts[row], starts[row + 1]):
                column = columns[filled] = row_columns[entry]
                filled += totals[column] == 0
                totals[column] += row_counts[entry]
        for entry in range(offsets[tree], filled):
            counts[entry], totals[columns[entry]] = totals[columns[entry]], 0
        offsets[tree + 1] = filled
    return offsets, columns[:filled], counts[:filled]


def score_profiles(forest: Forest, estimator: Estimator, profiles: Profiles, workers: Workers) -> np.ndarray:
    """Return the log likelihood ratio to the background of each whole sequence (row) under each tree."""
    grams = profiles.grams
    chances = estimator.background[grams & estimator.masks[0]]
    step = max(_TABLE_CELLS // max(len(grams), 1), 1)
    scores = np.empty((profiles.size, forest.size), np.float32)
    tree, batches = _table_for(forest, estimator), batches_by_cost(profiles.lengths, _BATCH_SYMBOLS)
    for first in range(0, forest.size, step):
        block = forest._replace(offsets=forest.offsets[first : first + step + 1])
        table = _predict_all(tree, block, estimator, grams)
        table /= chances
        np.log(np.maximum(table, _LEAST_RATIO, out=table), out=table)
        sums = workers.map_nearby(_sum_rows, (profiles, np.ascontiguousarray(table.T)), batches)
        for (start, stop), part in zip(batches, sums, strict=True):
            scores[start:stop, first : first + step] = part
    return scores


def _table_for(forest: Forest, estimator: Estimator, spare_grams: int = 0) -> Tree:
    """Make one tree that can be filled with each of the forest's in turn."""
    return new_tree(estimator, np.diff(forest.offsets).max(initial=0) + spare_grams)


@kernel
def _fill(tree: Tree, forest: Forest, estimator: Estimator, number: int) -> None:
    """Make `tree` hold the forest's tree of that number, and nothing else."""
    start, stop = forest.offsets[number], forest.offsets[number + 1]
    for slot in range(len(tree.keys)):
        tree.keys[slot] = FREE
    for slot in range(len(tree.counts)):
        tree.counts[slot] = 0
    add_grams(tree, estimator, forest.grams[start:stop], forest.counts[start:stop], 1)


@kernel
def _predict_all(tree: Tree, forest: Forest, estimator: Estimator, grams: np.ndarray) -> np.ndarray:
    probabilities = np.empty((len(forest.offsets) - 1, len(grams)), np.float32)
    for number in range(len(probabilities)):
        _fill(tree, forest, estimator, number)
        predict(tree, estimator, grams, probabilities[number])
    return probabilities


@kernel
def _sum_rows(profiles: Profiles, table: np.ndarray, batch: tuple[int, int]) -> np.ndarray:
    starts, columns, counts = profiles.offsets[batch[0] :], profiles.columns, profiles.counts
    sums = np.zeros((batch[1] - batch[0], table.shape[1]), np.float32)
    for row in range(len(sums)):
        for entry in range(starts[row], starts[row + 1]):
            column, count = columns[entry], np.float32(counts[entry])
            for tree in range(table.shape[1]):
                sums[row, tree] += count * table[column, tree]
    return sums


def score_left_out(
    forest: Forest,
    estimator: Estimator,
    profiles: Profiles,
    members: Members,
    workers: Workers,
    *,
    is_pruned: bool = False,
) -> np.ndarray:
    """Return each member's leave-one-out log likelihood ratio: its own counts are taken out of its tree."""
    order, bounds = group(members.tree, members.tree_count)
    rows, scores = members.sequence[order], np.empty(len(order))
    # Taking a member out of a pruned tree also enters the grams that the tree has lost.
    shared = forest, estimator, profiles, rows, bounds, len(profiles.grams) if is_pruned else 0
    tree_sizes, sizes = np.diff(forest.offsets), np.diff(bounds).clip(min=1)
    costs = profiles.lengths[rows] + (tree_sizes // sizes)[members.tree[order]]
    # A batch fills the tree that it starts in anew.
    batches = batches_by_cost(costs, max(_BATCH_SYMBOLS, tree_sizes.max(initial=0)))
    scores[order] = np.concatenate([scores[:0], *workers.map_nearby(_left_out_batch, shared, batches)])
    return scores


def _left_out_batch(
    forest: Forest,
    estimator: Estimator,
    profiles: Profiles,
    rows: np.ndarray,
    bounds: np.ndarray,
    spare_grams: int,
    batch: tuple[int, int],
) -> np.ndarray:
    start, stop = batch
    trees = slice(np.searchsorted(bounds, start, "right") - 1, np.searchsorted(bounds, stop) + 1)
    block = forest._replace(offsets=forest.offsets[trees])
    rows, bounds = rows[start:stop], bounds[trees].clip(start, stop) - start
    return _score_left_out(
        _table_for(block, estimator, spare_grams), block, estimator, profiles, rows, bounds
    )


@kernel
def _score_left_out(
    tree: Tree, forest: Forest, estimator: Estimator, profiles: Profiles, rows: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    background, symbol_mask = estimator.background, estimator.masks[0]
    distinct, starts, columns = profiles.grams, profiles.offsets, profiles.columns
    scores = np.empty(len(rows), np.float64)
    row_grams, probabilities = np.empty(len(distinct), np.int64), np.empty(len(distinct), np.float32)
    for number in range(len(bounds) - 1):
        _fill(tree, forest, estimator, number)
        for member in range(bounds[number], bounds[number + 1]):
            first, last = starts[rows[member]], starts[rows[member] + 1]
            grams, counts = row_grams[: last - first], profiles.counts[first:last]
            for entry in range(len(grams)):
                grams[entry] = distinct[columns[first + entry]]
            add_grams(tree, estimator, grams, counts, -1)
            predict(tree, estimator, grams, probabilities)
            add_grams(tree, estimator, grams, counts, 1)
            score = 0.0
            for entry in range(len(grams)):
                ratio = probabilities[entry] / background[grams[entry] & symbol_mask]
                score += counts[entry] * np.log(max(ratio, _LEAST_RATIO))
            scores[member] = score
    return scores
