"""Trees gather near copies around seeds, and alignments merge the seeds into families."""

from dataclasses import dataclass

import numpy as np

from cluseq_cli.clustering.homology import parameters as tuned
from cluseq_cli.clustering.homology.comparer import Comparer
from cluseq_cli.clustering.homology.growth import seed_of_each
from cluseq_cli.clustering.homology.masking import masked
from cluseq_cli.clustering.homology.merging import merge_seeds
from cluseq_cli.clustering.homology.motifs import describe
from cluseq_cli.clustering.homology.placement import place
from cluseq_cli.core.clustering import UNCLUSTERED, Clustering, without_gaps
from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.ragged import rank_in_run
from cluseq_cli.core.settings import Settings
from cluseq_cli.core.workers import Workers
from cluseq_cli.pst.counting import background_of, count_forest
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.model import Model
from cluseq_cli.pst.scoring import score_every_pair
from cluseq_cli.tokenizing import dna, proteins

__all__ = ["SMALLEST_CLUSTER", "accepts", "describe", "learn", "place", "score_all", "train"]
SMALLEST_CLUSTER = 2
_ALPHABETS = {"protein": proteins.ALPHABET, "dna": dna.ALPHABET}


@dataclass(frozen=True)
class _Grown:
    """A corpus after the first run of the loop. Where both strands count, each is a sequence of its own."""

    blank: Model
    comparer: Comparer
    strands: int  # sequence i of the corpus is strands * i here, with its other strand next
    sequences: Sequences
    seed_of: np.ndarray


def learn(corpus: Corpus, settings: Settings, workers: Workers) -> Model:
    grown = _grow(corpus, settings, workers)
    seeds, seed = np.unique(grown.seed_of, return_inverse=True)
    rule = tuned.STRICTNESS[settings.granularity]
    family = merge_seeds(grown.sequences.take(seeds), np.bincount(seed), rule, grown.comparer)
    demand = rule.demand_among(np.bincount(family[seed]))
    if grown.strands == 2:
        family = _united(len(seeds), *family[seed].reshape(-1, 2).T)[family]

    def model_of(kept: np.ndarray) -> Model:
        members = Members.from_labels(without_gaps(np.where(kept[family], family, UNCLUSTERED)))
        members = members._replace(sequence=seeds[members.sequence])
        return _model(grown, members, members, demand)

    family_of = family[seed[:: grown.strands]]
    kept = np.bincount(family_of, minlength=len(seeds)) >= SMALLEST_CLUSTER
    model = model_of(kept)
    # A stray that would be placed in a family goes there with its copies, and founds no cluster with them.
    copied = np.flatnonzero(~kept[family_of] & (corpus.weights >= SMALLEST_CLUSTER))
    if not len(copied):
        return model
    homeless = copied[place(model, corpus.take(copied), workers).labels() == UNCLUSTERED]
    kept[family_of[homeless]] = True
    return model_of(kept) if len(homeless) else model


def train(corpus: Corpus, members: Members, settings: Settings, workers: Workers) -> Model:
    grown = _grow(corpus, settings, workers)
    sizes = np.bincount(members.tree)
    members = members.on_strands(grown.strands)
    _, unlike = np.unique(
        grown.seed_of[members.sequence] * members.tree_count + members.tree, return_index=True
    )
    representatives = Members(members.sequence[unlike], members.tree[unlike], members.tree_count)
    return _model(grown, members, representatives, tuned.STRICTNESS["normal"].demand_among(sizes))


def score_all(model: Model, corpus: Corpus, workers: Workers) -> Clustering:
    return score_every_pair(
        model, masked(corpus.sequences, tuned.RESIDUES[model.preset].masking, workers), workers
    )


def accepts(model: Model) -> bool:
    return model.alphabet == _ALPHABETS.get(model.preset) and model.rule.keys() == set(tuned.Demand._fields)


def _grow(corpus: Corpus, settings: Settings, workers: Workers) -> _Grown:
    residues = tuned.RESIDUES[settings.preset]
    comparer = Comparer(residues, corpus.alphabet, workers)
    strands = dna.strand_count(settings.preset, settings.tokens)
    sequences = dna.on_strands(masked(corpus.sequences, residues.masking, workers), strands)
    background = background_of(sequences, len(corpus.alphabet))
    seed_of = seed_of_each(sequences, residues.tree.estimator(corpus.alphabet, background), comparer)
    parameters = residues.tree.changed(settings.tree, corpus.alphabet)
    blank = Model.blank("homology", corpus, settings, background, parameters)
    return _Grown(blank, comparer, strands, sequences, seed_of)


def _united(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give one number to all the families that the pairs connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first)), (first, second)), (count, count))
    return connected_components(links, directed=False)[1]


def _model(grown: _Grown, members: Members, representatives: Members, demand: tuned.Demand) -> Model:
    forest = count_forest(grown.blank.estimator, grown.sequences, members, grown.comparer.workers)
    model = grown.blank.with_trees(forest, demand.between(1, 1), **demand._asdict())
    order = np.argsort(representatives.tree, kind="stable")
    chosen = np.sort(order[rank_in_run(representatives.tree[order]) < tuned.MOST_REPRESENTATIVES])
    sequences = grown.sequences.take(representatives.sequence[chosen])
    return model.with_representatives(sequences, representatives.tree[chosen])
