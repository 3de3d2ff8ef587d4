"""An index of just those k-mers that some queries will look up, which a Bloom filter picks from the targets.

Each query takes about as many k-mers as any other, so short ones use all of theirs and long ones a few.
Unlike the index for homologues, it keeps every place of a k-mer: any one may be the only match.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.runtime.memory import trim_heaps
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.bloom import MARK_BITS, NO_FILTER, add_to_filter
from cluseq_cli.seqsearch.identity.parameters import Criterion
from cluseq_cli.seqsearch.kmer_index import KmerIndex, build_index
from cluseq_cli.seqsearch.kmers import BUCKET, FLANKS, PLACE, KmerCode
from cluseq_cli.seqsearch.selection import ONE_STRAND, Selection, entries_of

_BATCH_SYMBOLS = 100_000
_FILTER_BITS = 12  # for each k-mer, at least


class QueryBatch(NamedTuple):
    """Queries that use the same k."""

    queries: Selection
    strides: np.ndarray  # for each: about one k-mer in this many is used
    k: int
    chance_hits: float  # how often a k-mer occurs among the targets by chance


def narrowed_strides(same_k: QueryBatch, criterion: Criterion, enough: int, workers: Workers) -> np.ndarray:
    """Halve a query's stride while repeats, or chance, leave it too few different k-mers."""
    code, strides = _code(criterion, same_k.k, 0), same_k.strides.copy()
    rows, lengths = np.flatnonzero(strides > 1), same_k.queries.lengths
    while len(rows):
        shared = code, same_k.queries.part(rows), strides[rows], criterion
        batches = batches_by_cost(lengths[rows], _BATCH_SYMBOLS)
        counts = np.concatenate(list(workers.map(_different_flanks, shared, batches, "sampling k-mers")))
        rows = rows[counts < np.minimum(lengths[rows] // strides[rows] // 2, enough)]
        strides[rows] //= 2
        rows = rows[strides[rows] > 1]
    return strides


def _different_flanks(
    code: KmerCode, queries: Selection, strides: np.ndarray, criterion: Criterion, batch: tuple[int, int]
) -> np.ndarray:
    """Count them roughly, by setting one of 61 bits for each, on the strand that has fewer."""
    entries = entries_of(code, queries, strides, criterion.complement, NO_FILTER, batch)
    seen, rows = np.zeros(2 * (batch[1] - batch[0]), np.uint64), (entries[:, PLACE] >> 31) - 2 * batch[0]
    np.bitwise_or.at(seen, rows, np.uint64(1) << entries[:, FLANKS] % np.uint64(61))
    return np.minimum(*np.bitwise_count([seen[::2], seen[criterion.strands - 1 :: 2]]))


def query_indexes(
    targets: Selection, same_k: QueryBatch, criterion: Criterion, most_entries: int, workers: Workers
) -> Iterator[KmerIndex]:
    """Yield indexes of consecutive runs of the targets."""
    lengths, target_lengths, stride = same_k.queries.lengths, targets.lengths, int(same_k.strides.min())
    asked = criterion.strands * (lengths // same_k.strides).sum()
    # Few of the other k-mers pass the filter, and few for each k-mer that is asked for.
    bits = int(max(asked * _FILTER_BITS, target_lengths.sum() // stride // 64) // 64).bit_length()
    code, wanted = _code(criterion, same_k.k, bits), np.zeros(1 << bits, np.uint64)
    shared = code, same_k.queries, same_k.strides, criterion.complement, NO_FILTER
    for kmers in chain.from_iterable(
        workers.map_by_turns(entries_of, shared, batches_by_cost(lengths, _BATCH_SYMBOLS))
    ):
        add_to_filter(wanted, kmers, BUCKET)
    shared = code, targets, np.full(len(target_lengths), stride if stride > 2 else 1), ONE_STRAND, wanted
    batches, entries, count = batches_by_cost(target_lengths + 1, _BATCH_SYMBOLS), list[np.ndarray](), 0
    for done, kmers in enumerate(chain.from_iterable(workers.map_by_turns(entries_of, shared, batches)), 1):
        entries.append(kmers.copy())  # without its spare room
        count += len(kmers)
        if done == len(batches) or count > most_entries:
            yield _sorted(code, entries, target_lengths, workers)
            count = 0


def _code(criterion: Criterion, k: int, filter_bits: int) -> KmerCode:
    return KmerCode(criterion.reduced_alphabet, 16**k - 1, k, filter_bits + MARK_BITS)


def _sorted(code: KmerCode, entries: list[np.ndarray], lengths: np.ndarray, workers: Workers) -> KmerIndex:
    """Index the entries, and empty their list."""
    bits = min(max(sum(map(len, entries)).bit_length() - 1, 1), code.bucket_bits)
    index = build_index(code, lambda: [entries], lengths, bits, workers)
    entries.clear()
    trim_heaps()
    return index
