"""The search for homologues under one scoring system: the prefilter's hits, and alignments with E-values."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.runtime.kernels import kernel
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.evalues import MOST_CELLS, Statistics, minus_log_e_values
from cluseq_cli.seqsearch.kmers import SpacedSeed
from cluseq_cli.seqsearch.masking import Masking
from cluseq_cli.seqsearch.pairwise import align_pairs
from cluseq_cli.seqsearch.prefilter import Database, Hits, Prefilter, find_hits, index_targets
from cluseq_cli.seqsearch.selection import Selection
from cluseq_cli.seqsearch.smith_waterman import Scoring, scoring, target_spans

_BATCH_CELLS = 2e6, 4e8
_COLUMN_OVERHEAD = 100  # cells


@dataclass(frozen=True)
class ScoringSystem:
    """How two sequences of one kind are compared."""

    masking: Masking
    substitution: tuple[tuple[int, ...], ...]  # for each two symbols
    gaps: tuple[int, int]  # the costs of a gap's first letter, and of each further one
    lambda_: float  # these two are Karlin and Altschul's, for gapped alignments
    k: float
    ungapped_lambda: float  # 0 turns composition-based statistics off
    spaced_seed: SpacedSeed
    bias_curve: float = 0.0  # with gaps, a biased composition lowers lambda faster: by this times its square
    reverse_null: bool = True  # what a pair also scores backwards comes from repeats, and is taken off
    banded_length: int = 4000  # two this long are aligned in a band, as their whole table would cost more


@dataclass(frozen=True)
class Searcher:
    system: ScoringSystem
    workers: Workers

    def changed(self, **fields: Any) -> "Searcher":
        return Searcher(replace(self.system, **fields), self.workers)

    @cached_property
    def substitution(self) -> np.ndarray:
        matrix = np.array(self.system.substitution)
        matrix[UNKNOWN] = matrix[:, UNKNOWN] = -1
        return matrix

    @cached_property
    def scoring(self) -> Scoring:
        return scoring(self.substitution, self.system.gaps, local=True)

    def database(self, targets: Sequences | Selection, prefilter: Prefilter) -> Database:
        targets = targets if isinstance(targets, Selection) else Selection.of(targets)
        index = index_targets(targets, self.system.spaced_seed, prefilter, self.workers)
        return Database(index, targets, prefilter, self.scoring.matrix)

    def hits(
        self,
        database: Database,
        sequences: Sequences,
        queries: np.ndarray,
        groups: tuple[np.ndarray, np.ndarray],
    ) -> Hits:
        return find_hits(database, sequences, queries, groups, self.workers)

    def self_scores(self, sequences: Sequences) -> np.ndarray:
        """Return the raw score of each sequence with itself."""
        return _sums(sequences, np.maximum(self.substitution.diagonal(), 0).astype(np.int64))

    def self_bit_scores(self, sequences: Sequences) -> np.ndarray:
        return (self.system.lambda_ * self.self_scores(sequences) - math.log(self.system.k)) / math.log(2)

    def bit_scores(
        self, first: tuple[Sequences, np.ndarray], second: tuple[Sequences, np.ndarray]
    ) -> np.ndarray:
        """Align known relatives, among which repeats and bias are as good a sign of closeness as anything."""
        found = self.changed(reverse_null=False, ungapped_lambda=0.0).minus_log_e(first, second, np.inf)
        space = np.maximum(first[0].lengths[first[1]] * second[0].lengths[second[1]], 1 / self.system.k)
        return (found + np.log(space)) / math.log(2)

    def known_letters(self, sequences: Sequences) -> np.ndarray:
        return _sums(sequences, (np.arange(len(self.substitution)) != UNKNOWN).astype(np.int64))

    def minus_log_e(
        self,
        first: tuple[Sequences, np.ndarray],
        second: tuple[Sequences, np.ndarray],
        enough: np.ndarray | float,
    ) -> np.ndarray:
        """Align chosen sequences pair by pair, and return -ln(E-value). An alignment stops past `enough`."""
        rows, columns = first[0].lengths_of(first[1]), second[0].lengths_of(second[1])
        cells = np.minimum((rows + _COLUMN_OVERHEAD) * columns, MOST_CELLS)
        scores, long = np.full(len(rows), -1), np.minimum(rows, columns) >= self.system.banded_length
        if long.any():
            sides = (first[0], first[1][long]), (second[0], second[1][long])
            scores[long], cells[long] = align_pairs(self.scoring, *sides, self.workers).score, columns[long]
        pairs, limits = np.column_stack((first[1], second[1], scores)), np.full(len(rows), enough, float)
        shared = self.scoring, self._statistics, first[0], second[0], pairs, limits
        found = self.workers.map(
            minus_log_e_values, shared, self.workers.batches(cells, *_BATCH_CELLS), "aligning"
        )
        return np.concatenate([np.empty(0), *found])

    def spans(self, sequences: Sequences, queries: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Count the letters of each target, the shorter of its pair, in the best alignment."""
        spans, long = (
            np.empty(len(queries), np.int64),
            sequences.lengths_of(targets) >= self.system.banded_length,
        )
        if long.any():
            banded = align_pairs(
                self.scoring, (sequences, targets[long]), (sequences, queries[long]), self.workers
            )
            spans[long] = np.diff(banded.first_span)[:, 0]
        parts = np.array_split(np.column_stack((queries, targets))[~long], self.workers.threads)
        found = self.workers.map_nearby(
            target_spans, (self.scoring,), [sequences.take(it.ravel()) for it in parts]
        )
        spans[~long] = np.concatenate(list(found))
        return spans

    @cached_property
    def _statistics(self) -> Statistics:
        system, log_odds = self.system, self.system.ungapped_lambda * self.substitution[1:, 1:]
        odds = np.vstack((np.exp(log_odds), log_odds * np.exp(log_odds))).T.copy()
        return Statistics(system.lambda_, system.k, system.bias_curve, system.reverse_null, odds)


@kernel
def _sums(sequences: Sequences, values: np.ndarray) -> np.ndarray:
    symbols, offsets = sequences
    sums = np.empty(len(offsets) - 1, np.int64)
    for index in range(len(sums)):
        total = 0
        for symbol in symbols[offsets[index] : offsets[index + 1]]:
            total += values[symbol]
        sums[index] = total
    return sums
