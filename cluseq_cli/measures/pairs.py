"""One measure on all pairs."""

import operator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, combinations_with_replacement, pairwise

import numpy as np

from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.ragged import batches_by_cost, offsets_of
from cluseq_cli.core.settings import Settings
from cluseq_cli.measures.table import MEASURES, Comparer, Measure, Side, Tile
from cluseq_cli.runtime.memory import usable_memory
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing.dna import on_strands

# Pairs are compared in tiles, a band of sequences against a band, which share their set-up.
_BAND_SYMBOLS = 10_000
_SYMBOLS_PER_RECORD = 10  # what a record costs beside its symbols
_MOST_BANDS = 48  # about a thousand tiles keep any machine busy, and each costs its own preparations
_BYTES_PER_PAIR = 32  # its value, its distance and the two copies that linkage works in


@dataclass(frozen=True)
class Pairs:
    """A symmetric table of values."""

    measure: Measure
    values: np.ndarray  # the part above the diagonal, row by row, as SciPy takes it
    own: np.ndarray  # the diagonal
    lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.own)

    @cached_property
    def _bases(self) -> np.ndarray:
        """The value of i and j > i is at `_bases[i] + j`."""
        items = np.arange(len(self))
        return offsets_of(items[::-1])[:-1] - items - 1

    def after(self, item: int) -> np.ndarray:
        """Return a view of the values of `item` with all later items."""
        return self.values[self._bases[item] + item + 1 : self._bases[item] + len(self)]

    def row(self, item: int) -> np.ndarray:
        return np.concatenate(
            (self.values[self._bases[:item] + item], self.own[item : item + 1], self.after(item))
        )

    def store(self, tile: Tile, values: np.ndarray) -> None:
        if tile.rows == tile.columns and self.measure.kind == "similarity":
            self.own[tile.rows] = values.diagonal()
        for item, base in enumerate(self._bases[tile.rows].tolist(), tile.top):
            first = max(tile.left, item + 1)
            self.values[base + first : base + tile.right] = values[item - tile.top, first - tile.left :]

    def distances(self) -> "Pairs":
        converted = replace(self, values=np.empty(len(self.values)), own=np.zeros(len(self)))
        largest = self.own.max(initial=0)
        for item in range(len(self) - 1):
            first = Side(self.lengths[item], self.own[item], largest)
            later = Side(self.lengths[item + 1 :], self.own[item + 1 :], largest)
            np.maximum(self.measure.to_distance(self.after(item), first, later), 0, out=converted.after(item))
        return converted


def compare_corpus(corpus: Corpus, name: str, settings: Settings, workers: Workers) -> Pairs:
    """Compare the distinct sequences. Where both strands count as one, a pair gets the better of the two."""
    require_room(len(corpus))
    measure = MEASURES[name]
    if corpus.flipped is None:
        comparer = measure.comparer(corpus.sequences, corpus.alphabet, settings)
    else:
        strand_by_strand = np.arange(2 * len(corpus)).reshape(-1, 2).T.ravel()
        stranded = measure.comparer(
            on_strands(corpus.sequences, 2).take(strand_by_strand), corpus.alphabet, settings
        )
        better = np.maximum if measure.kind == "similarity" else np.minimum
        comparer = partial(_better_strand, stranded, len(corpus), better)
    return compare_all(comparer, corpus.sequences.lengths, name, workers)


def compare_all(comparer: Comparer, lengths: np.ndarray, name: str, workers: Workers) -> Pairs:
    count, measure, tiles = len(lengths), MEASURES[name], _tiles(lengths)
    if measure.kind == "distance" and count > 1:
        tiles = [tile for tile in tiles if not tile.is_one_with_itself]
    results = workers.map(operator.call, (comparer,), tiles, name)
    first = next(results)  # whole numbers stay whole, and take less room
    values, own = np.empty(count * (count - 1) // 2, first.dtype), np.zeros(count, first.dtype)
    pairs = Pairs(measure, values, own, lengths)
    for tile, result in zip(tiles, chain([first], results), strict=True):
        pairs.store(tile, result)
    return pairs


def require_room(count: int) -> None:
    """Refuse before the work, rather than be killed in the middle of it."""
    pairs, memory = count * (count - 1) // 2, usable_memory()
    if pairs * _BYTES_PER_PAIR > memory:
        fitting = int((2 * memory / _BYTES_PER_PAIR) ** 0.5) // 100 * 100
        raise CluseqError(
            f"{count:,} distinct records make {pairs:,} pairs, which need "
            f"{pairs * _BYTES_PER_PAIR / 1e9:,.1f} GB of memory where there are {memory / 1e9:,.1f}; "
            f"try `compare --sample {fitting}`, or the default method of `cluster`, which needs no pairs"
        )


def _tiles(lengths: np.ndarray) -> list[Tile]:
    """A long record is a band of its own, so that its costly pair with itself can be told from the others."""
    costs = lengths + _SYMBOLS_PER_RECORD
    budget = max(_BAND_SYMBOLS, costs.sum() / _MOST_BANDS)
    cuts = {*chain(*batches_by_cost(costs, budget)), *np.flatnonzero(costs > budget).tolist()}
    bands = pairwise(sorted(cuts))
    return [Tile(*rows, *columns) for rows, columns in combinations_with_replacement(bands, 2)]


def _better_strand(comparer: Comparer, count: int, better: np.ufunc, tile: Tile) -> np.ndarray:
    """`comparer` knows the `count` sequences, and after them their other strands."""
    if tile.is_one_with_itself:
        return comparer(tile)
    return better(comparer(tile), comparer(tile._replace(left=count + tile.left, right=count + tile.right)))
