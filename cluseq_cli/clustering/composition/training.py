"""Trees for groups of sequences that are already known."""

from dataclasses import replace

import numpy as np

from cluseq_cli.clustering.composition.fitting import Thresholds, fit_smoothing
from cluseq_cli.clustering.composition.kinds import first_parameters, kind_of
from cluseq_cli.clustering.composition.pieces import SAMPLE_PIECES, SAMPLE_SYMBOLS, Pieces
from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.ragged import batches_by_cost, group
from cluseq_cli.core.settings import Settings, TreeOptions
from cluseq_cli.core.workers import Workers
from cluseq_cli.pst.counting import background_of
from cluseq_cli.pst.forest import Forest, Members
from cluseq_cli.pst.model import Model
from cluseq_cli.pst.nodes import summed
from cluseq_cli.pst.parameters import Estimator
from cluseq_cli.pst.profiles import Profiles, score_left_out
from cluseq_cli.pst.pruning import prune_forest

_BATCH_SYMBOLS = 1_000_000
_MOST_SYMBOLS = 500_000_000  # in a tree, so that both strands' counts fit 32 bits
_MOST_SHARES = 50  # more classes than this enlarge the sample, so that each keeps enough for its threshold


def train(corpus: Corpus, members: Members, settings: Settings, workers: Workers) -> Model:
    """Count every class in full, and fit the smoothing and the thresholds to a sample of each."""
    model = blank_model(corpus, settings)
    pieces = Pieces.of(corpus.sequences, settings.preset, settings.tokens)
    order, offsets = group(members.tree, members.tree_count)
    classes = [pieces.of_owners(owners) for owners in np.split(members.sequence[order], offsets[1:-1])]
    classes = [pieces.sample(chosen, len(chosen), _MOST_SYMBOLS) for chosen in classes]
    forest = Forest.of(list(workers.map(count_pieces, (model.estimator, pieces), classes, "counting")))

    shares = min(len(classes), _MOST_SHARES)
    samples = [pieces.first(chosen, SAMPLE_PIECES // shares, SAMPLE_SYMBOLS // shares) for chosen in classes]
    profiles = pieces.profiles(model.estimator, np.concatenate(samples))
    trees = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    readable = np.flatnonzero(profiles.lengths >= pieces.fewest_known)
    sampled = Members(readable, trees[readable], len(samples))
    parameters = fit_smoothing(model.parameters, model.estimator, forest, profiles, sampled, workers)
    model = replace(model, parameters=parameters).with_trees(forest)
    return with_thresholds(model, profiles, sampled, settings.tree, workers)


def with_thresholds(
    model: Model, profiles: Profiles, members: Members, cap: TreeOptions, workers: Workers
) -> Model:
    """Prune the trees first: the thresholds of whole trees would turn away the members of pruned ones."""
    forest, kind = prune_forest(model.forest, model.estimator, cap, workers), kind_of(model)
    scores = score_left_out(
        forest, model.estimator, profiles, members, workers, is_pruned=bool(cap.max_bytes)
    )
    scores -= kind.baselines(model.estimator, profiles)[members.sequence]
    rates, slack = Thresholds.of(scores, profiles.lengths[members.sequence], members, kind.leeway)
    return model.with_trees(forest, rates, slack=slack)


def count_pieces(estimator: Estimator, pieces: Pieces, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Count a tree batch by batch, so that a whole genome needs little memory."""
    grams: list[np.ndarray] = [np.empty(0, np.int64)]
    counts = grams.copy()
    for start, stop in batches_by_cost(pieces.lengths(chosen), _BATCH_SYMBOLS):
        profiles = pieces.profiles(estimator, chosen[start:stop])
        grams.append(profiles.grams)
        counts.append(np.bincount(profiles.columns, profiles.counts))
    return summed(np.concatenate(grams), np.concatenate(counts))


def blank_model(corpus: Corpus, settings: Settings) -> Model:
    background = background_of(corpus.sequences, len(corpus.alphabet))
    return Model.blank(
        "composition", corpus, settings, background, first_parameters(corpus, background, settings)
    )
