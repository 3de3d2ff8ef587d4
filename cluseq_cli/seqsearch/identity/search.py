"""The search for the target that holds most of a query's letters in one alignment, if that is enough.

Candidates come from the k-mer prefilter, pass a q-gram filter, and are verified by a banded alignment.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import kernel
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.identity.index import QueryBatch, narrowed_strides, query_indexes
from cluseq_cli.seqsearch.identity.parameters import Criterion, Sensitivity, letters_needed
from cluseq_cli.seqsearch.identity.prefilter import (
    MUCH_DOUBT,
    NO_DOUBT,
    RARE_KMERS,
    candidates,
)
from cluseq_cli.seqsearch.identity.verification import DOUBT, IDENTICAL, MATCH, START, STOP, improve
from cluseq_cli.seqsearch.kmer_index import KmerIndex
from cluseq_cli.seqsearch.selection import Selection, other_strand, sequence_at

_BATCH_SYMBOLS = 150_000
# Queries take turns, which keeps the index small. Each turn reads all targets, so it grows with those.
_BATCH_ENTRIES, _BATCH_SHARE = 2_400_000, 48  # an index holds this many entries, or one for so many letters
_BATCH_SPREAD = 2  # entries to expect for a k-mer of a query


class _Turn(NamedTuple):
    batch: QueryBatch
    allowed: np.ndarray  # for each query: it may choose among this many of the first targets
    needed: np.ndarray  # identical letters
    known: np.ndarray  # its row so far


def no_matches(count: int) -> np.ndarray:
    rows = np.zeros((count, DOUBT + 1), np.int32)
    rows[:, MATCH] = UNCLUSTERED
    return rows


@dataclass(frozen=True)
class IdentitySearch:
    criterion: Criterion
    sensitivity: Sensitivity
    workers: Workers

    def quick(
        self, queries: Selection, targets: Selection, allowed: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        """Return `known`, changed in place to any better match among each query's first `allowed` targets."""
        return self._look(queries, targets, allowed, known, self.sensitivity.widest_stride)

    def thorough(
        self, queries: Selection, targets: Selection, allowed: np.ndarray, known: np.ndarray
    ) -> np.ndarray:
        """Follow the quick search with more k-mers where in doubt: close strains have few rare ones."""
        found = self.quick(queries, targets, allowed, known)
        if not self.criterion.is_exact:
            return found
        is_settled = (found[:, DOUBT] < MUCH_DOUBT) | (
            self.criterion.first_fit & (found[:, MATCH] != UNCLUSTERED)
        )
        return self._look(
            queries, targets, np.where(is_settled, 0, allowed), found, self.sensitivity.second_stride
        )

    def _look(
        self,
        queries: Selection,
        targets: Selection,
        allowed: np.ndarray,
        known: np.ndarray,
        widest_stride: int,
    ) -> np.ndarray:
        criterion, sensitivity = self.criterion, self.sensitivity
        lengths, size = queries.lengths, int(targets.lengths.sum())
        is_open = (allowed > 0) & (known[:, IDENTICAL] < lengths)
        letters = (sensitivity.kmer_lengths(lengths, criterion.identity, size) * is_open).astype(np.int8)
        most_entries = max(_BATCH_ENTRIES, size // _BATCH_SHARE)
        for k in np.flatnonzero(np.bincount(letters[letters > 0])).tolist():
            alike, chance_hits = np.flatnonzero(letters == k), size / sensitivity.effective_letters**k
            strides = sensitivity.strides(lengths[alike], k, criterion.identity, widest_stride)
            same_k = QueryBatch(queries.part(alike), strides, k, chance_hits)
            strides = narrowed_strides(same_k, criterion, sensitivity.different_kmers, self.workers)
            order = np.argsort(-strides, kind="stable")  # a turn samples the targets at its least stride
            alike, strides = alike[order], strides[order]
            kmers = lengths[alike] // strides  # of one strand, as the other seldom finds any
            for start, stop in batches_by_cost(kmers, most_entries // _BATCH_SPREAD):
                rows = alike[start:stop]
                known[rows, DOUBT] = NO_DOUBT
                same_k = QueryBatch(queries.part(rows), strides[start:stop], k, chance_hits)
                needed = letters_needed(lengths[rows], criterion.identity)
                turn = _Turn(same_k, allowed[rows], needed, known[rows])
                known[rows] = self._take_turn(turn, targets, most_entries)
        return known

    def _take_turn(self, turn: _Turn, targets: Selection, most_entries: int) -> np.ndarray:
        criterion, sensitivity, targets = self.criterion, self.sensitivity, targets.first(turn.allowed.max())
        lengths = turn.batch.queries.lengths
        batches = batches_by_cost(lengths, _BATCH_SYMBOLS)
        for index in query_indexes(targets, turn.batch, criterion, most_entries, self.workers):
            found = self.workers.map(
                _search, (index, targets, turn, criterion, sensitivity), batches, "aligning"
            )
            turn = turn._replace(known=np.concatenate(list(found)))
            del index, found  # before the next is made
            if (turn.known[:, IDENTICAL] == lengths).all():
                break
        return turn.known


@kernel
def _search(
    index: KmerIndex,
    targets: Selection,
    turn: _Turn,
    criterion: Criterion,
    sensitivity: Sensitivity,
    batch: tuple[int, int],
) -> np.ndarray:
    index, targets, turn, criterion = borrowed((index, targets, turn, criterion))
    rows = turn.known[batch[0] : batch[1]].copy()
    for row in range(batch[0], batch[1]):
        best, sequence = rows[row - batch[0]], sequence_at(turn.batch.queries, row)
        for strand in range(2 if len(criterion.complement) else 1):
            query = other_strand(sequence, criterion.complement) if strand else sequence
            thrift = sensitivity.thrift
            while thrift and not (criterion.first_fit and best[MATCH] != UNCLUSTERED):
                asked = (turn.batch.strides[row], turn.allowed[row], turn.batch.chance_hits, thrift)
                listed, doubt = candidates(index, targets, query, asked, criterion, sensitivity)
                is_convincing = len(listed) > 0 and listed[0, RARE_KMERS] >= sensitivity.convincing_kmers
                if thrift > 1 and doubt != NO_DOUBT:  # the rest were merely the first with a common k-mer
                    count = 0
                    while is_convincing and count < len(listed) and listed[count, RARE_KMERS]:
                        count += 1
                    listed = listed[:count]
                if len(listed):
                    needed = turn.needed[row]
                    if improve(best, query, needed, listed, targets, criterion, sensitivity) and strand:
                        best[START], best[STOP] = len(query) - best[STOP], len(query) - best[START]
                doubt = NO_DOUBT if is_convincing and best[MATCH] != UNCLUSTERED else doubt
                best[DOUBT] = max(best[DOUBT], doubt * (thrift == 1))
                thrift = 1 if thrift > 1 and doubt != NO_DOUBT else 0
    return rows
