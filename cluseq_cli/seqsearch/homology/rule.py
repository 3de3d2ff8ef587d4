"""Put sequences in a model's families. The prefilter names a few, and ever dearer tests confirm them."""

import re
from dataclasses import dataclass

import numpy as np

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.ragged import rank_in_run
from cluseq_cli.model import rule
from cluseq_cli.model.model import Model
from cluseq_cli.runtime.lanes import LANES
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.homology.linkage import Clusters, SampledLinkage, SequentialTest
from cluseq_cli.seqsearch.homology.motifs import motifs_of_model
from cluseq_cli.seqsearch.homology.parameters import SPARE_LENGTH, Threshold
from cluseq_cli.seqsearch.masking import masked
from cluseq_cli.seqsearch.prefilter import Prefilter
from cluseq_cli.seqsearch.searcher import ScoringSystem, Searcher
from cluseq_cli.seqsearch.tags import Tags


@dataclass(frozen=True)
class Rule(rule.Rule):
    engine = "homology"
    admission = "A member's score less ln(length) passes the threshold, or else its alignments do."

    system: ScoringSystem
    tags: Tags
    prefilter: Prefilter
    strong_hit: int  # after a hit with this score in the prefilter, weaker ones are dropped
    threshold: Threshold
    test: SequentialTest
    # A second family is tested if its tree's score, or the room for another domain, exceeds these.
    second_family_hint: float = 2.0
    spare_length: int = SPARE_LENGTH
    longest_peptide: int = 30

    def suits(self, model: Model) -> bool:
        system, prefilter, size = self.system, self.prefilter, len(model.alphabet)
        seed, scores = system.spaced_seed, [score for row in system.substitution for score in row]
        counts = *system.masking, *system.gaps, *self.test.stages, *prefilter[:3], prefilter.shortlist
        counts += (
            prefilter.hits,
            prefilter.reach,
            prefilter.votes_per_point,
            min(prefilter.letters_per_stride, 1),
        )
        return (
            size < LANES
            and {len(system.substitution), len(seed.reduced_alphabet), *map(len, system.substitution)}
            == {size}
            and all(abs(score) < 100 for score in scores)
            and all(0 <= number < 16 for number in seed.reduced_alphabet)
            and bool(re.fullmatch("F[F0]{0,14}", seed.pattern))
            and seed.effective_letters > 1 < seed.fewest_kmers < 1 << 24
            and all(0 < count <= 10_000 for count in counts)
            and 0 < prefilter.entries_per_kmer <= 1 << 20
            and len(self.test.stages) > 0
            and system.lambda_ > 0
            and 0 <= self.threshold.core_quantile < 1
            and 0 < self.tags.length <= self.tags.reach <= 1000
        )

    def score_all(self, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
        return model.score_every_pair(self.masked(corpus, workers), workers)

    def describe(self, model: Model) -> list[list[str]]:
        return motifs_of_model(model)

    def place(self, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
        searcher = Searcher(self.system, workers)
        sequences = self.masked(corpus, workers)
        query, relative = self.candidates(model, sequences, searcher)
        found = model.score_pairs(sequences, query, model.owners[relative], workers)
        order = np.lexsort((found.cluster, -found.score, query))
        found = found.rows(order)
        found = found.rows(self._confirmed(model, sequences, found, relative[order], searcher))
        query, relative = self.copies(model, sequences)
        new = ~np.isin(query, found.record)
        return found.with_rows(model.score_pairs(sequences, query[new], model.owners[relative[new]], workers))

    def _confirmed(
        self, model: Model, sequences: Sequences, found: Clustering, relative: np.ndarray, searcher: Searcher
    ) -> np.ndarray:
        """One close member confirms the best family, if no other has a claim. Else the whole family must.

        So a two-domain protein is in both families, and does not draw the members of one into the other.
        """
        query, leading = found.record, rank_in_run(found.record) == 0
        needed = model.thresholds[found.cluster]
        score = found.score - np.log(sequences.lengths[query])
        fits = leading & (score > needed)
        rows = np.flatnonzero(leading & ~fits)
        aligned = (sequences, query[rows]), (model.representatives, relative[rows])
        fits[rows] = searcher.minus_log_e(*aligned, self.test.ample) > needed[rows]

        spare_length = sequences.lengths[query] - model.representatives.lengths[relative]
        hinted = (score > self.second_family_hint) | (spare_length > self.spare_length)
        rows = np.flatnonzero(~fits & (hinted | (np.bincount(query, fits)[query] == 0)))
        fits[rows] = self._would_merge(model, sequences.take(query[rows]), found.cluster[rows], searcher)
        rows = np.flatnonzero(leading & fits & (np.bincount(query, fits)[query] > 1))
        fits[rows] = self._would_merge(model, sequences.take(query[rows]), found.cluster[rows], searcher)
        return fits

    def candidates(
        self, model: Model, sequences: Sequences, searcher: Searcher
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pair each sequence with its likeliest relative in a few families, or in one plain one."""
        if "database" not in model.derived:
            model.derived["database"] = searcher.database(model.representatives, self.prefilter)
        groups = np.full(sequences.size, -1), model.owners
        hits = searcher.hits(model.derived["database"], sequences, np.arange(sequences.size), groups)
        strong = hits.score >= self.strong_hit
        worthwhile = strong | ~strong[np.arange(len(strong)) - rank_in_run(hits.query)]
        return hits.query[worthwhile], hits.target[worthwhile]

    def _would_merge(
        self, model: Model, queries: Sequences, trees: np.ndarray, searcher: Searcher
    ) -> np.ndarray:
        """Test each query against a family as merging would, so that weak alignments add up."""
        everything = model.representatives.followed_by(queries)
        own = model.forest.size + np.arange(queries.size)
        clusters = Clusters.of(np.concatenate((model.owners, own)), model.forest.size + queries.size)
        cores = clusters.core_lengths(everything.lengths, self.threshold.core_quantile)
        needed = self.threshold.between(
            (clusters.sizes[own], clusters.sizes[trees]), np.sqrt(cores[own] * cores[trees])
        )
        return SampledLinkage(everything, searcher, self.test).judge(clusters, own, trees, needed).merge

    def masked(self, corpus: Corpus, workers: Workers) -> Sequences:
        bare = self.tags.hidden_in(corpus.sequences, len(corpus.alphabet))
        return masked(bare, self.system.masking, workers)

    def copies(self, model: Model, sequences: Sequences) -> tuple[np.ndarray, np.ndarray]:
        """Pair the sequences that are too short for k-mers with the representatives that they equal."""

        def short(some: Sequences) -> list[tuple[bytes, int]]:
            rows = np.flatnonzero(some.lengths <= self.longest_peptide).tolist()
            return [(some.at(row).tobytes(), row) for row in rows if some.at(row).any()]

        known = dict(short(model.representatives))
        pairs = [(row, known[spelt]) for spelt, row in short(sequences) if spelt in known] if known else []
        query, relative = np.array(pairs, np.int64).reshape(-1, 2).T
        return query, relative
