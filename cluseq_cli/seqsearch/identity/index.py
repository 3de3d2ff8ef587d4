"""An index of just those k-mers that some queries will look up, which a Bloom filter picks from the targets.

Each query takes about as many k-mers as any other, so short ones use all of theirs and long ones a few.
Unlike the index for homologues, it keeps every place of a k-mer: any one may be the only match.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import batches_by_cost, offsets_of
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import lowest_bit, set_bits
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.identity.parameters import Criterion
from cluseq_cli.seqsearch.kmer_index import KmerIndex, build_index
from cluseq_cli.seqsearch.kmers import (
    BUCKET,
    FLANK,
    FLANKS,
    PLACE,
    KmerCode,
    bucket_of,
    flanks_at,
    is_known,
    kmers_of,
    pack_letters,
)
from cluseq_cli.seqsearch.pairwise import other_strand

_BATCH_SYMBOLS = 500_000
_BATCHES_AT_ONCE = 64
_FILTER_BITS = 12  # for each k-mer, at least
_MARK_BITS = 18  # the end of a bucket's number, which picks three bits in a block of the Bloom filter


class Selection(NamedTuple):
    """Some sequences, in an order of their own."""

    sequences: Sequences
    indices: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return self.sequences.lengths_of(self.indices)

    def part(self, rows: np.ndarray | slice) -> "Selection":
        return Selection(self.sequences, self.indices[rows])

    def packed(self, workers: Workers) -> Sequences:
        """Do what `Sequences.take` does, for millions."""
        offsets = offsets_of(self.lengths)
        packed = Sequences(np.empty(offsets[-1], self.sequences.symbols.dtype), offsets)
        list(workers.map_nearby(_pack, (self, packed), batches_by_cost(self.lengths, 8 * _BATCH_SYMBOLS)))
        return packed


class QueryBatch(NamedTuple):
    """Queries that use the same k."""

    queries: Selection
    strides: np.ndarray  # for each: about one k-mer in this many is used
    k: int
    chance_hits: float  # how often a k-mer occurs among the targets by chance


@inner
def length_at(chosen: Selection, row: int) -> int:
    return chosen.sequences.offsets[chosen.indices[row] + 1] - chosen.sequences.offsets[chosen.indices[row]]


@kernel
def sequence_at(chosen: Selection, row: int) -> np.ndarray:
    start = chosen.sequences.offsets[chosen.indices[row]]
    return chosen.sequences.symbols[start : start + length_at(chosen, row)]


@kernel
def _pack(chosen: Selection, packed: Sequences, batch: tuple[int, int]) -> None:
    chosen, (symbols, offsets) = borrowed((chosen, packed))
    for row in range(batch[0], batch[1]):
        source, copy = sequence_at(chosen, row), symbols[offsets[row] :]
        for at in range(len(source)):
            copy[at] = source[at]


def query_indexes(
    targets: Selection, same_k: QueryBatch, criterion: Criterion, most_entries: int, workers: Workers
) -> Iterator[KmerIndex]:
    """Yield indexes of consecutive runs of the targets."""
    lengths, target_lengths = same_k.queries.lengths, targets.lengths
    asked = criterion.strands * (lengths // same_k.strides).sum()
    # Few of the other k-mers pass the filter, and few for each k-mer that is asked for.
    bits = int(max(asked * _FILTER_BITS, target_lengths.sum() // 64) // 64).bit_length()
    code = KmerCode(criterion.reduced_alphabet, 16**same_k.k - 1, same_k.k, bits + _MARK_BITS)
    wanted, batches = np.zeros(1 << bits, np.uint64), batches_by_cost(lengths, _BATCH_SYMBOLS)
    for buckets in workers.map(_query_kmers, (code, same_k, criterion), batches, "sampling k-mers"):
        _mark(wanted, buckets)
    batches, entries = batches_by_cost(target_lengths + 1, _BATCH_SYMBOLS), list[np.ndarray]()
    for start in range(0, len(batches), _BATCHES_AT_ONCE):
        some = batches[start : start + _BATCHES_AT_ONCE]
        entries += workers.map(_entries, (code, targets, wanted), some, "indexing")
        if some[-1] == batches[-1] or sum(map(len, entries)) > most_entries:
            yield _sorted(code, entries, workers)


def _sorted(code: KmerCode, entries: list[np.ndarray], workers: Workers) -> KmerIndex:
    """Index the entries, and empty their list."""
    bits = min(max(sum(map(len, entries)).bit_length() - 1, 1), code.bucket_bits)
    index = build_index(code, lambda: [entries], bits, workers)
    entries.clear()
    return index


@kernel
def kmers_of_query(code: KmerCode, sequence: np.ndarray, stride: int) -> np.ndarray:
    """Sample its k-mers, with a lesser stride where repeats leave too few different ones."""
    while True:
        kmers, seen = kmers_of(code, sequence, stride), np.uint64(0)
        for kmer in range(len(kmers)):
            seen |= np.uint64(1) << kmers[kmer, FLANKS] % np.uint64(61)
        if stride == 1 or set_bits(seen) >= min(len(sequence) // stride // 2, 16):
            return kmers
        stride //= 2


@kernel
def _query_kmers(
    code: KmerCode, same_k: QueryBatch, criterion: Criterion, batch: tuple[int, int]
) -> np.ndarray:
    (code, same_k, criterion), size = borrowed((code, same_k, criterion)), 0
    for row in range(batch[0], batch[1]):
        size += length_at(same_k.queries, row)
    asked, count = np.empty(criterion.strands * size, np.uint64), 0
    for row in range(batch[0], batch[1]):
        sequence = sequence_at(same_k.queries, row)
        for strand in range(criterion.strands):
            query = other_strand(sequence, criterion.complement) if strand else sequence
            for bucket in kmers_of_query(code, query, same_k.strides[row])[:, BUCKET]:
                asked[count] = bucket
                count += 1
    return asked[:count].copy()


@kernel
def _mark(wanted: np.ndarray, buckets: np.ndarray) -> None:
    for bucket in buckets:
        wanted[bucket >> np.uint64(_MARK_BITS)] |= _marks_of(bucket)


@inner
def _marks_of(bucket: np.uint64) -> np.uint64:
    one, last = np.uint64(1), np.uint64(63)
    return (
        one << (bucket & last)
        | one << (bucket >> np.uint64(6) & last)
        | one << (bucket >> np.uint64(12) & last)
    )


@kernel
def _entries(code: KmerCode, targets: Selection, wanted: np.ndarray, batch: tuple[int, int]) -> np.ndarray:
    """Return rows of bucket, flanks and place."""
    (code, targets), size = borrowed((code, targets)), 0
    for row in range(batch[0], batch[1]):
        size += length_at(targets, row)
    entries, count, pattern = np.empty((size, 3), np.uint64), 0, np.uint64(code.pattern)
    for row in range(batch[0], batch[1]):
        length = length_at(targets, row)
        recent = np.empty(length + FLANK, np.uint64)
        pack_letters(code, sequence_at(targets, row), recent)
        for start in range(0, length, 64):
            passing = np.uint64(0)  # no branch waits for the filter, so its reads overlap
            for step in range(np.uint64(min(length - start, 64))):
                bucket = bucket_of(code, recent[np.uint64(start) + step])
                missing = _marks_of(bucket) & ~wanted[bucket >> np.uint64(_MARK_BITS)]
                passing |= np.uint64(missing == 0) << step
            while passing:
                at = start + lowest_bit(passing)
                passing &= passing - np.uint64(1)
                if is_known(recent[at], pattern):
                    entries[count, BUCKET], entries[count, PLACE] = (
                        bucket_of(code, recent[at]),
                        row << 32 | at,
                    )
                    entries[count, FLANKS] = flanks_at(recent, at, code.span)
                    count += 1
    return entries[:count].copy()
