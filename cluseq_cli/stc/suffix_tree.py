"""The generalized suffix tree, held as a suffix array: its inner nodes are the array's LCP intervals."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydivsufsort import divsufsort, kasai

END = 0  # closes each string, and matches nothing


class Level(NamedTuple):
    """The inner nodes at one distance from the root. Node i is above the leaves `first[i]` and following."""

    first: np.ndarray
    leaf_count: np.ndarray
    depth: np.ndarray  # in symbols
    parent: np.ndarray  # in the level before; 0 stands for the root


@dataclass(frozen=True)
class SuffixTree:
    """Leaves are numbered from left to right. Places count the symbols as given, without the ENDs."""

    text: np.ndarray  # the strings, each with its END
    suffixes: np.ndarray  # the suffix array of `text`, less the suffixes that are only an END
    places: np.ndarray  # where each leaf's suffix starts
    lengths: np.ndarray  # of each leaf's suffix, up to its END
    shared: np.ndarray  # how many symbols each leaf shares with the next

    @classmethod
    def build(cls, symbols: np.ndarray, opens: np.ndarray) -> "SuffixTree":
        """Index strings of symbols from 0 up, which lie end to end. `opens` marks the start of each."""
        text = join_strings(symbols, opens)
        string_of = np.cumsum(text == END, dtype=np.int32)
        ends = np.flatnonzero(text == END)
        order = divsufsort(text) if len(symbols) else np.zeros(1, np.int32)
        suffixes = order[len(ends) :]
        lengths = ends[string_of[suffixes]] - suffixes
        shared = np.minimum(kasai(text, order)[len(ends) :], lengths)
        return cls(text, suffixes, suffixes - string_of[suffixes], lengths, shared)

    def levels(self) -> Iterator[Level]:
        """Yield the inner nodes, from the root's children down. A level costs one pass over its leaves."""
        gaps = np.flatnonzero(self.shared)  # gap i lies between the leaves i and i + 1
        above = np.zeros(len(gaps), np.int64)
        while len(gaps):
            starts = np.flatnonzero(np.diff(gaps, prepend=-2) > 1)
            widths = np.diff(starts, append=len(gaps))
            depth = np.minimum.reduceat(self.shared[gaps], starts)
            yield Level(gaps[starts], widths + 1, depth, above[starts])
            node = np.repeat(np.arange(len(starts)), widths)
            deeper = self.shared[gaps] > depth[node]
            gaps, above = gaps[deeper], node[deeper]

    def find(self, symbols: np.ndarray, opens: np.ndarray) -> np.ndarray:
        """Return the sorted places at which the symbols occur, with breaks where they have them."""
        pattern = join_strings(symbols, opens)[:-1].tolist()

        def opening(suffix: int) -> list[int]:
            return self.text[suffix : suffix + len(pattern)].tolist()

        first, stop = (search(self.suffixes, pattern, key=opening) for search in (bisect_left, bisect_right))
        return np.sort(self.places[first:stop])


def join_strings(symbols: np.ndarray, opens: np.ndarray) -> np.ndarray:
    return np.append(np.insert(symbols + 1, np.flatnonzero(opens)[1:], END), END).astype(np.int32)
