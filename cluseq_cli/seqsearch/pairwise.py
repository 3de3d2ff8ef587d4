"""Sequence identity, from a banded alignment along a chain of k-mer matches, in time linear in the length."""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import LANES
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.banded import BEYOND, Path, align_in_band
from cluseq_cli.seqsearch.chaining import DIAGONAL, START, STOP, best_chain
from cluseq_cli.seqsearch.selection import ONE_STRAND, other_strand
from cluseq_cli.seqsearch.smith_waterman import Scoring
from cluseq_cli.seqsearch.ungapped import best_segment, x_drop_extension
from cluseq_cli.tokenizing.dna import COMPLEMENT

_BATCH_SYMBOLS = 500_000
NEVER = _NO_DIAGONAL = 1 << 40
# Gaps are tried only where mismatches crowd. Each adds 3 to a count that falls by 1 with every letter.
_APART, _MOST_CROWDED = 3, 7
_LEAST_REACH = 1000  # of the search on either side of a given diagonal
# A local alignment drops the last letters after a mismatch. These scores take on an end of which over a
# third is identical.
_END_SCORES = (3 * np.diag(np.arange(LANES) != UNKNOWN) - 1).astype(np.int8).ravel()


class Alignments(NamedTuple):
    """A row for each pair. All is 0 for a pair with nothing in common."""

    identical: np.ndarray  # letters
    score: np.ndarray  # of the local alignment
    first_span: np.ndarray  # rows of (start, stop), as a slice of the sequence as it is stored
    second_span: np.ndarray
    flipped: np.ndarray  # it is the first sequence's other strand that aligns


def align_pairs(
    scoring: Scoring,
    first: tuple[Sequences, np.ndarray],
    second: tuple[Sequences, np.ndarray],
    workers: Workers,
    *,
    strands: int = 1,
) -> Alignments:
    """Align chosen sequences pair by pair. With `strands` of 2, the better strand of the first is taken."""
    pairs = np.column_stack((first[1], second[1])).astype(np.int64, copy=False)
    costs = first[0].lengths_of(first[1]) + second[0].lengths_of(second[1]) + LANES
    gaps, complement = (scoring.gap_open, scoring.gap_extend), COMPLEMENT if strands == 2 else ONE_STRAND
    shared = byte_matrix(scoring), gaps, complement, first[0], second[0], pairs
    batches = workers.map(_align_batch, shared, batches_by_cost(costs, _BATCH_SYMBOLS), "aligning")
    found = np.concatenate([np.empty((0, 7), np.int64), *batches])
    return Alignments(found[:, 1], found[:, 0], found[:, 2:4], found[:, 4:6], found[:, 6] > 0)


def byte_matrix(scoring: Scoring) -> np.ndarray:
    matrix = scoring.matrix.astype(np.int8)
    matrix[BEYOND::LANES] = np.iinfo(np.int8).min
    return matrix


@kernel
def _align_batch(
    matrix: np.ndarray,
    gaps: tuple[int, int],
    complement: np.ndarray,
    firsts: Sequences,
    seconds: Sequences,
    pairs: np.ndarray,
    batch: tuple[int, int],
) -> np.ndarray:
    """`complement` is empty where only the given strand counts."""
    matrix, firsts, seconds, pairs = borrowed((matrix, firsts, seconds, pairs))
    found = np.zeros((batch[1] - batch[0], 7), np.int64)
    for row in range(len(found)):
        pair = pairs[batch[0] + row]
        first = firsts.symbols[firsts.offsets[pair[0]] : firsts.offsets[pair[0] + 1]]
        second = seconds.symbols[seconds.offsets[pair[1]] : seconds.offsets[pair[1] + 1]]
        flipped = False
        if len(complement):
            reverse = other_strand(first, complement)
            flipped = (
                best_chain(matrix, gaps, reverse, second)[1] > best_chain(matrix, gaps, first, second)[1]
            )
            first = reverse if flipped else first
        path = align_pair(matrix, gaps, first, second, _NO_DIAGONAL, NEVER)
        if path[0]:
            for column in range(6):
                found[row, column] = path[column]
            if flipped:
                found[row, 2], found[row, 3], found[row, 6] = len(first) - path[3], len(first) - path[2], 1
    return found


@kernel
def align_pair(
    matrix: np.ndarray,
    gaps: tuple[int, int],
    first: np.ndarray,
    second: np.ndarray,
    diagonal: int,
    enough: int,
) -> Path:
    """`matrix` is from `byte_matrix`. Only the part of `second` around the `diagonal` is read.

    A chain with `enough` identical letters is taken as it is.
    """
    skipped, straight, is_plain = 0, (0, 0, 0, 0, 0, 0, 0), False
    if diagonal != _NO_DIAGONAL:
        skipped, stop = window_of(len(first), diagonal)
        second, diagonal = second[skipped:stop], diagonal - skipped
        straight, is_plain = _without_gaps(matrix, first, second, diagonal)
    path = straight
    if not is_plain:
        chain, promised = best_chain(matrix, gaps, first, second)
        if straight[0] > promised:
            chain = np.empty((1, 3), np.int64)
            chain[0, START], chain[0, STOP], chain[0, DIAGONAL] = straight[2], straight[3], diagonal
        if len(chain) and enough <= len(first):
            path = _along_chain(first, second, chain, promised)
        if len(chain) and path[1] < enough:
            path = align_in_band(matrix, gaps, first, second, chain, chain[0, :0])
    score, identical, start, stop, other_start, other_stop, paired = path
    if not score:
        return 0, 0, 0, 0, 0, 0, 0
    before, gain = x_drop_extension(_END_SCORES, LANES, first, second, start - 1, other_start - start, -1)
    after, more = x_drop_extension(_END_SCORES, LANES, first, second, stop, other_stop - stop, 1)
    identical += (gain + before + more + after) // 3
    other_start, other_stop = skipped + other_start - before, skipped + other_stop + after
    return score, identical, start - before, stop + after, other_start, other_stop, before + paired + after


@inner
def _along_chain(first: np.ndarray, second: np.ndarray, chain: np.ndarray, score: int) -> Path:
    stop = other_stop = identical = paired = 0
    for link in range(len(chain)):
        diagonal = chain[link, DIAGONAL]
        for at in range(max(chain[link, START], stop, other_stop - diagonal), chain[link, STOP]):
            identical, paired = (
                identical + (first[np.uint64(at)] == second[np.uint64(at + diagonal)]),
                paired + 1,
            )
        stop, other_stop = chain[link, STOP], chain[link, STOP] + diagonal
    return score, identical, chain[0, START], stop, chain[0, START] + chain[0, DIAGONAL], other_stop, paired


@inner
def window_of(length: int, diagonal: int) -> tuple[int, int]:
    """Return the slice of the second sequence that is read, given the length of the first."""
    reach = max(length, _LEAST_REACH)
    return max(diagonal - reach, 0), max(diagonal + length + reach, 0)


@inner
def _without_gaps(
    matrix: np.ndarray, first: np.ndarray, second: np.ndarray, diagonal: int
) -> tuple[Path, bool]:
    """Return the best segment on a diagonal, and whether it leaves gaps nothing to mend.

    That is so where all of `first` lies on it, its mismatches do not crowd, and it is too long to fit
    elsewhere by chance. An exact fragment aligns whole, unknown letters and all.
    """
    score, start, stop = best_segment(matrix, first, second, diagonal, 0, len(first))
    begin, end = max(-diagonal, 0), min(len(first), len(second) - diagonal)
    identical = equal = crowding = worst = 0
    for at in range(begin, end):
        is_equal = first[np.uint64(at)] == second[np.uint64(at + diagonal)]
        equal, identical = equal + is_equal, identical + (is_equal & (start <= at) & (at < stop))
        crowding = max(crowding - 1, 0) + (not is_equal) * _APART
        worst = max(worst, crowding)
    if equal == len(first):
        return (score, equal, 0, equal, diagonal, diagonal + equal, equal), True
    path = score, identical, start, stop, start + diagonal, stop + diagonal, stop - start
    return path, end - begin == len(first) > LANES and worst <= _MOST_CROWDED
