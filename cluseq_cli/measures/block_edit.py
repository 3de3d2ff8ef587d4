"""Edit distance with block moves, relaxed so that it takes quadratic time.

Matching blocks one to one is NP-hard. It gets easy when only one sequence has to be tiled, and the blocks of
the other may overlap or go unused. So one sequence is spelt from left to right by editing the other, in which
the reading point may jump anywhere at a fixed cost.
"""

from functools import partial

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.settings import Settings
from cluseq_cli.measures.table import Comparer, Tile
from cluseq_cli.runtime.kernels import inner, kernel

_FAR = 1 << 30
_NO_SYMBOL = -1
_STRIDE = 64  # rows are padded to a multiple of this, which spares the vector loops a slow tail


def block_edit(sequences: Sequences, alphabet: tuple[str, ...], settings: Settings) -> Comparer:
    return partial(_both_ways, sequences, settings.rivals.block_cost)


def _both_ways(sequences: Sequences, jump: int, tile: Tile) -> np.ndarray:
    """Take the dearer direction: any short sequence is cheap to spell from a long one."""
    return np.maximum(*tile.both_ways(partial(_directed, sequences, jump)))


@kernel
def _directed(sequences: Sequences, jump: int, tile: Tile) -> np.ndarray:
    """Return the cost of spelling each sequence (a column) from each source (a row)."""
    symbols, offsets = sequences
    top, bottom, left, right = tile
    values = np.empty((bottom - top, right - left), np.int64)
    for row in range(top, bottom):
        length = offsets[row + 1] - offsets[row]
        # Padding matches nothing, so no path through it beats the one that stays at the source's end.
        source = np.full((length // _STRIDE + 1) * _STRIDE, _NO_SYMBOL, np.int32)
        for position in range(length):
            if symbols[offsets[row] + position] != UNKNOWN:
                source[position + 1] = symbols[offsets[row] + position]
        costs, spare = (
            np.full(jump + len(source), _FAR, np.int32),
            np.full(jump + len(source), _FAR, np.int32),
        )
        for column in range(left, right):
            target = symbols[offsets[column] : offsets[column + 1]]
            values[row - top, column - left] = _spell(source, length, target, costs, spare)
    return values


@inner
def _spell(source: np.ndarray, length: int, target: np.ndarray, costs: np.ndarray, spare: np.ndarray) -> int:
    """`costs[jump + j]` is the least cost of the target so far, with the reading point after j symbols."""
    width, one = np.uint64(len(source)), np.uint64(1)
    jump = np.uint64(len(costs)) - width
    for at in range(width):
        costs[jump + at] = min(at, jump)
    for symbol in target:
        least = np.int32(_FAR)
        for at in range(width):
            copied = np.int32(costs[jump + at - one] + (source[at] != np.int32(symbol)))
            cost = min(copied, np.int32(costs[jump + at] + 1))
            spare[jump + at] = cost
            least = min(least, cost)
        ceiling = np.int32(least + np.int32(jump))
        for at in range(width):
            costs[jump + at] = min(spare[jump + at], ceiling)
        for skipped in range(one, jump):  # any longer run of deletions is dearer than a jump
            for at in range(width):
                deleted = np.int32(spare[jump + at - skipped] + np.int32(skipped))
                costs[jump + at] = min(costs[jump + at], deleted)
    return costs[jump + np.uint64(length)]
