"""How far the predictions of two trees differ (Yang and Wang, section 2).

The paper sums over all segments, and gives that up as exponential. This averages over the contexts that
either tree has counted, by their mean frequency. After each, the symbols that neither saw there count as one.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import Settings
from cluseq_cli.measures.table import Comparer, Tile
from cluseq_cli.model.model import Model
from cluseq_cli.pst.counting import background_of, count_forest
from cluseq_cli.pst.forest import Forest, Members
from cluseq_cli.pst.nodes import summed, translated
from cluseq_cli.pst.parameters import Estimator, TreeParameters
from cluseq_cli.pst.tree import Tree, add_grams, new_tree, predict
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.workers import Workers

# A record's own frequencies are noise, so the root leans on the background. Contexts lean on it very little,
# or all ordinary records would lie closer to each other than to their relatives.
RECORD_TREE = TreeParameters(depth=2, smoothing=(100.0, 1.0))
_LEAST = 1e-6  # predictions have single precision, so what is left over below this is rounding


def kullback_leibler(sequences: Sequences, alphabet: tuple[str, ...], settings: Settings) -> Comparer:
    """The symmetric divergence J, in nats."""
    return partial(_compare, *_trees_of_records(sequences, alphabet, settings), True)


def variational(sequences: Sequences, alphabet: tuple[str, ...], settings: Settings) -> Comparer:
    """The sum of absolute differences V, from 0 to 2."""
    return partial(_compare, *_trees_of_records(sequences, alphabet, settings), False)


def between_models(
    models: Sequence[Model], trees: np.ndarray, *, logarithmic: bool
) -> tuple[Comparer, np.ndarray]:
    """Return a comparer of the listed trees, counted through all the models, and their sizes in grams.

    All are read in one alphabet, against the mean background and by the parameters of the shallowest.
    """
    if len({(model.preset, model.tree_parameters.classes) for model in models}) > 1:
        raise CluseqError("the models read different kinds of symbols; build them with one preset and method")
    unknown = models[0].alphabet[0]
    alphabet = (unknown, *sorted({symbol for model in models for symbol in model.alphabet[1:]}))
    number_of = {symbol: number for number, symbol in enumerate(alphabet)}
    renumberings = [np.array([number_of[symbol] for symbol in model.alphabet]) for model in models]
    shares = np.concatenate([model.background for model in models]) / len(models)
    parameters = min((model.tree_parameters for model in models), key=lambda it: (it.depth, repr(it)))
    estimator = parameters.estimator(alphabet, np.bincount(np.concatenate(renumberings), shares))
    forest = Forest.of(
        [
            summed(translated(grams, model.estimator, estimator, renumbering), counts)
            for model, renumbering in zip(models, renumberings, strict=True)
            for grams, counts in map(model.forest.at, range(model.forest.size))
        ]
    ).take(trees)
    return partial(_compare, forest, estimator, logarithmic), np.diff(forest.offsets)


def _trees_of_records(
    sequences: Sequences, alphabet: tuple[str, ...], settings: Settings
) -> tuple[Forest, Estimator]:
    background = background_of(sequences, len(alphabet))
    estimator = RECORD_TREE.changed(settings.tree, alphabet).estimator(alphabet, background)
    each_alone = Members.from_labels(np.arange(sequences.size))
    return count_forest(estimator, sequences, each_alone, Workers(1)), estimator


def _compare(forest: Forest, estimator: Estimator, logarithmic: bool, tile: Tile) -> np.ndarray:
    first = new_tree(estimator, forest.offsets[tile.bottom] - forest.offsets[tile.top])
    second = new_tree(estimator, forest.offsets[tile.right] - forest.offsets[tile.left])
    return _divergences(forest, estimator, (first, second), logarithmic, tile)


@kernel
def _divergences(
    forest: Forest, estimator: Estimator, trees: tuple[Tree, Tree], logarithmic: bool, tile: Tile
) -> np.ndarray:
    offsets, grams, counts = forest
    top, bottom, left, right = tile
    values = np.empty((bottom - top, right - left), np.float64)
    for row in range(top, bottom):
        first = grams[offsets[row] : offsets[row + 1]], counts[offsets[row] : offsets[row + 1]]
        add_grams(trees[0], estimator, first[0], first[1], 1)
        for column in range(left, right):
            second = (
                grams[offsets[column] : offsets[column + 1]],
                counts[offsets[column] : offsets[column + 1]],
            )
            add_grams(trees[1], estimator, second[0], second[1], 1)
            united, weights = _united(first[0], first[1], second[0], second[1])
            chances = np.empty((2, len(united)), np.float32)
            predict(trees[0], estimator, united, chances[0])
            predict(trees[1], estimator, united, chances[1])
            values[row - top, column - left] = _mean_difference(
                united, weights, chances, estimator.symbol_bits, logarithmic
            )
            add_grams(trees[1], estimator, second[0], second[1], -1)
        add_grams(trees[0], estimator, first[0], first[1], -1)
    return values


@kernel
def _united(
    grams: np.ndarray, counts: np.ndarray, other_grams: np.ndarray, other_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Merge two rising lists of grams, and return the mean frequency of each."""
    united = np.empty(len(grams) + len(other_grams), np.int64)
    weights = np.zeros(len(united), np.float64)
    share, other_share, end = 0.5 / counts.sum(), 0.5 / other_counts.sum(), np.iinfo(np.int64).max
    here = there = filled = 0
    while here < len(grams) or there < len(other_grams):
        gram = grams[here] if here < len(grams) else end
        other = other_grams[there] if there < len(other_grams) else end
        united[filled] = min(gram, other)
        if gram <= other and here < len(grams):
            weights[filled] += counts[here] * share
            here += 1
        if other <= gram and there < len(other_grams):
            weights[filled] += other_counts[there] * other_share
            there += 1
        filled += 1
    return united[:filled], weights


@inner
def _mean_difference(
    grams: np.ndarray, weights: np.ndarray, chances: np.ndarray, symbol_bits: int, logarithmic: bool
) -> float:
    total = difference = weight = 0.0
    rest = other_rest = 1.0
    for index in range(len(grams)):
        difference += _difference(chances[0, index], chances[1, index], logarithmic)
        weight += weights[index]
        rest, other_rest = rest - chances[0, index], other_rest - chances[1, index]
        if index + 1 == len(grams) or grams[index + 1] >> symbol_bits != grams[index] >> symbol_bits:
            total += weight * (difference + _difference(rest, other_rest, logarithmic))
            difference = weight = 0.0
            rest = other_rest = 1.0
    return total


@inner
def _difference(one: float, other: float, logarithmic: bool) -> float:
    high, low = max(one, other, _LEAST), max(min(one, other), _LEAST)
    return (high - low) * np.log(high / low) if logarithmic else high - low
