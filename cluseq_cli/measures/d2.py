"""The d2 of Torney and others (1990): the least squared difference of word counts between two windows.

A sequence shorter than the window is one window.
"""

from functools import partial

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import Settings
from cluseq_cli.measures.table import Comparer, Tile
from cluseq_cli.measures.words import words_of
from cluseq_cli.runtime.kernels import inner, kernel

_NOWHERE = -1


def d2(sequences: Sequences, alphabet: tuple[str, ...], settings: Settings) -> Comparer:
    options = settings.rivals
    if options.word > options.window:
        raise CluseqError("--word must be at most --window")
    words = words_of(sequences, options.word)
    width = min(options.window - options.word + 1, len(words.symbols) + 1)
    vocabulary = int(words.symbols.max(initial=0)) + 1
    return partial(_compare, words, _squares(words, width, vocabulary), width, vocabulary)


def _compare(words: Sequences, squares: np.ndarray, width: int, vocabulary: int, tile: Tile) -> np.ndarray:
    return _least(words, squares, width, vocabulary, tile)


@kernel
def _squares(words: Sequences, width: int, vocabulary: int) -> np.ndarray:
    """Return the sum of squared counts of the window of `width` words that ends at each position."""
    symbols, offsets = words
    squares, counts = np.empty(len(symbols), np.int64), np.zeros(vocabulary, np.int64)
    for index in range(len(offsets) - 1):
        start, stop, square = offsets[index], offsets[index + 1], 0
        for position in range(start, stop):
            if position - width >= start:
                counts[symbols[position - width]] -= 1
                square -= 2 * counts[symbols[position - width]] + 1
            square += 2 * counts[symbols[position]] + 1
            counts[symbols[position]] += 1
            squares[position] = square
        for position in range(start, stop):
            counts[symbols[position]] = 0
    return squares


@kernel
def _least(words: Sequences, squares: np.ndarray, width: int, vocabulary: int, tile: Tile) -> np.ndarray:
    """Slide a window along each column's sequence, and keep its distance from every window of the row's.

    |x - y|^2 = |x|^2 + (|y|^2 - 2 x.y). A word that enters or leaves x changes the bracket only for the
    windows y that hold it.
    """
    symbols, offsets = words
    top, bottom, left, right = tile
    values = np.empty((bottom - top, right - left), np.int64)
    last_at = np.full(vocabulary, _NOWHERE, np.int64)
    for row in range(top, bottom):
        fixed = symbols[offsets[row] : offsets[row + 1]]
        windows = max(len(fixed) - width, 0) + 1
        brackets, earlier_at = np.zeros(windows, np.int64), np.empty(len(fixed), np.int64)
        for position in range(len(fixed)):
            brackets[max(position - width + 1, 0)] = squares[offsets[row] + position]
            earlier_at[position] = last_at[fixed[position]]
            last_at[fixed[position]] = position
        last_at[UNKNOWN] = _NOWHERE
        for column in range(left, right):
            start, stop = offsets[column], offsets[column + 1]
            best = _smallest(brackets) if start == stop else np.iinfo(np.int64).max
            position = start
            while position < stop and best > 0:
                _change(brackets, last_at[symbols[position]], earlier_at, width, -2)
                if position - width >= start:
                    _change(brackets, last_at[symbols[position - width]], earlier_at, width, 2)
                if position + 1 >= min(start + width, stop):
                    best = min(best, squares[position] + _smallest(brackets))
                position += 1
            for inside in range(max(position - width, start), position):
                _change(brackets, last_at[symbols[inside]], earlier_at, width, 2)
            values[row - top, column - left] = best
        for word in fixed:
            last_at[word] = _NOWHERE
    return values


@inner
def _change(brackets: np.ndarray, position: int, earlier_at: np.ndarray, width: int, amount: int) -> None:
    """Add `amount` to each window that covers `position` or an earlier place of the same word."""
    while position != _NOWHERE:
        for window in range(max(position - width + 1, 0), min(position + 1, len(brackets))):
            brackets[np.uint64(window)] += amount
        position = earlier_at[position]


@inner
def _smallest(values: np.ndarray) -> int:
    least = values[0]
    for index in range(len(values)):
        least = min(least, values[index])
    return least
