"""Put sequences in a model's families. The index names a few, and ever dearer tests confirm them."""

import numpy as np

from cluseq_cli.clustering.homology import parameters as tuned
from cluseq_cli.clustering.homology.comparer import Comparer
from cluseq_cli.clustering.homology.linkage import Groups, Linkage
from cluseq_cli.clustering.homology.masking import masked
from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.ragged import group, offsets_of, rank_in_run
from cluseq_cli.core.workers import Workers
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.model import Model
from cluseq_cli.pst.scoring import score_pairs


def place(model: Model, corpus: Corpus, workers: Workers) -> Clustering:
    comparer = Comparer(tuned.RESIDUES[model.preset], model.alphabet, workers)
    sequences = masked(corpus.sequences, comparer.residues.masking, workers)
    query, relative = _candidates(model, sequences, comparer)
    pairs = Members(query, model.owners[relative], model.forest.size)
    scores, segments = score_pairs(model.forest, model.estimator, sequences, pairs, workers)
    order = np.lexsort((pairs.tree, -scores, query))
    found = Clustering(len(corpus), model.names, query, pairs.tree, scores, segments).rows(order)
    return found.rows(_confirmed(model, sequences, found, relative[order], comparer))


def _confirmed(
    model: Model, sequences: Sequences, found: Clustering, relative: np.ndarray, comparer: Comparer
) -> np.ndarray:
    """One close member confirms the best family, if no other has a claim. Else the whole family must.

    So a two-domain protein is in both families, and does not draw the members of one into the other.
    """
    query, leading = found.record, rank_in_run(found.record) == 0
    needed = model.thresholds[found.cluster]
    evidence = found.score - np.log(sequences.lengths[query])
    fits = leading & (evidence > needed)
    rows = np.flatnonzero(leading & ~fits)
    aligned = (sequences, query[rows]), (model.representatives, relative[rows])
    fits[rows] = comparer.evidence(*aligned, tuned.ENOUGH_EVIDENCE) > needed[rows]

    spare_length = sequences.lengths[query] - model.representatives.lengths[relative]
    hinted = (evidence > tuned.SECOND_FAMILY_HINT) | (spare_length > tuned.SPARE_LENGTH)
    rows = np.flatnonzero(~fits & (hinted | (np.bincount(query, fits)[query] == 0)))
    fits[rows] = _would_merge(model, sequences.take(query[rows]), found.cluster[rows], comparer)
    rows = np.flatnonzero(leading & fits & (np.bincount(query, fits)[query] > 1))
    fits[rows] = _would_merge(model, sequences.take(query[rows]), found.cluster[rows], comparer)
    return fits


def _candidates(model: Model, sequences: Sequences, comparer: Comparer) -> tuple[np.ndarray, np.ndarray]:
    """Pair each sequence with its likeliest relative in a few families, or in one if that is plain enough."""
    if "index" not in model.derived:
        model.derived["index"] = comparer.index(model.representatives, comparer.residues.placing)
    groups = np.full(sequences.size, -1), model.owners
    hits = comparer.hits(model.derived["index"], sequences, np.arange(sequences.size), groups)
    strong = hits.score >= comparer.residues.near.least_score
    worthwhile = strong | ~strong[np.arange(len(strong)) - rank_in_run(hits.query)]
    return hits.query[worthwhile], hits.representative[worthwhile]


def _would_merge(model: Model, strays: Sequences, trees: np.ndarray, comparer: Comparer) -> np.ndarray:
    """Judge each stray against a family as the loop would: weak evidence from many members adds up."""
    known = model.representatives
    lengths = np.concatenate((known.lengths, strays.lengths))
    everything = Sequences(np.concatenate((known.symbols, strays.symbols)), offsets_of(lengths))
    own = model.forest.size + np.arange(strays.size)
    order, offsets = group(np.concatenate((model.owners, own)), model.forest.size + strays.size)
    groups = Groups(order, offsets, np.diff(offsets))
    demand = tuned.Demand(**model.rule)
    linkage = Linkage(everything, comparer, demand.closeness, tuned.FIRST_STAGES)
    return linkage.judge(groups, own, trees, demand.between(1, groups.sizes[trees])).merge
