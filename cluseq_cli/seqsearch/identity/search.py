"""The search for the target that holds most of a query's letters in one alignment, if that is enough.

Candidates come from the k-mer prefilter, pass a q-gram filter, and are verified by a banded alignment.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.core.hashing import GOLDEN
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.identity.index import QueryBatch, narrowed_strides, query_indexes
from cluseq_cli.seqsearch.identity.parameters import LONGEST_KMER, Criterion, Sensitivity, letters_needed
from cluseq_cli.seqsearch.identity.prefilter import (
    DIAGONAL,
    MUCH_DOUBT,
    NO_DOUBT,
    RARE_KMERS,
    TARGET,
    candidates,
)
from cluseq_cli.seqsearch.kmer_index import KmerIndex
from cluseq_cli.seqsearch.pairwise import align_pair, window_of
from cluseq_cli.seqsearch.selection import Selection, other_strand, span_at

MATCH, IDENTICAL, START, STOP, DOUBT = range(5)  # of a query's row; MATCH is a sequence's index
_BATCH_SYMBOLS = 150_000
# Queries take turns, which keeps the index small. Each turn reads all targets, so it grows with those.
_BATCH_ENTRIES, _BATCH_SHARE = 3_000_000, 40  # an index holds this many entries, or one for so many letters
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
        """Follow the quick search with all k-mers where in doubt: close strains have few rare ones."""
        found = self.quick(queries, targets, allowed, known)
        is_settled = (found[:, DOUBT] < MUCH_DOUBT) | (
            self.criterion.first_fit & (found[:, MATCH] != UNCLUSTERED)
        )
        return self._look(queries, targets, np.where(is_settled, 0, allowed), found, 1)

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
        letters = np.where(is_open, sensitivity.kmer_lengths(lengths, criterion.identity, size), 0).astype(
            np.int8
        )
        most_entries = max(_BATCH_ENTRIES, size // _BATCH_SHARE)
        for k in np.flatnonzero(np.bincount(letters[letters > 0])).tolist():
            alike, chance_hits = np.flatnonzero(letters == k), size / sensitivity.effective_letters**k
            strides = sensitivity.strides(lengths[alike], k, criterion.identity, widest_stride)
            strides = narrowed_strides(
                QueryBatch(queries.part(alike), strides, k, chance_hits), criterion, self.workers
            )
            order = np.argsort(-strides, kind="stable")  # a turn samples the targets at its least stride
            alike, strides = alike[order], strides[order]
            for start, stop in batches_by_cost(
                criterion.strands * lengths[alike] // strides, most_entries // _BATCH_SPREAD
            ):
                rows = alike[start:stop]
                known[rows, DOUBT] = NO_DOUBT
                same_k = QueryBatch(queries.part(rows), strides[start:stop], k, chance_hits)
                turn = _Turn(
                    same_k, allowed[rows], letters_needed(lengths[rows], criterion.identity), known[rows]
                )
                known[rows] = self._take_turn(turn, targets, most_entries)
        return known

    def _take_turn(self, turn: _Turn, targets: Selection, most_entries: int) -> np.ndarray:
        criterion, sensitivity, targets = (
            self.criterion,
            self.sensitivity,
            targets.part(slice(turn.allowed.max())),
        )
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
        best, (start, stop) = rows[row - batch[0]], span_at(turn.batch.queries, row)
        sequence = turn.batch.queries.sequences.symbols[start:stop]
        for strand in range(2 if len(criterion.complement) else 1):
            query = other_strand(sequence, criterion.complement) if strand else sequence
            thrift = sensitivity.thrift
            while thrift and not (criterion.first_fit and best[MATCH] != UNCLUSTERED):
                asked = (turn.batch.strides[row], turn.allowed[row], turn.batch.chance_hits, thrift)
                listed, doubt = candidates(index, targets, query, asked, criterion, sensitivity)
                is_convincing = len(listed) > 0 and listed[0, RARE_KMERS] >= sensitivity.convincing_kmers
                if len(listed) and (is_convincing or thrift == 1 or doubt == NO_DOUBT):
                    needed = turn.needed[row]
                    if _improve(best, query, needed, listed, targets, criterion, sensitivity) and strand:
                        best[START], best[STOP] = len(query) - best[STOP], len(query) - best[START]
                doubt = NO_DOUBT if is_convincing and best[MATCH] != UNCLUSTERED else doubt
                best[DOUBT] = max(best[DOUBT], doubt * (thrift == 1))
                thrift = 1 if thrift > 1 and doubt != NO_DOUBT else 0
    return rows


@kernel
def _improve(
    best: np.ndarray,
    query: np.ndarray,
    needed: int,
    listed: np.ndarray,
    targets: Selection,
    criterion: Criterion,
    sensitivity: Sensitivity,
) -> bool:
    """Align with the listed targets, and say whether one was better than `best`, which then describes it."""
    q, failures, improved = 1, 0, False
    while sensitivity.effective_letters**q < sensitivity.qgram_rarity * len(query) and q < LONGEST_KMER:
        q += 1
    fewest = _fewest_qgrams(len(query), max(needed, best[IDENTICAL] + 1), q, sensitivity)
    if fewest > 0:
        shared = _shared_qgrams(query, q, listed, targets, fewest, sensitivity.failures)
    else:
        shared = np.full(len(listed), len(query), np.int64)
    for _ in range(len(shared)):
        row = 0
        for other in range(len(shared)):
            row = other if shared[other] > shared[row] else row
        if shared[row] < _fewest_qgrams(len(query), max(needed, best[IDENTICAL] + 1), q, sensitivity):
            break
        shared[row], number = -1 << 40, targets.indices[listed[row, TARGET]]
        if number == best[MATCH]:
            continue
        start, stop = span_at(targets, listed[row, TARGET])
        target = targets.sequences.symbols[start:stop]
        path = align_pair(criterion.matrix, criterion.gaps, query, target, listed[row, DIAGONAL])
        covered = path[5] - path[4] if criterion.covers_gaps else path[6]
        fits = path[1] >= needed and covered >= criterion.coverage * len(target) - 1e-7
        is_copy = path[1] == len(query) == len(target)
        is_better = fits and (path[1] > best[IDENTICAL] or is_copy)
        if is_better:
            best[MATCH], best[IDENTICAL], best[START], best[STOP] = number, path[1], path[2], path[3]
        improved, failures = improved or is_better, failures + (not is_better)
        if is_copy or (is_better and criterion.first_fit) or failures >= sensitivity.failures:
            break
    return improved


@inner
def _fewest_qgrams(length: int, identical: int, q: int, sensitivity: Sensitivity) -> int:
    """The q-gram lemma (Ukkonen, 1992), as in CD-HIT's short word filter: a change spoils at most q."""
    changes = length - identical + 2 + int(sensitivity.gap_slack * length)
    return length - q + 1 - q * changes


@kernel
def _shared_qgrams(
    query: np.ndarray, q: int, listed: np.ndarray, targets: Selection, fewest: int, patience: int
) -> np.ndarray:
    """Count the q-grams of each target whose hash is that of one in the query, until a run has too few."""
    size = 4096
    while size < min(32 * len(query), max(8 * len(query), 1 << 22)):
        size *= 2
    marks, letters = np.zeros(size, np.bool_), np.uint64(0)
    for symbol in query:
        letters = letters << np.uint64(4) ^ symbol
        marks[_slot(letters, q, size)] = True
    shared, last_good = np.empty(len(listed), np.int64), -1
    for row in range(len(listed)):
        (first, last), (start, stop) = (
            span_at(targets, listed[row, TARGET]),
            window_of(len(query), listed[row, DIAGONAL]),
        )
        shared[row] = _marked_qgrams(
            marks, targets.sequences.symbols[first + start : min(first + stop, last)], q
        )
        last_good = row if shared[row] >= fewest else last_good
        if row - last_good >= patience:
            break
    return shared[: last_good + 1]


@inner
def _marked_qgrams(marks: np.ndarray, target: np.ndarray, q: int) -> int:
    letters, count = np.uint64(0), 0
    for at in range(len(target)):
        letters = letters << np.uint64(4) ^ target[at]
        count += marks[_slot(letters, q, len(marks))]
    return count


@inner
def _slot(letters: np.uint64, q: int, size: int) -> np.uint64:
    last = letters & (np.uint64(1) << np.uint64(4 * q)) - np.uint64(1)
    return last * GOLDEN >> np.uint64(32) & np.uint64(size - 1)
