"""Some sequences in an order of their own, without a copy, and their k-mers."""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import prefetch
from cluseq_cli.seqsearch.kmers import BUCKET, FLANKS, PLACE, KmerCode, kmers_of

ONE_STRAND = np.empty(0, np.uint8)  # in place of the complement of each symbol


class Selection(NamedTuple):
    symbols: np.ndarray
    spans: np.ndarray  # rows of (start, stop)
    indices: np.ndarray  # of these among all the sequences

    @classmethod
    def of(cls, sequences: Sequences, indices: np.ndarray | None = None) -> "Selection":
        indices = np.arange(sequences.size) if indices is None else indices
        spans = np.column_stack((sequences.offsets[indices], sequences.offsets[indices + 1]))
        return cls(sequences.symbols, spans, indices)

    @property
    def lengths(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    def part(self, rows: np.ndarray) -> "Selection":
        return Selection(self.symbols, self.spans.take(rows, axis=0), self.indices[rows])

    def first(self, count: int) -> "Selection":
        return Selection(self.symbols, self.spans[:count], self.indices[:count])


@kernel
def sequence_at(chosen: Selection, row: int) -> np.ndarray:
    return chosen.symbols[chosen.spans[row, 0] : chosen.spans[row, 1]]


@kernel
def other_strand(sequence: np.ndarray, complement: np.ndarray) -> np.ndarray:
    other = np.empty(len(sequence), np.uint8)
    for at in range(len(sequence)):
        other[at] = complement[sequence[np.uint64(len(sequence) - 1 - at)]]
    return other


@kernel
def entries_of(
    code: KmerCode,
    chosen: Selection,
    strides: np.ndarray,
    complement: np.ndarray,
    wanted: np.ndarray,
    batch: tuple[int, int],
) -> np.ndarray:
    """Join the sequences' `kmers_of`. A place has the row in its high half, and then a bit for the strand."""
    code, chosen, complement, wanted = borrowed((code, chosen, complement, wanted))
    entries, count = np.empty((0, 3), np.uint64), 0
    for row in range(batch[0], batch[1]):
        forward, ahead = sequence_at(chosen, row), chosen.spans[min(row + 2, batch[1] - 1), 0]
        for line in range(ahead, ahead + 256, 64):
            prefetch(chosen.symbols, line)
        for strand in range(2 if len(complement) else 1):
            sequence = other_strand(forward, complement) if strand else forward
            kmers = kmers_of(code, sequence, strides[row], wanted)
            if count + len(kmers) > len(entries):
                full, entries = entries, np.empty((2 * count + len(kmers) + 8192, 3), np.uint64)
                _copy(full[:count], np.uint64(0), entries)
            _copy(kmers, np.uint64(row << 32 | strand << 31), entries[count:])
            count += len(kmers)
    return entries[:count]


@inner
def _copy(kmers: np.ndarray, row: np.uint64, entries: np.ndarray) -> None:
    for kmer in range(len(kmers)):
        entries[kmer, BUCKET], entries[kmer, FLANKS] = kmers[kmer, BUCKET], kmers[kmer, FLANKS]
        entries[kmer, PLACE] = kmers[kmer, PLACE] | row
