"""Rows of unequal length, held as one flat array and offsets."""

from itertools import pairwise

import numpy as np

_LONG_SPAN = 32  # from this mean length on, copying slices beats an index per item
_SPANS_AT_ONCE = 20_000  # a slice takes more memory than a short sequence


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def span_indices(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return `range(start, start + length)` for every span, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def spans(values: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return `values[start : start + length]` for every span, end to end."""
    if len(lengths) > _SPANS_AT_ONCE:
        offsets = offsets_of(lengths)
        joined = np.empty((offsets[-1], *values.shape[1:]), values.dtype)
        for first in range(0, len(lengths), _SPANS_AT_ONCE):
            some = slice(first, first + _SPANS_AT_ONCE)
            part = spans(values, starts[some], lengths[some])
            joined[offsets[first] : offsets[first] + len(part)] = part
        return joined
    if lengths.sum() <= _LONG_SPAN * len(lengths):
        return values[span_indices(starts, lengths)]
    parts = map(
        np.ascontiguousarray(values).data.__getitem__,
        map(slice, starts.tolist(), (starts + lengths).tolist()),
    )
    return np.frombuffer(bytearray().join(parts), values.dtype).reshape(-1, *values.shape[1:])


def group(owners: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the stable order that sorts items by owner, and each owner's offsets in it."""
    return np.argsort(owners, kind="stable"), offsets_of(np.bincount(owners, minlength=count))


def rank_in_run(sorted_owners: np.ndarray) -> np.ndarray:
    """Number the items of each run of equal owners from 0."""
    starts = np.flatnonzero(np.diff(sorted_owners, prepend=sorted_owners[:1] - 1))
    return np.arange(len(sorted_owners)) - np.repeat(starts, np.diff(starts, append=len(sorted_owners)))


def weighted_medians(values: np.ndarray, weights: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """Return the lower median of each owner's values, or 0 where they weigh nothing."""
    order, totals = np.lexsort((values, owners)), np.bincount(owners, weights, count)
    middles = np.searchsorted(np.cumsum(weights[order]), np.cumsum(totals) - totals / 2)
    return np.append(values[order], 0)[np.where(totals > 0, middles, -1)]


def batches_by_cost(costs: np.ndarray, budget: float) -> list[tuple[int, int]]:
    """Cut items into consecutive (start, stop) batches that each cost about `budget`.

    The cuts follow the data alone, so results cannot vary with the number of workers.
    """
    spent_before = offsets_of(costs)[:-1] // budget
    starts = np.flatnonzero(np.diff(spent_before, prepend=-1)).tolist()
    return list(pairwise([*starts, len(costs)]))
