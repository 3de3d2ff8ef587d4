"""The score that a sequence would earn without any tree.

Every genome's tree predicts coding DNA better than the background does, by far more than genomes differ.
Taking away what a fragment predicts about itself leaves how far it is from the tree, so strangers show.
"""

import numpy as np

from cluseq_cli.pst.parameters import Estimator
from cluseq_cli.pst.profiles import Profiles

_DEPTH = 2  # the most that a fragment of a gene or two can learn
_SMOOTHING = 20.0


def self_scores(estimator: Estimator, profiles: Profiles) -> np.ndarray:
    """Return each row's log likelihood ratio, with each symbol predicted from the rest of that row."""
    masks = estimator.masks[: _DEPTH + 1]
    grams, column = np.unique(profiles.grams & masks[-1], return_inverse=True)
    nodes, node = np.unique(grams & ~masks[0], return_inverse=True)
    rows = np.repeat(np.arange(profiles.size), np.diff(profiles.offsets))
    cells = np.bincount(rows * len(grams) + column[profiles.columns], profiles.counts)
    filled = np.flatnonzero(cells)
    counts, (rows, columns) = cells[filled], np.divmod(filled, max(len(grams), 1))
    contexts = rows * len(nodes) + node[columns]
    totals, chances = np.bincount(contexts, counts)[contexts], estimator.background[grams & masks[0]][columns]
    ratios = ((counts - 1) / chances + _SMOOTHING) / (totals - 1 + _SMOOTHING)
    return np.bincount(rows, counts * np.log(ratios), profiles.size)
