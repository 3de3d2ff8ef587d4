"""A sparse matrix of documents by terms. Importing scipy's would take longer than most runs do."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cluseq_cli.core.ragged import offsets_of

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

    def row_sizes(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=self.shape[0])

    def column_sizes(self) -> np.ndarray:
        return np.bincount(self.columns, minlength=self.shape[1])

    def row_sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.rows, values, self.shape[0])

    def per_entry(self, of_columns: np.ndarray | float) -> np.ndarray | float:
        return of_columns[self.columns] if isinstance(of_columns, np.ndarray) else of_columns

    def with_values(self, values: np.ndarray) -> "Vectors":
        return replace(self, values=values)

    def entries(self, kept: np.ndarray) -> "Vectors":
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
        sizes = self.row_sizes()
        bits = self.values.astype(np.float32).view(np.int32)  # these sort as positive floats do
        keys = self.rows << 32 | bits
        lowest = np.sort(keys)[(np.cumsum(sizes) - np.minimum(sizes, count))[self.rows]]
        return self.entries(keys >= lowest)

    def times(self, dense: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Multiply by a dense matrix. Yield blocks of rows that are not empty: their numbers and products."""
        sizes = self.row_sizes()
        starts, order = offsets_of(sizes), np.argsort(-sizes, kind="stable")
        done, filled = 0, np.count_nonzero(sizes)
        while done < filled:
            steps = np.arange(sizes[order[done]])
            rows = order[done : min(done + 1 + _BLOCK_CELLS // (len(steps) * dense.shape[1]), filled)]
            is_entry = steps < sizes[rows, None]
            entries = (starts[rows, None] + steps) * is_entry
            values = (self.values[entries] * is_entry).astype(dense.dtype)
            yield rows, (values[:, None, :] @ dense.take(self.columns[entries], axis=0))[:, 0]
            done += len(rows)
