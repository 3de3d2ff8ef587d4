"""One of several methods on the same records, and how far two agree."""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, Clustering
from cluseq_cli.evaluation.quality import evaluate
from cluseq_cli.evaluation.truth import OUTLIER, Truth


class Trial(NamedTuple):
    method: str
    clustering: Clustering
    seconds: float
    told: str  # the number of clusters that it was given and where that came from; or empty


def agreement(trial: Trial, other: Trial) -> dict[str, float]:
    """Measure one method's clusters as if those of the other were the classes."""
    classes = other.clustering.labels()
    truth = Truth(other.clustering.names, np.where(classes == UNCLUSTERED, OUTLIER, classes))
    return evaluate(truth, trial.clustering.labels(), trial.clustering.names).overall
