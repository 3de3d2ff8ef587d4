"""Smith-Waterman in bytes, of a target with a query and with the query reversed, in one pass.

Each direction lies striped in one half of a vector, as in `smith_waterman.py`. A score s is held as s - 128,
so that saturation is the floor of a local alignment. Each column waits for the last one's gaps, so two pairs
take turns, and the processor works on one while the other waits.
"""

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import (
    HALF,
    LANES,
    Vector,
    filled,
    lanes_above,
    larger,
    load,
    looked_up,
    minus,
    narrowed,
    plus,
    shifted_in_halves,
    store,
)
from cluseq_cli.seqsearch.smith_waterman import PADDING, Scoring

FULL = 255  # a score this high may have overflowed
_ZERO, _IDLE = -128, -1
_FORWARD = np.uint64((1 << HALF) - 1)
# The vectors at the start of a pair's table. Two rows to work in and one for each symbol follow, and then
# the history: _BEST after each column that raised it in the forward half.
_ENTERING, _LAST, _BEST, _CEILING, _DECAYS, _ROWS = (LANES * place for place in (0, 1, 2, 3, 4, 14))


@kernel
def align_both_ways(rules: Scoring, pairs: Sequences, enough: np.ndarray) -> np.ndarray:
    """Return each pair's best score, and that of the reversed query with as much of the target as that took.

    In `pairs` each query is followed by its target. An alignment ends once its score is above `enough`.
    """
    (symbols, offsets), rows, size = borrowed(pairs), 2 + len(rules.matrix) // LANES, 0
    for at in range(0, len(offsets) - 1, 2):
        vectors = (offsets[at + 1] - offsets[at]) // HALF + 1
        history = min(offsets[at + 2] - offsets[at + 1], HALF * FULL) + 2
        size = max(size, _ROWS + (rows * vectors + history) * LANES)
    found, room = np.empty((len(enough), 2), np.int64), np.empty(2 * size + LANES, np.int8)
    _take_turns(rules, symbols, offsets, enough, room, size, found)
    return found


@inner
def _take_turns(
    rules: Scoring,
    symbols: np.ndarray,
    offsets: np.ndarray,
    enough: np.ndarray,
    room: np.ndarray,
    size: int,
    found: np.ndarray,
) -> None:
    """Each of the two has a table, a pair, the length of its rows, a slice of the symbols, and a place in
    its history."""
    aligned, rows = -np.int64(room.ctypes.data) & LANES - 1, 2 + len(rules.matrix) // LANES
    this, other, begun = (aligned, _IDLE, 0, 0, 0, 0), (aligned + size, _IDLE, 0, 0, 0, 0), 0
    while True:
        base, pair, row, at, stop, latest = this
        table = room[np.uint64(base) :]
        if at < stop:
            before, best = load(table, _BEST), _fill_column(rules, table, row, symbols[np.uint64(at)])
            store(table, latest + LANES, best)
            latest += LANES if lanes_above(best, before) & _FORWARD else 0
            stop = 0 if lanes_above(best, load(table, _CEILING)) & _FORWARD else stop
            this, other = other, (base, pair, row, at + 1, stop, latest)
            continue
        if pair != _IDLE:
            found[pair, 0], found[pair, 1] = _best_scores(table, _ROWS + rows * row, latest)
        if begun < len(enough):
            row = _start(rules, symbols[offsets[2 * begun] : offsets[2 * begun + 1]], enough[begun], table)
            this = base, begun, row, offsets[2 * begun + 1], offsets[2 * begun + 2], _ROWS + rows * row
            begun += 1
        elif other[1] == _IDLE:
            return
        else:
            this, other = other, (base, _IDLE, 0, 0, 0, 0)


@inner
def _start(rules: Scoring, query: np.ndarray, enough: int, table: np.ndarray) -> int:
    """Write the query's profile, and return the length of a row."""
    vectors, symbols = max((len(query) + HALF - 1) // HALF, 1), len(rules.matrix) // LANES
    row, zero = vectors * LANES, filled(table, _ZERO)
    for at in range(_ROWS, _ROWS + row, LANES):
        store(table, at, filled(table, PADDING))
    at = _ROWS
    for position in range(len(query)):
        table[np.uint64(at)] = query[np.uint64(position)]
        table[np.uint64(at + HALF)] = query[np.uint64(len(query) - 1 - position)]
        at += LANES if at + LANES < _ROWS + row else LANES + 1 - row
    for symbol in range(symbols):
        scores = narrowed(load(rules.matrix, symbol * LANES))
        for at in range(_ROWS, _ROWS + row, LANES):
            store(table, at + (2 + symbol) * row, looked_up(scores, load(table, at)))
    for at in range(_ROWS, _ROWS + 2 * row, LANES):
        store(table, at, zero)
    for at in (_ENTERING, _LAST, _BEST, _ROWS + (2 + symbols) * row):
        store(table, at, zero)
    store(table, _CEILING, filled(table, min(max(enough, 0), FULL - 1) + _ZERO))
    for step in range(5):
        decay = min((vectors << step - 1 if step else vectors - 1) * rules.gap_extend, FULL - 1)
        store(table, _DECAYS + 2 * step * LANES, filled(table, decay // 2))
        store(table, _DECAYS + (2 * step + 1) * LANES, filled(table, decay - decay // 2))
    return row


@inner
def _extended(gaps: Vector, table: np.ndarray, step: int) -> Vector:
    """Extend gaps to the end of their lane, or across 1, 2, 4 or 8 lanes. A byte holds half of that cost."""
    at = _DECAYS + 2 * step * LANES
    return minus(minus(gaps, load(table, at)), load(table, at + LANES))


@inner
def _fill_column(rules: Scoring, table: np.ndarray, row: int, symbol: int) -> Vector:
    """Return the best score so far in each lane."""
    opening, extension = filled(table, rules.gap_open), filled(table, rules.gap_extend)
    gap = zero = filled(table, _ZERO)
    best, entering, scores = load(table, _BEST), load(table, _ENTERING), (2 + np.int64(symbol)) * row
    diagonal = shifted_in_halves(load(table, _LAST), 1, zero)
    for at in range(_ROWS, _ROWS + row, LANES):
        target_gap = load(table, row + at)
        here = larger(plus(diagonal, load(table, scores + at)), target_gap)
        diagonal, entering = larger(load(table, at), entering), minus(entering, extension)
        best, opened = larger(best, here), minus(here, opening)
        store(table, at, larger(here, gap))
        store(table, row + at, larger(minus(target_gap, extension), opened))
        gap = larger(minus(gap, extension), opened)
    gap = larger(gap, _extended(shifted_in_halves(gap, 1, zero), table, 1))
    gap = larger(gap, _extended(shifted_in_halves(gap, 2, zero), table, 2))
    gap = larger(gap, _extended(shifted_in_halves(gap, 4, zero), table, 3))
    gap = larger(gap, _extended(shifted_in_halves(gap, 8, zero), table, 4))
    entering = shifted_in_halves(gap, 1, zero)
    store(table, _ENTERING, entering)
    store(table, _LAST, larger(load(table, _ROWS + row - LANES), _extended(entering, table, 0)))
    store(table, _BEST, best)
    return best


@inner
def _best_scores(table: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """Find where the history first reaches its last score."""
    score = _largest(table, last)
    below = filled(table, score - 1 + _ZERO)
    while score and first < last:
        middle = (first + last) // (2 * LANES) * LANES
        if lanes_above(load(table, middle), below) & _FORWARD:
            last = middle
        else:
            first = middle + LANES
    return score, _largest(table, first + HALF)


@inner
def _largest(scores: np.ndarray, start: int) -> int:
    best = _ZERO
    for at in range(start, start + HALF):
        best = max(best, scores[np.uint64(at)])
    return best - _ZERO
