"""The search for covers: targets that hold enough of a query's letters in one alignment."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.core.hashing import GOLDEN
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.engines.homology.words import WordTable
from cluseq_cli.engines.identity.candidates import DIAGONAL, TARGET, candidates
from cluseq_cli.engines.identity.parameters import LONGEST_WORD, Effort, Goal, letters_needed
from cluseq_cli.engines.identity.table import Asking, Chosen, sequence_at, word_tables
from cluseq_cli.measures.identity import align_pair, other_strand, window_of
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.workers import Workers

COVER, IDENTICAL, START, STOP, UNSURE = range(5)  # of a query's row; COVER is a sequence's index
_BATCH_SYMBOLS = 100_000
# Queries take turns, which keeps the tables small. Each turn reads the targets, so there are only a few.
_BATCH_OF_TURN, _MOST_BATCHES = 32_000_000, 8
_BATCH_ENTRIES = 30_000_000


class _Turn(NamedTuple):
    asking: Asking
    allowed: np.ndarray  # for each query: it may choose among this many of the first targets
    needed: np.ndarray  # identical letters
    known: np.ndarray  # its row so far


def no_covers(count: int) -> np.ndarray:
    rows = np.zeros((count, UNSURE + 1), np.int64)
    rows[:, COVER] = UNCLUSTERED
    return rows


@dataclass(frozen=True)
class Search:
    goal: Goal
    effort: Effort
    workers: Workers

    def covers(self, queries: Chosen, targets: Chosen, allowed: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return the rows of `known`, with any better cover among each query's first `allowed` targets.

        UNSURE says that the query's words were too common to be followed everywhere.
        """
        found = self._look(queries, targets, allowed, known, self.effort.widest_stride)
        # Among close strains only a few words of each are rare, so it takes all words to meet them.
        is_settled = (found[:, UNSURE] == 0) | (self.goal.first_fit & (found[:, COVER] != UNCLUSTERED))
        return self._look(queries, targets, np.where(is_settled, 0, allowed), found, 1)

    def _look(
        self, queries: Chosen, targets: Chosen, allowed: np.ndarray, known: np.ndarray, widest_stride: int
    ) -> np.ndarray:
        goal, effort, found = self.goal, self.effort, known.copy()
        lengths, size = queries.lengths, int(targets.lengths.sum())
        is_open = (allowed > 0) & (known[:, IDENTICAL] < lengths)
        letters = np.where(is_open, effort.word_lengths(lengths, goal.identity, size), 0)
        expected = (lengths - letters + 1) * goal.identity**letters
        strides = np.clip(expected // effort.shared_words, 1, widest_stride).astype(np.int64)
        for word_length in np.flatnonzero(np.bincount(letters[letters > 0])).tolist():
            alike = np.flatnonzero(letters == word_length)
            budget = max(_BATCH_OF_TURN, lengths.sum() / _MOST_BATCHES)
            for start, stop in batches_by_cost(lengths[alike], budget):
                rows = alike[start:stop]
                found[rows, UNSURE] = 0
                asking = Asking(queries.part(rows), strides[rows], word_length)
                turn = _Turn(asking, allowed[rows], letters_needed(lengths[rows], goal.identity), found[rows])
                found[rows] = self._take_turn(turn, targets, max(_BATCH_ENTRIES, size // 16))
        return found

    def _take_turn(self, turn: _Turn, targets: Chosen, most_entries: int) -> np.ndarray:
        goal, effort, targets = self.goal, self.effort, targets.part(slice(turn.allowed.max()))
        batches = batches_by_cost(turn.asking.queries.lengths, _BATCH_SYMBOLS)
        for table in word_tables(targets, turn.asking, goal, most_entries, self.workers):
            found = self.workers.map(_cover, (table, targets, turn, goal, effort), batches, "aligning")
            turn = turn._replace(known=np.concatenate(list(found)))
        return turn.known


@kernel
def _cover(
    table: WordTable, targets: Chosen, turn: _Turn, goal: Goal, effort: Effort, batch: tuple[int, int]
) -> np.ndarray:
    table, targets, turn, goal = borrowed((table, targets, turn, goal))
    rows = turn.known[batch[0] : batch[1]].copy()
    for row in range(batch[0], batch[1]):
        best, sequence = rows[row - batch[0]], sequence_at(turn.asking.queries, row)
        for strand in range(goal.strands):
            if goal.first_fit and best[COVER] != UNCLUSTERED:
                break
            query = other_strand(sequence, goal.complement) if strand else sequence
            asked = (turn.asking.strides[row], turn.allowed[row])
            listed, is_unsure = candidates(table, targets, query, asked, goal, effort)
            best[UNSURE] |= is_unsure
            if (
                len(listed)
                and _improve(best, query, turn.needed[row], listed, targets, goal, effort)
                and strand
            ):
                best[START], best[STOP] = len(query) - best[STOP], len(query) - best[START]
    return rows


@kernel
def _improve(
    best: np.ndarray,
    query: np.ndarray,
    needed: int,
    listed: np.ndarray,
    targets: Chosen,
    goal: Goal,
    effort: Effort,
) -> bool:
    """Align with the listed targets, and say whether one was better than `best`, which then describes it."""
    gram, marks, failures, improved = 1, np.empty(0, np.bool_), 0, False
    while effort.variety**gram < effort.gram_rarity * len(query) and gram < LONGEST_WORD:
        gram += 1
    for candidate in listed:
        index, target = targets.indices[candidate[TARGET]], sequence_at(targets, candidate[TARGET])
        if index == best[COVER]:
            continue
        # Each change spoils only the grams that hold it, so most candidates fall to a count of grams.
        changes = len(query) - max(needed, best[IDENTICAL]) + 1 + int(effort.gap_slack * len(query))
        fewest = len(query) - gram + 1 - gram * changes
        if fewest > 0:
            marks = marks if len(marks) else _marks(query, gram)
            start, stop = window_of(len(query), candidate[DIAGONAL])
            if _marked_grams(marks, target[start:stop], gram) < fewest:
                continue
        path = align_pair(goal.matrix, goal.gaps, query, target, candidate[DIAGONAL])
        fits = path[1] >= needed and path[5] - path[4] >= goal.coverage * len(target) - 1e-7
        is_copy = path[1] == len(query) == len(target)
        if fits and (path[1] > best[IDENTICAL] or is_copy):
            best[COVER], best[IDENTICAL], best[START], best[STOP] = index, path[1], path[2], path[3]
            improved = True
            if goal.first_fit or is_copy:
                break
        else:
            failures += 1
            if failures >= effort.failures:
                break
    return improved


@kernel
def _marks(query: np.ndarray, gram: int) -> np.ndarray:
    """Mark the hash of each gram."""
    size = 4096
    while size < 32 * len(query):
        size *= 2
    marks, letters = np.zeros(size, np.bool_), np.uint64(0)
    for symbol in query:
        letters = letters << np.uint64(4) ^ symbol
        marks[_slot(letters, gram, size)] = True
    return marks


@inner
def _marked_grams(marks: np.ndarray, target: np.ndarray, gram: int) -> int:
    letters, count = np.uint64(0), 0
    for at in range(len(target)):
        letters = letters << np.uint64(4) ^ target[at]
        count += marks[_slot(letters, gram, len(marks))]
    return count


@inner
def _slot(letters: np.uint64, gram: int, size: int) -> np.uint64:
    last = letters & (np.uint64(1) << np.uint64(4 * gram)) - np.uint64(1)
    return last * GOLDEN >> np.uint64(32) & np.uint64(size - 1)
