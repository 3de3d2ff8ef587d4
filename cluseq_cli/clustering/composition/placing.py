"""The rule that places sequences in a model's trees."""

import numpy as np

from cluseq_cli.clustering.composition.fitting import Thresholds
from cluseq_cli.clustering.composition.kinds import is_dna, kind_of
from cluseq_cli.clustering.composition.pieces import Pieces
from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.core.workers import ONE_THREAD, Workers
from cluseq_cli.pst.model import Model
from cluseq_cli.pst.profiles import score_profiles

_BATCH_SYMBOLS = 500_000
_SYMBOLS_PER_TREE_GRAM = 3  # every batch fills every tree, so a large forest calls for larger batches
_ALSO_WITHIN = np.log(10)  # other trees are listed too, down to a tenth of the best one's likelihood

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # sequences, trees, scores per symbol


def whole_scores(model: Model, sequences: Sequences, workers: Workers, *, every_pair: bool) -> Clustering:
    """Score whole sequences, per symbol. Unless `every_pair` is wanted, keep the trees that they fit."""
    pieces = Pieces.of(sequences, model.preset, model.tokens)
    budget = max(_BATCH_SYMBOLS, _SYMBOLS_PER_TREE_GRAM * len(model.forest.grams))
    batches = batches_by_cost(sequences.lengths + model.forest.size, budget) if model.forest.size else []
    shared = (model, pieces, budget, every_pair)
    empty = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    columns = zip(empty, *workers.map(_score_batch, shared, batches, "placing"), strict=True)
    return Clustering(sequences.size, model.names, *map(np.concatenate, columns)).best_first()


def _score_batch(model: Model, pieces: Pieces, budget: int, every_pair: bool, batch: tuple[int, int]) -> Rows:
    first, stop = batch
    chosen = pieces.of_owners(np.arange(first, stop))
    lengths = pieces.lengths(chosen)
    parts = [_score_pieces(model, pieces, chosen[a:b]) for a, b in batches_by_cost(lengths, 2 * budget)]
    starts = np.searchsorted(pieces.owners[chosen], np.arange(first, stop))
    scores, known = (np.add.reduceat(np.concatenate(part), starts) for part in zip(*parts, strict=True))
    readable = known >= pieces.fewest_known
    # Unknown bases are gaps in the reading, but mostly unknown characters or events mean a new kind.
    if not is_dna(model.preset, model.tokens):
        readable &= 2 * known > np.add.reduceat(lengths, starts)
    rows, trees = np.nonzero(_fitting(model, scores, known) & readable[:, None] | every_pair)
    return first + rows, trees, scores[rows, trees] / np.maximum(known[rows], 1)


def _score_pieces(model: Model, pieces: Pieces, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    profiles = pieces.profiles(model.estimator, chosen)
    scores = score_profiles(model.forest, model.estimator, profiles, ONE_THREAD)
    scores -= kind_of(model).baselines(model.estimator, profiles)[:, None]
    return scores, profiles.lengths


def _fitting(model: Model, scores: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A sequence that fails its likeliest tree is placed nowhere, however lax another tree may be."""
    thresholds = Thresholds(model.thresholds, model.rule["slack"])
    admitted = thresholds.admit(scores, known[:, None], np.arange(model.forest.size))
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    return admitted & admitted[rows, best, None] & (scores >= scores[rows, best, None] - _ALSO_WITHIN)
