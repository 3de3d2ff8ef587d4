"""A sparse matrix of documents by terms. Importing scipy's would take longer than most runs do."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

_BLOCK_CELLS = 1 << 18  # of a product's workspace, which should stay in the cache


@dataclass(frozen=True)
class Vectors:
    """Entries are sorted by row, then by column."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    shape: tuple[int, int]

    @classmethod
    def counting(cls, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> "Vectors":
        """Count how often each pair of a row and a column is given."""
        cells, counts = np.unique(rows.astype(np.int64) << 32 | columns, return_counts=True)
        return cls(cells >> 32, cells & 0xFFFFFFFF, counts, shape)

    @cached_property
    def offsets(self) -> np.ndarray:
        """Where the entries of each row start, and where the last ones stop."""
        return np.searchsorted(self.rows, np.arange(self.shape[0] + 1))

    @cached_property
    def row_sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    def column_sizes(self) -> np.ndarray:
        return np.bincount(self.columns, minlength=self.shape[1])

    def row_sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.rows, values, self.shape[0])

    def per_entry(self, of_columns: np.ndarray | float) -> np.ndarray | float:
        return of_columns[self.columns] if isinstance(of_columns, np.ndarray) else of_columns

    def with_values(self, values: np.ndarray) -> "Vectors":
        return replace(self, values=values)

    def entries(self, kept: np.ndarray) -> "Vectors":
        """Keep the entries that an index array or a mask picks."""
        if kept.dtype == bool:
            return self if kept.all() else self.entries(np.flatnonzero(kept))
        return Vectors(self.rows[kept], self.columns[kept], self.values[kept], self.shape)

    def beside(self, right: "Vectors") -> "Vectors":
        """Append the columns of another matrix with the same rows."""
        rows, values = np.append(self.rows, right.rows), np.append(self.values, right.values)
        columns = np.append(self.columns, right.columns + self.shape[1])
        shape = self.shape[0], self.shape[1] + right.shape[1]
        return Vectors(rows, columns, values, shape).entries(np.argsort(rows, kind="stable"))

    def only_rows(self, kept: np.ndarray) -> "Vectors":
        """Keep the rows that a mask picks, and number them afresh."""
        left = self.entries(kept[self.rows])
        return replace(left, rows=(np.cumsum(kept) - 1)[left.rows], shape=(int(kept.sum()), self.shape[1]))

    def only_columns(self, kept: np.ndarray) -> "Vectors":
        """Keep the columns that a mask picks, and number them afresh."""
        left = self.entries(kept[self.columns])
        shape = self.shape[0], int(kept.sum())
        return replace(left, columns=(np.cumsum(kept) - 1)[left.columns], shape=shape)

    def strongest(self, count: int) -> "Vectors":
        """Keep each row's `count` highest entries, and any that tie with the last of them."""
        bits = self.values.astype(np.float32).view(np.int32)  # these sort as positive floats do
        keys = self.rows << 32 | bits
        lowest = np.sort(keys)[(self.offsets[1:] - np.minimum(self.row_sizes, count))[self.rows]]
        return self.entries(keys >= lowest)

    def blocks(self, width: int) -> list[np.ndarray]:
        """Part the rows that are not empty into blocks of like size, for products with so many columns."""
        order = np.argsort(-self.row_sizes, kind="stable")[: np.count_nonzero(self.row_sizes)]
        blocks, done = [], 0
        while done < len(order):
            blocks.append(order[done : done + 1 + _BLOCK_CELLS // (self.row_sizes[order[done]] * width)])
            done += len(blocks[-1])
        return blocks

    def times(self, dense: np.ndarray, block: np.ndarray) -> np.ndarray:
        """Multiply one of the `blocks` by a dense matrix."""
        sizes = self.row_sizes[block, None]
        steps = np.arange(sizes.max())
        is_entry = steps < sizes
        entries = (self.offsets[block, None] + steps) * is_entry
        values = (self.values[entries] * is_entry).astype(dense.dtype)
        return (values[:, None, :] @ dense.take(self.columns[entries], axis=0))[:, 0]
