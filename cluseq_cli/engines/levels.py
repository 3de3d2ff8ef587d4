"""The three granularities and a given count, as cuts of one hierarchy."""

from abc import ABC, abstractmethod

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, without_gaps
from cluseq_cli.core.settings import GRANULARITIES, Settings


class Levels(ABC):
    """Over a corpus's distinct sequences. Each part is worked out only if a cut needs it."""

    def __init__(self, weights: np.ndarray, smallest: int) -> None:
        self._weights, self._smallest = weights, smallest

    @abstractmethod
    def labels(self, granularity: str) -> np.ndarray:
        """Each cluster lies inside one of the next granularity."""

    @abstractmethod
    def counted(self, count: int) -> np.ndarray:
        """Cut the whole hierarchy into `count` clusters."""

    def chosen(self, settings: Settings) -> np.ndarray:
        if settings.clusters:
            return self._kept(self.counted(settings.clusters))
        return self._kept(self.labels(settings.granularity))

    def all(self, settings: Settings) -> dict[str, np.ndarray]:
        return {name: self._kept(self.labels(name)) for name in GRANULARITIES if settings.levels}

    def _kept(self, labels: np.ndarray) -> np.ndarray:
        """Number the clusters that are large enough by their first members, whichever way they were found."""
        _, firsts, label = np.unique(labels, return_index=True, return_inverse=True)
        return without_gaps(
            np.where(np.bincount(label, self._weights)[label] >= self._smallest, firsts[label], UNCLUSTERED)
        )
