"""Two sequences match if a significant alignment has a share of the shorter one's letters identical."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.identity.parameters import letters_needed
from cluseq_cli.seqsearch.masking import masked
from cluseq_cli.seqsearch.matching.parameters import MatchSearch, Sweep
from cluseq_cli.seqsearch.matching.traceback import Banding, Wanted, trace_pairs
from cluseq_cli.seqsearch.pairwise import byte_matrix
from cluseq_cli.seqsearch.prefilter import Database, Hits, find_hits, index_targets
from cluseq_cli.seqsearch.searcher import Searcher
from cluseq_cli.seqsearch.selection import Selection

SIGNIFICANT = -math.log(0.001)
_BATCH_SYMBOLS = 300_000
# A cap on the buckets keeps a huge family from costing its square. The room is for each hit of chance.
_BUCKET_ROOM, _LEAST_BUCKET = 4, 128
_BEYOND_CHANCE = -math.log(0.01)
_MOST_ASKED_OF_A_HIT = 40  # on top of the prefilter's own; its ungapped alignment is short


class Alignments(NamedTuple):
    """A row for each pair. Shares are of the shorter sequence."""

    matches: np.ndarray
    identity: np.ndarray
    coverage: np.ndarray
    minus_log_e: np.ndarray


@dataclass(frozen=True)
class Matcher:
    search: MatchSearch
    identity: float
    letters: float  # of the database that E-values are for
    workers: Workers

    @cached_property
    def searcher(self) -> Searcher:
        return Searcher(self.search.system, self.workers).changed(reverse_null=False)

    @property
    def sweeps(self) -> list[Sweep]:
        return [sweep for sweep in self.search.sweeps if self.identity < sweep.below]

    def candidates(
        self,
        sweep: Sweep,
        queries: Sequences,
        targets: Sequences,
        groups: tuple[np.ndarray, np.ndarray],
        *,
        one_each: bool = False,
    ) -> Hits:
        """Give each query its likeliest targets in other groups; with `one_each`, one for each group."""
        if not queries.size or min(queries.lengths.min(), targets.lengths.min()) > sweep.longest:
            return Hits(*np.empty((3, 0), np.int64))
        if sweep.masks:
            masking = self.search.system.masking
            queries, targets = masked(queries, masking, self.workers), masked(targets, masking, self.workers)
        most_in_bucket = max(_BUCKET_ROOM * sweep.prefilter.chance_hits, _LEAST_BUCKET)
        everyone = Selection.of(targets)
        index = index_targets(everyone, sweep.seed, sweep.prefilter, self.workers, most_in_bucket)
        database = Database(index, everyone, sweep.prefilter, self.searcher.scoring.matrix)
        subgroups = groups[1] if one_each else np.arange(targets.size)
        hits = find_hits(database, queries, np.arange(queries.size), groups, self.workers, subgroups)
        shorter = np.minimum(queries.lengths[hits.query], targets.lengths[hits.target])
        asked = np.minimum(self.search.hit_per_identical * self.identity * shorter, _MOST_ASKED_OF_A_HIT)
        is_likely = (hits.score >= sweep.prefilter.least_score + asked) & (shorter <= sweep.longest)
        return Hits(*(column[is_likely] for column in hits))

    def aligned(
        self, first: tuple[Sequences, np.ndarray], second: tuple[Sequences, np.ndarray], *, exact: bool
    ) -> Alignments:
        """Unless `exact`, an alignment ends once it shows a match, and only `matches` is of use."""
        system, scoring = self.search.system, self.searcher.scoring
        lengths = first[0].lengths[first[1]], second[0].lengths[second[1]]
        shorter, longer = np.minimum(*lengths).clip(min=1), np.maximum(*lengths).clip(min=1)
        needed, tests = letters_needed(shorter, self.identity), np.maximum(self.letters / longer, 1)

        def log_space(score: np.ndarray) -> np.ndarray:
            return np.log(system.k * tests * self._area(shorter, longer, score))

        ample = (SIGNIFICANT + np.log(system.k * tests * shorter * longer)) / system.lambda_
        least = (SIGNIFICANT + log_space(ample)) / system.lambda_
        least = np.maximum(least, self.search.score_per_identical * needed).astype(np.int64)
        wanted = Wanted(first[1], second[1], least, shorter if exact else needed)
        shared = scoring, byte_matrix(scoring), Banding(system.banded_length), first[0], second[0], wanted
        batches = self.workers.map(trace_pairs, shared, batches_by_cost(longer, _BATCH_SYMBOLS), "aligning")
        score, identical, span = np.concatenate([np.empty((0, 3), np.int64), *batches]).T

        rows = np.flatnonzero((identical >= needed) & (identical < self.search.beyond_bias * shorter))
        enough = np.inf if exact else SIGNIFICANT + np.log(tests[rows]) + 1
        adjusted = self._beyond_composition(
            (first[0], first[1][rows]), second[0].take(second[1][rows]), enough
        )
        score = score.astype(float)
        score[rows] = (adjusted + np.log(np.maximum(system.k * shorter * longer, 1))[rows]) / system.lambda_
        minus_log_e = system.lambda_ * score - log_space(score)
        matches = (identical >= needed) & (minus_log_e >= SIGNIFICANT)
        return Alignments(matches, identical / shorter, span / shorter, minus_log_e)

    def _beyond_composition(
        self, first: tuple[Sequences, np.ndarray], second: Sequences, enough: np.ndarray | float
    ) -> np.ndarray:
        """Return each pair's -ln(E-value), less what it also reaches backwards, where chance would not.

        Under a strong bias, chance scores grow with the length, and no lower lambda makes up for that.
        """
        pairs = np.arange(second.size)
        backwards = Sequences(second.symbols[::-1].copy(), second.offsets[-1] - second.offsets[::-1])
        null = self.searcher.minus_log_e(first, (backwards, pairs[::-1].copy()), np.inf)
        null[null < _BEYOND_CHANCE] = 0
        return self.searcher.minus_log_e(first, (second, pairs), enough + null) - null

    def _area(self, shorter: np.ndarray, longer: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Count the cells where a chance alignment has room to reach `score`, as BLAST does (Park, 2012)."""
        mean, variance = (np.maximum(slope * score + base, 1) for slope, base in self.search.chance_length)
        room = (np.array([shorter, longer]) - mean) / np.sqrt(variance)
        sides = room * ndtr(room) + np.exp(-(room**2) / 2) / math.sqrt(2 * math.pi)
        return np.clip(variance * (sides.prod(axis=0) + ndtr(room).prod(axis=0)), 1, shorter * longer)
