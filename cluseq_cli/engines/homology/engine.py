"""Trees gather near copies around seeds, and alignments merge the seeds into families."""

from dataclasses import dataclass, replace

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, without_gaps
from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import rank_in_run
from cluseq_cli.engines.engine import FlatEngine, Job
from cluseq_cli.engines.homology import parameters as tuned
from cluseq_cli.engines.homology.comparer import Comparer
from cluseq_cli.engines.homology.growth import seed_of_each
from cluseq_cli.engines.homology.index import Search
from cluseq_cli.engines.homology.linkage import Judging
from cluseq_cli.engines.homology.masking import masked
from cluseq_cli.engines.homology.merging import merge_seeds
from cluseq_cli.engines.homology.rule import Rule
from cluseq_cli.model.model import Model
from cluseq_cli.pst.counting import background_of, count_forest
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.tokenizing import dna


@dataclass(frozen=True)
class _Grown:
    """A corpus after the first run of the loop. Where both strands count, each is a sequence of its own."""

    blank: Model
    comparer: Comparer
    strands: int  # sequence i of the corpus is strands * i here, with its other strand next
    sequences: Sequences
    seed_of: np.ndarray


@dataclass(frozen=True)
class Homology(FlatEngine):
    tree: TreeParameters
    residues: tuned.Residues
    near: Search  # for near copies
    far: Search  # for any relative
    placing: Search  # for the families of a model

    def learn(self, job: Job) -> Model:
        corpus, settings, workers = job.corpus, job.settings, job.workers
        grown = self._grow(job)
        seeds, seed = np.unique(grown.seed_of, return_inverse=True)
        rule = tuned.STRICTNESS[settings.granularity]
        family = merge_seeds(grown.sequences.take(seeds), np.bincount(seed), rule, grown.comparer, self.far)
        demand = rule.demand_among(np.bincount(family[seed]))
        if grown.strands == 2:
            family = _united(len(seeds), *family[seed].reshape(-1, 2).T)[family]

        def model_of(kept: np.ndarray) -> Model:
            members = Members.from_labels(without_gaps(np.where(kept[family], family, UNCLUSTERED)))
            members = members._replace(sequence=seeds[members.sequence])
            return self._model(grown, members, members, demand)

        family_of = family[seed[:: grown.strands]]
        kept = np.bincount(family_of, minlength=len(seeds)) >= self.smallest_cluster
        model = model_of(kept)
        # A stray that would be placed in a family goes there with its copies, and founds no cluster with
        # them.
        copied = np.flatnonzero(~kept[family_of] & (corpus.weights >= self.smallest_cluster))
        if not len(copied):
            return model
        homeless = copied[model.rule.place(model, corpus.take(copied), workers).labels() == UNCLUSTERED]
        kept[family_of[homeless]] = True
        return model_of(kept) if len(homeless) else model

    def train(self, job: Job, members: Members) -> Model:
        grown = self._grow(job)
        sizes = np.bincount(members.tree)
        members = members.on_strands(grown.strands)
        _, unlike = np.unique(
            grown.seed_of[members.sequence] * members.tree_count + members.tree, return_index=True
        )
        representatives = Members(members.sequence[unlike], members.tree[unlike], members.tree_count)
        return self._model(grown, members, representatives, tuned.STRICTNESS["normal"].demand_among(sizes))

    def _grow(self, job: Job) -> _Grown:
        corpus, residues, workers = job.corpus, self.residues, job.workers
        comparer = Comparer(residues, workers)
        strands = job.tokenizer.strands
        sequences = dna.on_strands(masked(corpus.sequences, residues.masking, workers), strands)
        background = background_of(sequences, len(corpus.alphabet))
        seed_of = seed_of_each(
            sequences, self.tree.estimator(corpus.alphabet, background), comparer, self.near
        )
        parameters = self.tree.changed(job.settings.tree, corpus.alphabet)
        blank = job.blank_model(self._rule(tuned.STRICTNESS["normal"].demand), background, parameters)
        return _Grown(blank, comparer, strands, sequences, seed_of)

    def _model(
        self, grown: _Grown, members: Members, representatives: Members, demand: tuned.Demand
    ) -> Model:
        forest = count_forest(grown.blank.estimator, grown.sequences, members, grown.comparer.workers)
        model = replace(grown.blank, rule=self._rule(demand)).with_trees(forest, demand.between(1, 1))
        order = np.argsort(representatives.tree, kind="stable")
        chosen = np.sort(order[rank_in_run(representatives.tree[order]) < tuned.MOST_REPRESENTATIVES])
        sequences = grown.sequences.take(representatives.sequence[chosen])
        return model.with_representatives(sequences, representatives.tree[chosen])

    def _rule(self, demand: tuned.Demand) -> Rule:
        judging = Judging(tuned.FIRST_STAGES)
        return Rule(
            self.residues, self.placing, self.near.least_score, demand, judging, 2.0, tuned.SPARE_LENGTH
        )


def _united(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give one number to all the families that the pairs connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first)), (first, second)), (count, count))
    return connected_components(links, directed=False)[1]
