"""The measures by name. Light enough for the commands to import at top level."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from numpy import ndarray

    from cluseq_cli.core.corpus import Sequences
    from cluseq_cli.core.settings import Settings


class Tile(NamedTuple):
    """The pairs of sequences `top:bottom` with sequences `left:right`. Kernels take this form."""

    top: int
    bottom: int
    left: int
    right: int

    @property
    def rows(self) -> slice:
        return slice(self.top, self.bottom)

    @property
    def columns(self) -> slice:
        return slice(self.left, self.right)

    @property
    def is_one_with_itself(self) -> bool:
        return self.top == self.left == self.bottom - 1 == self.right - 1

    def both_ways(self, directed: Comparer) -> tuple[ndarray, ndarray]:
        """Return the values of a one-way measure, and those of its converse."""
        there, converse = directed(self), Tile(self.left, self.right, self.top, self.bottom)
        return there, (there if converse == self else directed(converse)).T


Comparer = Callable[[Tile], "ndarray"]  # gives a tile's values; it must survive pickling


class Side(NamedTuple):
    """What a conversion knows of one side of its pairs."""

    length: ndarray
    own: ndarray  # the value against itself
    largest_own: float  # in the whole input


def unchanged(values: ndarray, first: Side, second: Side) -> ndarray:
    return values


def per_symbol(values: ndarray, first: Side, second: Side) -> ndarray:
    return values / second.length.clip(min=first.length).clip(min=1)


def complement(values: ndarray, first: Side, second: Side) -> ndarray:
    return 1 - values


def below_largest(values: ndarray, first: Side, second: Side) -> ndarray:
    """Linkage on these distances merges just as linkage on the similarities would."""
    return first.largest_own - values


def share_lost(values: ndarray, first: Side, second: Side) -> ndarray:
    return 1 - values / ((first.own + second.own) / 2).clip(min=1)


@dataclass(frozen=True)
class Measure:
    maker: str  # MODULE.FUNCTION in this package, with the arguments of `comparer`
    kind: str  # "similarity" or "distance"
    to_distance: Callable[[ndarray, Side, Side], ndarray]
    options: tuple[str, ...] = ()  # the fields of `RivalOptions` and `TreeOptions` that it reads

    def comparer(self, sequences: Sequences, alphabet: tuple[str, ...], settings: Settings) -> Comparer:
        module, function = self.maker.split(".")
        return getattr(import_module(f"{__package__}.{module}"), function)(sequences, alphabet, settings)


_SCORES = "match", "mismatch", "gap_open", "gap_extend"
_TREES = "depth", "significance", "smoothing", "p_min"
MEASURES = {
    "hasse": Measure("hasse.published", "similarity", below_largest),
    "hasse-normalized": Measure("hasse.normalized", "similarity", complement),
    "d2": Measure("d2.d2", "distance", unchanged, ("window", "word")),
    "smith-waterman": Measure("alignment.smith_waterman", "similarity", share_lost, _SCORES),
    "needleman-wunsch": Measure("alignment.needleman_wunsch", "similarity", share_lost, _SCORES),
    "levenshtein": Measure("levenshtein.levenshtein", "distance", per_symbol),
    "block-edit": Measure("block_edit.block_edit", "distance", per_symbol, ("block_cost",)),
    "qgram": Measure("qgram.cosine", "similarity", complement, ("q",)),
    "kl": Measure("divergence.kullback_leibler", "distance", unchanged, _TREES),
    "variational": Measure("divergence.variational", "distance", unchanged, _TREES),
}
RIVALS = ("hmm", *MEASURES)  # the methods that must be told the number of clusters
