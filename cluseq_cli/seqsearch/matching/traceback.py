"""The identical letters of Smith-Waterman's alignment, without a traceback of its whole table.

The striped search gives the best score. A band around the best chain is then widened until it holds an
alignment with that score, as in Ukkonen's band doubling (1985).
"""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.runtime.kernels import kernel
from cluseq_cli.seqsearch.banded import Path, align_in_band
from cluseq_cli.seqsearch.chaining import DIAGONAL, START, STOP, best_chain
from cluseq_cli.seqsearch.smith_waterman import Scoring, align, prepare

_MOST_CELLS = 50_000_000  # of a table or a band; beyond that the chain alone is followed


class Banding(NamedTuple):
    length: int  # of the shorter sequence, from which the chain alone is followed
    widening: int = 32  # diagonals on either side, at first
    growth: int = 4


class Wanted(NamedTuple):
    """A row for each pair."""

    query: np.ndarray
    target: np.ndarray
    score: np.ndarray  # below this, a pair is given up
    identical: np.ndarray  # with this many, a narrow band will do


@kernel
def trace_pairs(
    scoring: Scoring,
    matrix: np.ndarray,
    banding: Banding,
    queries: Sequences,
    targets: Sequences,
    wanted: Wanted,
    batch: tuple[int, int],
) -> np.ndarray:
    """Give each pair its score, its identical letters and its span in the shorter sequence.

    `matrix` is from `byte_matrix`. Runs of one query share its profile.
    """
    found = np.zeros((batch[1] - batch[0], 3), np.int64)
    profile, prepared = prepare(scoring, queries.symbols[:0]), -1
    for row in range(batch[0], batch[1]):
        one, other = wanted.query[row], wanted.target[row]
        query = queries.symbols[queries.offsets[one] : queries.offsets[one + 1]]
        target = targets.symbols[targets.offsets[other] : targets.offsets[other + 1]]
        shorter, longer = (query, target) if len(query) <= len(target) else (target, query)
        best = np.int64(0)
        if len(shorter) < banding.length and len(query) * len(target) < _MOST_CELLS:
            if prepared != one:
                profile, prepared = prepare(scoring, query), one
            best = np.int64(align(scoring, profile, target, 1, scoring.limit)[0])
            if best < wanted.score[row]:
                continue
        gaps = scoring.gap_open, scoring.gap_extend
        path = _traced(matrix, gaps, banding, shorter, longer, best, wanted.identical[row])
        result = found[row - batch[0]]
        result[0], result[1], result[2] = max(best, path[0]), path[1], path[3] - path[2]
    return found


@kernel
def _traced(
    matrix: np.ndarray,
    gaps: tuple[int, int],
    banding: Banding,
    first: np.ndarray,
    second: np.ndarray,
    best: int,
    enough: int,
) -> Path:
    chain, path = best_chain(matrix, gaps, first, second)[0], (0, 0, 0, 0, 0, 0, 0)
    low = high = 0
    if len(chain):
        path = align_in_band(matrix, gaps, first, second, chain, chain[0, :0])
        low = high = chain[0, DIAGONAL]
    for link in range(len(chain)):
        low, high = min(low, chain[link, DIAGONAL]), max(high, chain[link, DIAGONAL])
    # Two segments that both span all rows make a band of the diagonals between them.
    edges, widening = np.empty((2, 3), np.int64), banding.widening
    edges[0, START], edges[1, START], edges[0, STOP], edges[1, STOP] = 0, 0, len(first), len(first)
    while path[0] < best and path[1] < enough and (low > -len(first) or high < len(second)):
        low, high = max(low - widening, -len(first)), min(high + widening, len(second))
        edges[0, DIAGONAL], edges[1, DIAGONAL], widening = high, low, widening * banding.growth
        path = align_in_band(matrix, gaps, first, second, edges, edges[0, :0])
    return path
