"""Web sessions from the three Markov models in Table 6 of the Hasse paper."""

import numpy as np

from cluseq_cli.simulation.sample import Sample, equal_shares

_ROUTES = {"M1": "abcdef", "M2": "cbafde", "M3": "edfbac"}  # the round of sites that each model tends to make
# The chance of moving 1 to 5 sites on. The paper prints the last two as .7 and .2.
_STEP_CHANCES = (0.5, 0.25, 0.16, 0.07, 0.02)


def simulate_sessions(*, count: int, length: int, seed: int = 0) -> Sample:
    """Draw `count` sessions of `length` visits with spaces between, in equal shares from the models."""
    random = np.random.default_rng(seed)
    sample = Sample([], [])
    for (name, route), share in zip(_ROUTES.items(), equal_shares(count, len(_ROUTES)), strict=True):
        steps = 1 + random.choice(len(_STEP_CHANCES), (share, length), p=_STEP_CHANCES)
        # The table's row for the start equals its row for the route's last site.
        visits = np.array(list(route))[(steps.cumsum(axis=1) - 1) % len(route)]
        sample.texts.extend(map(" ".join, visits.tolist()))
        sample.labels.extend([name] * share)
    return sample.shuffled(random)
