"""Unordered pairs of numbers below 2**31, in bulk."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.ragged import rank_in_run, span_indices

_OLD_PER_NEW = 16


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(first, second) << 32 | np.maximum(first, second)


def pairs_of(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> 32, keys & 0xFFFFFFFF


def pairs_within(owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List all pairs of items that have the same owner."""
    order = np.argsort(owners, kind="stable")
    earlier = rank_in_run(owners[order])
    return np.repeat(order, earlier), order[span_indices(np.arange(len(order)) - earlier, earlier)]


class PairTable:
    """A number for each of some pairs. New ones wait in a small table, as an insertion copies the whole."""

    def __init__(self) -> None:
        self._old = self._new = _Sorted(np.empty(0, np.int64), np.empty(0))

    def get(self, first: np.ndarray, second: np.ndarray, missing: float) -> np.ndarray:
        keys = pair_keys(first, second)
        order, found = np.argsort(keys), np.full(len(keys), missing)
        keys = keys[order]  # in order, the search stays in the cache
        for table in filter(lambda table: len(table.keys), (self._old, self._new)):
            rows = np.searchsorted(table.keys[:-1], keys)
            is_there = table.keys[rows] == keys
            found[order[is_there]] = table.values[rows[is_there]]
        return found

    def put(self, first: np.ndarray, second: np.ndarray, values: np.ndarray) -> None:
        """Add the pairs in front of any older values, which `get` then no longer reaches."""
        keys = pair_keys(first, second)
        order = np.argsort(keys, kind="stable")
        self._new = self._new.with_rows(_Sorted(keys[order], values[order]))
        if len(self._new.keys) * _OLD_PER_NEW > len(self._old.keys):
            self._old, self._new = self._old.with_rows(self._new), self._new.only(slice(0))

    def forget(self, which: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        """Drop the pairs for whose two ends `which` is true."""
        self._old, self._new = (it.only(~which(*pairs_of(it.keys))) for it in (self._old, self._new))


class _Sorted(NamedTuple):
    keys: np.ndarray
    values: np.ndarray

    def with_rows(self, more: "_Sorted") -> "_Sorted":
        rows = np.searchsorted(self.keys, more.keys)
        return _Sorted(np.insert(self.keys, rows, more.keys), np.insert(self.values, rows, more.values))

    def only(self, rows: np.ndarray | slice) -> "_Sorted":
        return _Sorted(self.keys[rows], self.values[rows])
