"""What every simulator returns."""

from typing import NamedTuple

import numpy as np

OUTLIER = "-"


class Sample(NamedTuple):
    texts: list[str]  # a line each
    labels: list[str]  # the source of each, or OUTLIER

    def shuffled(self, random: np.random.Generator) -> "Sample":
        """Mix the sources, so that a record's place gives nothing away."""
        order = random.permutation(len(self.texts)).tolist()
        return Sample([self.texts[row] for row in order], [self.labels[row] for row in order])


def equal_shares(count: int, parts: int) -> list[int]:
    return [count // parts + (part < count % parts) for part in range(parts)]
