"""What a model's thresholds mean for the scores that users see. That differs from engine to engine."""

from typing import NamedTuple

import numpy as np

from cluseq_cli.pst.model import Model


class Admission(NamedTuple):
    thresholds: np.ndarray  # for each tree; NaN where the score does not decide
    rule: str


_BY_THRESHOLD = {
    "paper": "A member needs the threshold.",
    "composition": "Scores are per symbol. Long members need the threshold; short ones may fall below it.",
    "homology": "A member's score less ln(length) passes the threshold, or else its alignments do.",
}
_BY_OTHER_MEANS = {
    "markers": "There is no threshold: members join by their distance from one another.",
    "templates": "There is no threshold: members match their cluster's template.",
}


def admission_of(model: Model) -> Admission:
    if model.engine in _BY_OTHER_MEANS:
        return Admission(np.full(len(model.names), np.nan), _BY_OTHER_MEANS[model.engine])
    return Admission(model.thresholds, _BY_THRESHOLD[model.engine])
