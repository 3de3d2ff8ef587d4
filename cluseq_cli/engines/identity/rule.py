"""A sequence joins the representative of the highest identity, if that reaches the threshold."""

from dataclasses import dataclass

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, Clustering
from cluseq_cli.core.corpus import Corpus
from cluseq_cli.model import rule
from cluseq_cli.model.model import Model
from cluseq_cli.runtime.lanes import LANES
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.identity.parameters import Criterion, Sensitivity
from cluseq_cli.seqsearch.identity.search import IdentitySearch, no_matches
from cluseq_cli.seqsearch.identity.verification import IDENTICAL, MATCH, START, STOP
from cluseq_cli.seqsearch.pairwise import align_pairs, byte_matrix
from cluseq_cli.seqsearch.selection import ONE_STRAND, Selection
from cluseq_cli.seqsearch.smith_waterman import Scoring, scoring
from cluseq_cli.tokenizing.dna import COMPLEMENT


@dataclass(frozen=True)
class Rule(rule.Rule):
    engine = "identity"
    admission = "A member's score is the share of its letters that are identical to its representative's."
    score_column = "identity"
    needs_trees = False

    identity: float
    coverage: float
    substitution: tuple[tuple[int, ...], ...]
    gaps: tuple[int, int]
    reduced_alphabet: tuple[int, ...]  # the class of each symbol, up to 15
    sensitivity: Sensitivity
    covers_gaps: bool = False  # the representative's letters opposite a gap count as covered

    def suits(self, model: Model) -> bool:
        sensitivity, symbols = self.sensitivity, len(model.alphabet)
        shares = (
            self.coverage,
            sensitivity.chance_flanks,
            sensitivity.flank_slack,
            sensitivity.fewest_shared,
        )
        counts = (
            sensitivity.shared_kmers,
            sensitivity.widest_stride,
            sensitivity.entries,
            sensitivity.shortlist,
            sensitivity.thrift,
            sensitivity.second_stride,
        )
        return (
            np.array_equal(model.owners, np.arange(len(model.names)))
            and 0 < self.identity <= 1
            and len(self.substitution) == len(self.reduced_alphabet) == symbols < LANES
            and all(len(row) == symbols and max(map(abs, row)) <= 100 for row in self.substitution)
            and 0 < self.gaps[1] <= self.gaps[0] <= 100
            and all(0 <= each < 16 for each in self.reduced_alphabet)
            and all(
                0 <= share <= 1 for share in (*shares, sensitivity.changes_per_kmer, sensitivity.gap_slack)
            )
            and all(0 < count < 1 << 16 for count in (*counts, sensitivity.entries_of_common_kmers))
            and 0 <= sensitivity.chance_entries <= 100
            and sensitivity.effective_letters >= 2 < sensitivity.long_length
            and min(sensitivity.chance_hits) >= 1e-3
        )

    def search(
        self, strands: int, workers: Workers, *, first_fit: bool = False, is_exact: bool = True
    ) -> IdentitySearch:
        matrix, reduced_alphabet = byte_matrix(self._scoring()), np.array(self.reduced_alphabet, np.uint8)
        criterion = Criterion(
            self.identity,
            self.coverage,
            self.covers_gaps,
            reduced_alphabet,
            COMPLEMENT if strands == 2 else ONE_STRAND,
            matrix,
            self.gaps,
            first_fit,
            is_exact,
        )
        return IdentitySearch(criterion, self.sensitivity, workers)

    def place(self, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
        count, clusters = len(corpus), len(model.names)
        queries, targets = Selection.of(corpus.sequences), Selection.of(model.representatives)
        search = self.search(model.tokenizer.strands, workers)
        matches = search.thorough(queries, targets, np.full(count, clusters), no_matches(count))
        return members_of(matches, corpus, model.names)

    def score_all(self, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
        sequence, cluster = np.indices((len(corpus), len(model.names))).reshape(2, -1)
        pairs = (corpus.sequences, sequence), (model.representatives, cluster)
        found = align_pairs(self._scoring(), *pairs, workers, strands=model.tokenizer.strands)
        identities = found.identical / np.maximum(corpus.sequences.lengths[sequence], 1)
        return Clustering(
            len(corpus), model.names, sequence, cluster, identities, found.first_span
        ).best_first()

    def describe(self, model: Model) -> list[list[str]]:
        """Nothing but its representative marks a cluster."""
        return [[] for _ in model.names]

    @property
    def redundancy(self) -> tuple[float | None, float]:
        return self.identity, self.coverage

    def thresholds(self, model: Model) -> np.ndarray:
        return np.full(len(model.names), self.identity)

    def _scoring(self) -> Scoring:
        return scoring(np.array(self.substitution), self.gaps, local=True)


def members_of(matches: np.ndarray, corpus: Corpus, names: tuple[str, ...]) -> Clustering:
    """Each MATCH is the number of a cluster."""
    members = np.flatnonzero(matches[:, MATCH] != UNCLUSTERED)
    identities = matches[members, IDENTICAL] / corpus.sequences.lengths[members]
    clusters, segments = matches[members, MATCH].astype(np.int64), matches[members, START : STOP + 1]
    return Clustering(len(corpus), names, members, clusters, identities, segments)
