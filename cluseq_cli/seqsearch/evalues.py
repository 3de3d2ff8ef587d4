"""The E-values of local alignments, by the statistics of Karlin and Altschul (1990).

All of the search works with -ln(E-value) for the one pair, `minus_log_e`, which is 0 for a typical chance
alignment. Two corrections keep unrelated sequences near that: composition-based statistics (Schäffer and
others, 2001), and the score of the reversed target as a null model (Karplus, Barrett and Hughey, 1998).
"""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import prefetch
from cluseq_cli.seqsearch.both_ways import FULL, align_both_ways
from cluseq_cli.seqsearch.smith_waterman import Scoring, align, prepare

MOST_CELLS = 2_000_000_000  # past this, only the start of the shorter sequence is aligned with the longer
_LEAST_PIECE = 200
_LONGEST_QUERY = 40_000  # a query's profile takes some 50 bytes a symbol
_HIGHEST_SCORE = 30_000  # 16 bits hold it


class Statistics(NamedTuple):
    lambda_: float
    k: float
    bias_curve: float
    reverse_null: bool
    # A row for each known letter: exp(lambda * score) with each other, at the ungapped lambda, and then the
    # derivatives of those by ln(lambda).
    odds: np.ndarray


def minus_log_e_values(
    scoring: Scoring,
    statistics: Statistics,
    firsts: Sequences,
    seconds: Sequences,
    pairs: np.ndarray,
    enough: np.ndarray,
    batch: tuple[int, int],
) -> np.ndarray:
    """A pair is its two sequences, and the score of its banded alignment, or -1 for Smith-Waterman's."""
    pairs, enough = pairs[slice(*batch)], enough[slice(*batch)]
    symbols, offsets, cells, bias = _laid_out(statistics.odds, firsts, seconds, pairs)
    log_space, banded = np.log(np.maximum(statistics.k * cells, 1.0)), pairs[:, 2]
    lambda_ = statistics.lambda_ * np.maximum(1 - bias - statistics.bias_curve * bias**2, 0.5)
    limits = np.minimum((enough + log_space) / lambda_, _HIGHEST_SCORE).astype(np.int64)
    laid_out, scores = Sequences(symbols, offsets), np.full((len(pairs), 2), FULL)
    if statistics.reverse_null:
        scores = align_both_ways(scoring, laid_out, limits)
    _align_overflowed(scoring, laid_out, limits, statistics.reverse_null, scores)
    found, null = lambda_ * scores.T - log_space
    found -= np.maximum(null, 0) * (found > 0) * statistics.reverse_null
    return np.where(banded < 0, found, np.minimum(lambda_ * banded - log_space, enough + lambda_))


@kernel
def _laid_out(
    odds: np.ndarray, firsts: Sequences, seconds: Sequences, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the queries and targets in turns, empty if banded, with each pair's cells and bias."""
    (firsts, seconds), size = borrowed((firsts, seconds)), 0
    for row in range(len(pairs)):
        query, target = _query_and_target(firsts, seconds, pairs[row])
        size += (len(query) + len(target)) * (pairs[row, 2] < 0)
    symbols, offsets = np.empty(size, np.uint8), np.zeros(2 * len(pairs) + 1, np.int64)
    cells, bias = np.empty(len(pairs)), np.empty(len(pairs))
    counts, sums = np.empty((2, len(odds) + 1), np.int32), np.empty(odds.shape[1])
    for row in range(len(pairs)):
        for sequence in _query_and_target(firsts, seconds, pairs[min(row + 1, len(pairs) - 1)]):
            for at in range(0, 256, 64):
                prefetch(sequence, at)
        query, target = _query_and_target(firsts, seconds, pairs[row])
        cells[row], bias[row] = len(query) * len(target), _composition_bias(odds, query, target, counts, sums)
        for side, sequence in enumerate((query, target)):
            start, length = offsets[2 * row + side], len(sequence) * (pairs[row, 2] < 0)
            for at in range(length):
                symbols[np.uint64(start + at)] = sequence[at]
            offsets[2 * row + side + 1] = start + length
    return symbols, offsets, cells, bias


@inner
def _query_and_target(
    firsts: Sequences, seconds: Sequences, pair: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    query = firsts.symbols[firsts.offsets[pair[0]] : firsts.offsets[pair[0] + 1]]
    target = seconds.symbols[seconds.offsets[pair[1]] : seconds.offsets[pair[1] + 1]]
    if len(query) < len(target):
        query, target = target, query
    if len(query) > _LONGEST_QUERY and pair[2] < 0:
        return target[: max(MOST_CELLS // len(query), _LEAST_PIECE)], query
    return query, target


@kernel
def _align_overflowed(
    scoring: Scoring, pairs: Sequences, enough: np.ndarray, backwards: bool, scores: np.ndarray
) -> None:
    symbols, offsets = pairs
    for row in range(len(scores)):
        if scores[row, 0] == FULL or scores[row, 1] > min(enough[row], FULL - 1):
            profile = prepare(scoring, symbols[offsets[2 * row] : offsets[2 * row + 1]])
            target = symbols[offsets[2 * row + 1] : offsets[2 * row + 2]]
            scores[row, 0], end = align(scoring, profile, target, 1, enough[row])
            scores[row, 1] = align(scoring, profile, target[: end * backwards], -1, enough[row])[0]


@inner
def _count_letters(sequence: np.ndarray, counts: np.ndarray) -> None:
    """Four are read before any is counted, so that the reads need not wait."""
    for symbol in range(len(counts)):
        counts[symbol] = 0
    for at in range(len(sequence) % 4):
        counts[sequence[at]] += 1
    for at in range(np.uint64(len(sequence) % 4), np.uint64(len(sequence)), np.uint64(4)):
        for symbol in (
            sequence[at],
            sequence[at + np.uint64(1)],
            sequence[at + np.uint64(2)],
            sequence[at + np.uint64(3)],
        ):
            counts[symbol] += 1


@inner
def _composition_bias(
    odds: np.ndarray, one: np.ndarray, other: np.ndarray, counts: np.ndarray, sums: np.ndarray
) -> float:
    """Return the share by which these two compositions lower lambda, from one step of Newton's method."""
    _count_letters(one, counts[0])
    _count_letters(other, counts[1])
    letters, mean, slope = len(odds), 0.0, 0.0
    for column in range(len(sums)):
        sums[column] = 0.0
    for second in range(letters):
        count = counts[1, second + 1]
        for column in range(len(sums)):
            sums[column] += odds[second, column] * count
    for first in range(letters):
        mean += counts[0, first + 1] * sums[first]
        slope += counts[0, first + 1] * sums[letters + first]
    pairs = (len(one) - counts[0, UNKNOWN]) * (len(other) - counts[1, UNKNOWN])
    return np.log(mean / pairs) * mean / slope if mean > pairs and slope > 0 else 0.0
