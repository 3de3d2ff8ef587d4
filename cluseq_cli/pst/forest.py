"""Many trees at rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.ragged import offsets_of, spans


class Members(NamedTuple):
    """Which sequences make up which trees, a row each. A sequence may be in several."""

    sequence: np.ndarray
    tree: np.ndarray
    tree_count: int

    @classmethod
    def from_labels(cls, labels: np.ndarray) -> "Members":
        """Take a tree number for each sequence; a negative one is no tree."""
        sequence = np.flatnonzero(labels >= 0)
        return cls(sequence, labels[sequence], int(labels.max(initial=-1)) + 1)

    def on_strands(self, strands: int) -> "Members":
        """Renumber for sequences in which each is followed by its other strand, if `strands` is 2."""
        sequence = (strands * self.sequence[:, None] + np.arange(strands)).ravel()
        return Members(sequence, np.repeat(self.tree, strands), self.tree_count)


class Forest(NamedTuple):
    """Tree i is the distinct grams `offsets[i] : offsets[i + 1]` with their counts.

    Only a gram's longest context is listed: the counts of its ancestors are sums. Pruning a node therefore
    shortens the grams below it, and loses no count of the nodes that stay.
    """

    offsets: np.ndarray  # int64
    grams: np.ndarray  # int64
    counts: np.ndarray  # int32

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def at(self, tree: int) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(self.offsets[tree], self.offsets[tree + 1])
        return self.grams[rows], self.counts[rows]

    def take(self, trees: np.ndarray) -> "Forest":
        starts, lengths = self.offsets[trees], np.diff(self.offsets)[trees]
        return Forest(
            offsets_of(lengths), spans(self.grams, starts, lengths), spans(self.counts, starts, lengths)
        )

    @classmethod
    def of(cls, trees: Sequence[tuple[np.ndarray, np.ndarray]]) -> "Forest":
        """Gather trees that are each given as (grams, counts)."""
        return cls(
            offsets_of(np.array([len(grams) for grams, _ in trees], np.int64)),
            np.concatenate([np.empty(0, np.int64), *(grams for grams, _ in trees)]),
            np.concatenate([np.empty(0, np.int32), *(counts for _, counts in trees)], dtype=np.int32),
        )
