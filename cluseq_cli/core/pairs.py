"""Unordered pairs of numbers below 2**31, in bulk."""

from collections.abc import Callable

import numpy as np

from cluseq_cli.core.ragged import rank_in_run, span_indices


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
    """A number for each of some pairs."""

    def __init__(self) -> None:
        self._keys, self._values = np.empty(0, np.int64), np.empty(0)

    def get(self, first: np.ndarray, second: np.ndarray, missing: float) -> np.ndarray:
        keys = pair_keys(first, second)
        if not len(self._keys):
            return np.full(len(keys), missing)
        order, rows = np.argsort(keys), np.empty(len(keys), np.int64)
        rows[order] = np.searchsorted(self._keys[:-1], keys[order])  # in order, the search stays in the cache
        return np.where(self._keys[rows] == keys, self._values[rows], missing)

    def put(self, first: np.ndarray, second: np.ndarray, values: np.ndarray) -> None:
        """Add the pairs in front of any older values, which `get` then no longer reaches."""
        keys = pair_keys(first, second)
        if not len(keys):
            return
        order = np.argsort(keys, kind="stable")
        rows = np.searchsorted(self._keys, keys[order])
        self._keys = np.insert(self._keys, rows, keys[order])
        self._values = np.insert(self._values, rows, values[order])

    def forget(self, which: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        """Drop the pairs for whose two ends `which` is true."""
        kept = ~which(*pairs_of(self._keys))
        self._keys, self._values = self._keys[kept], self._values[kept]
