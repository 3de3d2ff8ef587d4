"""Searching and aligning, set up for one kind of sequence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.engines.homology.index import Hits, Index, Search, find_hits
from cluseq_cli.engines.homology.parameters import Residues
from cluseq_cli.engines.homology.words import word_table
from cluseq_cli.measures.aligner import Scoring, align, prepare, scoring
from cluseq_cli.runtime.kernels import kernel
from cluseq_cli.runtime.workers import Workers

_BATCH_CELLS = 1.5e7
_COLUMN_OVERHEAD = 100  # cells
_MOST_CELLS = 2_000_000_000  # past this, only the start of the shorter sequence is aligned with the longer
_LEAST_PIECE = 200
_LONGEST_QUERY = 40_000  # a query's tables take some 50 bytes a symbol
_HIGHEST_SCORE = 30_000  # 16 bits hold it


@dataclass(frozen=True)
class Comparer:
    residues: Residues
    workers: Workers

    @cached_property
    def substitution(self) -> np.ndarray:
        matrix = np.array(self.residues.substitution)
        matrix[UNKNOWN] = matrix[:, UNKNOWN] = -1
        return matrix

    @cached_property
    def rules(self) -> Scoring:
        return scoring(self.substitution, self.residues.gaps, local=True)

    def index(self, representatives: Sequences, search: Search) -> Index:
        words = word_table(
            representatives, self.residues.wording, search.crowding, search.stride, self.workers
        )
        return Index(words, representatives, search, self.rules.matrix)

    def hits(
        self, index: Index, sequences: Sequences, queries: np.ndarray, groups: tuple[np.ndarray, np.ndarray]
    ) -> Hits:
        return find_hits(index, sequences, queries, groups, self.workers)

    def self_evidence(self, sequences: Sequences) -> np.ndarray:
        """Return about the evidence that each sequence has with a copy of itself."""
        points = np.maximum(self.substitution.diagonal(), 0)
        sums = [points[sequences.at(index)].sum() for index in range(sequences.size)]
        return self.residues.nats_per_point * np.maximum(sums, 1)

    def evidence(
        self, first: tuple[Sequences, np.ndarray], second: tuple[Sequences, np.ndarray], enough: float
    ) -> np.ndarray:
        """Align chosen sequences pair by pair, and return their evidence of kinship, up to `enough`."""
        rows, columns = first[0].lengths[first[1]], second[0].lengths[second[1]]
        cells = np.minimum((rows + _COLUMN_OVERHEAD) * columns, _MOST_CELLS)
        statistics = (self.residues.nats_per_point, self.residues.chance_factor, float(enough))
        shared = (self.rules, statistics, first[0], second[0], np.column_stack((first[1], second[1])))
        found = self.workers.map(_evidence, shared, batches_by_cost(cells, _BATCH_CELLS), "aligning")
        return np.concatenate([np.empty(0), *found])


@kernel
def _evidence(
    rules: Scoring,
    statistics: tuple[float, float, float],
    firsts: Sequences,
    seconds: Sequences,
    pairs: np.ndarray,
    batch: tuple[int, int],
) -> np.ndarray:
    """Whatever a sequence also scores when read backwards comes from repeats or bias, and is taken off."""
    nats_per_point, chance_factor, enough = statistics
    found = np.empty(batch[1] - batch[0])
    for row in range(len(found)):
        first, second = pairs[batch[0] + row, 0], pairs[batch[0] + row, 1]
        query = firsts.symbols[firsts.offsets[first] : firsts.offsets[first + 1]]
        target = seconds.symbols[seconds.offsets[second] : seconds.offsets[second + 1]]
        if len(query) < len(target):
            query, target = target, query
        if len(query) > _LONGEST_QUERY:
            query, target = target[: max(_MOST_CELLS // len(query), _LEAST_PIECE)], query
        by_chance = np.log(max(chance_factor * len(query) * len(target), 1.0))
        points = np.int64(min((enough + by_chance) / nats_per_point, _HIGHEST_SCORE))
        prepared = prepare(rules, query)
        score, taken = align(rules, prepared, target, np.int64(1), points)
        found[row] = nats_per_point * score - by_chance
        if found[row] > 0:
            backwards = align(rules, prepared, target[:taken], np.int64(-1), points)[0]
            found[row] -= max(nats_per_point * backwards - by_chance, 0.0)
    return found
