"""Exact Smith-Waterman and Needleman-Wunsch scores, with Gotoh's affine gaps.

The query lies striped across the lanes of a vector (Farrar, 2007): of n vectors, lane k of vector i holds
position k n + i. Gaps that cross lanes are settled by one scan per column, and applied as the next is read.
"""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import (
    LANES,
    Vector,
    filled,
    lanes_above,
    larger,
    largest,
    load,
    looked_up,
    minus,
    narrowed,
    plus,
    shifted,
    store,
    where_equal,
    widened,
)

PADDING = LANES - 1  # the symbol beyond a query's end, in a matrix
_VECTOR_BYTES = 64


class Scoring(NamedTuple):
    """Made by `scoring`. The item type of `matrix` is the one that scores are summed in."""

    matrix: np.ndarray  # flat rows of LANES scores; or empty, to score by `match` and `mismatch`
    match: int
    mismatch: int
    gap_open: int  # the cost of a gap of one symbol
    gap_extend: int  # of each further one
    local: bool
    limit: int  # the largest sum that the item type holds


def scoring(
    substitution: np.ndarray | tuple[int, int], gaps: tuple[int, int], *, local: bool, wide: bool = False
) -> Scoring:
    """Score by a matrix of up to 31 symbols, or by (match, mismatch) on any alphabet.

    `gaps` are the costs of a gap's first and of each further symbol, the first no smaller. A mismatch may not
    be positive. Sums have 16 bits unless `wide`; see `needs_wide_sums`.
    """
    item = np.int32 if wide else np.int16
    if isinstance(substitution, tuple):
        return Scoring(np.empty(0, item), *substitution, *gaps, local, int(np.iinfo(item).max))
    matrix = np.pad(substitution.T, ((0, 0), (0, LANES - len(substitution)))).astype(item).ravel()
    return Scoring(matrix, int(matrix.max()), int(matrix.min()), *gaps, local, int(np.iinfo(item).max))


def needs_wide_sums(narrow: Scoring, longest: int, alphabet_size: int) -> bool:
    """Say whether sequences this long, or this many symbols, could overflow 16 bits."""
    steepest = max(narrow.match, 0 if narrow.local else max(2 * narrow.gap_open, -narrow.mismatch))
    return max(steepest * (longest + LANES), alphabet_size) >= narrow.limit


@kernel
def alignment_scores(
    rules: Scoring, sequences: Sequences, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Align sequence `first[i]` with `second[i]`. Runs of one `first` share their set-up."""
    symbols, offsets = sequences
    scores = np.empty(len(first), np.int64)
    query = prepare(rules, symbols[:0])
    for pair in range(len(first)):
        if pair == 0 or first[pair] != first[pair - 1]:
            query = prepare(rules, symbols[offsets[first[pair]] : offsets[first[pair] + 1]])
        target = symbols[offsets[second[pair]] : offsets[second[pair] + 1]]
        scores[pair] = align(rules, query, target, 1, rules.limit)[0]
    return scores


@kernel
def target_spans(rules: Scoring, pairs: Sequences) -> np.ndarray:
    """Each query is followed by its target. Aligning back from the best end finds the start."""
    symbols, offsets = pairs
    spans = np.empty(len(offsets) // 2, np.int64)
    for pair in range(len(spans)):
        query = symbols[offsets[2 * pair] : offsets[2 * pair + 1]]
        target = symbols[offsets[2 * pair + 1] : offsets[2 * pair + 2]]
        score, end = align(rules, prepare(rules, query), target, 1, rules.limit)
        spans[pair] = align(rules, prepare(rules, query[::-1].copy()), target[:end], -1, score - 1)[1]
    return spans


@kernel
def prepare(rules: Scoring, sequence: np.ndarray) -> tuple[np.ndarray, int, int]:
    """Return the query profile for `align`: its tables, the length of a row of them, and its own length.

    The rows are the two that `align` works in, the striped symbols, and their scores against each symbol.
    """
    matrix = rules.matrix
    vectors = max((len(sequence) + LANES - 1) // LANES, 1)
    row = vectors * LANES
    symbol_count = max(len(matrix) // LANES, 1)
    block = np.empty((3 + symbol_count) * row + _VECTOR_BYTES, matrix.dtype)
    tables = block[(-np.int64(block.ctypes.data) & _VECTOR_BYTES - 1) // matrix.itemsize :]
    if not len(matrix):
        _stripe(sequence, vectors, -1, tables[2 * row :])
        return tables, row, len(sequence)
    small = np.empty(row + len(matrix), np.int8)  # without AVX-512, only bytes are quick to look up
    _stripe(sequence, vectors, PADDING, small)
    for at in range(0, len(matrix), LANES):
        store(small, row + at, narrowed(load(matrix, at)))
    for symbol in range(symbol_count):
        scores = load(small, row + symbol * LANES)
        for at in range(0, row, LANES):
            store(tables, (3 + symbol) * row + at, widened(looked_up(scores, load(small, at)), tables))
    return tables, row, len(sequence)


@inner
def _stripe(sequence: np.ndarray, vectors: int, beyond: int, striped: np.ndarray) -> None:
    for lane in range(LANES):
        for vector in range(vectors):
            position = lane * vectors + vector
            striped[vector * LANES + lane] = sequence[position] if position < len(sequence) else beyond


@inner
def _end_gap(rules: Scoring, length: int) -> int:
    """The score of skipping `length` symbols at the start."""
    return 0 if rules.local or length == 0 else -rules.gap_open - (length - 1) * rules.gap_extend


@inner
def _carried_across_lanes(gaps: Vector, decay: Vector, nothing: Vector) -> Vector:
    """Extend the gap that enters each lane into all later lanes, losing `decay` for each."""
    gaps = larger(gaps, minus(shifted(gaps, 1, nothing), decay))
    decay = plus(decay, decay)
    gaps = larger(gaps, minus(shifted(gaps, 2, nothing), decay))
    decay = plus(decay, decay)
    gaps = larger(gaps, minus(shifted(gaps, 4, nothing), decay))
    decay = plus(decay, decay)
    gaps = larger(gaps, minus(shifted(gaps, 8, nothing), decay))
    return larger(gaps, minus(shifted(gaps, 16, nothing), plus(decay, decay)))


@kernel
def align(
    rules: Scoring, query: tuple[np.ndarray, int, int], target: np.ndarray, step: int, enough: int
) -> tuple[np.int64 | int, int]:
    """Return the best score, and how many symbols of `target` it took to reach it.

    A `step` of -1 reads the target backwards. A local alignment ends once its score is above `enough`.
    """
    tables, row, length = query
    vectors, by_matrix = row // LANES, len(rules.matrix) > 0
    nothing = filled(tables, -rules.limit)
    floor = filled(tables, 0) if rules.local else nothing
    ceiling = filled(tables, enough if rules.local else rules.limit)
    opening, extension = filled(tables, rules.gap_open), filled(tables, rules.gap_extend)
    lane_decay = filled(tables, min(vectors * rules.gap_extend, rules.limit))
    match, mismatch = filled(tables, rules.match), filled(tables, rules.mismatch)
    for at in range(0, row, LANES):
        store(tables, at, floor)
        store(tables, row + at, nothing)
    best, record, taken = floor, floor, 0
    # The gap along the query that enters each lane; before the first column, the one from the very start.
    entering = shifted(nothing, 1, filled(tables, _end_gap(rules, 1)))
    entering = _carried_across_lanes(entering, lane_decay, nothing)
    for column in range(len(target)):
        symbol = target[column if step > 0 else len(target) - 1 - column]
        scores = (3 + np.int64(symbol)) * row if by_matrix else 3 * row
        if not by_matrix:
            for at in range(0, row, LANES):
                same = where_equal(load(tables, 2 * row + at), filled(tables, symbol), match, mismatch)
                store(tables, scores + at, same)
        last = larger(load(tables, row - LANES), plus(minus(entering, lane_decay), extension))
        diagonal = shifted(last, 1, filled(tables, _end_gap(rules, column)))
        query_gap = nothing
        for at in range(0, row, LANES):
            previous = larger(load(tables, at), entering)
            entering = minus(entering, extension)
            target_gap = larger(minus(load(tables, row + at), extension), minus(previous, opening))
            store(tables, row + at, target_gap)
            here = larger(larger(plus(diagonal, load(tables, scores + at)), floor), target_gap)
            best = larger(best, here)
            store(tables, at, larger(here, query_gap))
            query_gap = larger(minus(query_gap, extension), minus(here, opening))
            diagonal = previous
        entering = shifted(query_gap, 1, filled(tables, _end_gap(rules, column + 1) - rules.gap_open))
        if lanes_above(minus(entering, lane_decay), floor):
            entering = _carried_across_lanes(entering, lane_decay, nothing)
        if lanes_above(best, record):
            record, taken = filled(tables, largest(best)), column + 1
            if lanes_above(best, ceiling):
                break
    if rules.local:
        return np.int64(largest(best)), taken
    if length == 0:
        return _end_gap(rules, len(target)), len(target)
    lane, vector = divmod(length - 1, vectors)
    store(tables, row, entering)
    by_gap = tables[row + lane] - vector * rules.gap_extend
    return max(np.int64(tables[vector * LANES + lane]), by_gap), len(target)
