"""Quality gates, which cannot pass by accident."""

import math
from collections.abc import Mapping

from cluseq_cli.core.wording import counted
from cluseq_cli.evaluation.quality import Evaluation

_LEAST_CLUSTERED_SHARE = 0.5  # or a few pure clusters would pass for a pure clustering
_ROUNDING = 1e-12  # a mean of ratios can fall this far short of its exact value


def failed_gates(evaluation: Evaluation, minimums: Mapping[str, float]) -> list[str]:
    """Give each reason why the gates fail; none when they pass."""
    reasons = []
    for measure, minimum in minimums.items():
        value = evaluation.overall[measure]
        if math.isnan(value):
            reasons.append(f"{measure} is undefined")
        elif value < minimum - _ROUNDING:
            reasons.append(f"{measure} is {value:.6g}, below {minimum:g}")
    if minimums and evaluation.missing:
        reasons.append(f"the input lacks {counted(evaluation.missing, 'labelled id')}")
    if minimums and "coverage" not in minimums and evaluation.clustered_share < _LEAST_CLUSTERED_SHARE:
        share = f"{evaluation.clustered_share:.1%}"
        reasons.append(f"only {share} of the labelled records are clustered; --min coverage can allow that")
    return reasons
