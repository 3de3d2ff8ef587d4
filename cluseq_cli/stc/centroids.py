"""Topics as the sums of their documents' vectors: who fits where, and how alike two topics are."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, Clustering, numbered
from cluseq_cli.stc.vectors import Vectors

# A member's cosine must pass this over the root of the topic's size, which is how chance falls.
LEAST_FIT = 0.45
SHORT_TERMS = 20  # the cosine of a document with more terms varies less, and its bar is lower
# Large topics are a little like everything, so chance is taken off a cosine. Not all of it, or one family
# alone would have no members.
CHANCE_SHARE = 0.9
ALSO_SHARE = 0.8  # of its best fit, which a document needs to be in a second topic


class Centroids:
    """No statistic here pairs a document with itself, so small and large topics are judged alike."""

    def __init__(self, vectors: Vectors, labels: np.ndarray) -> None:
        self.vectors, self.labels = vectors, labels
        self.sizes = np.bincount(labels[labels != UNCLUSTERED])
        self.count = len(self.sizes)
        self._members = vectors.entries(labels[vectors.rows] != UNCLUSTERED)
        self._topic_of_entry = labels[self._members.rows]
        self._cells = self._members.columns * self.count + self._topic_of_entry

    def relabelled(self, labels: np.ndarray) -> "Centroids":
        return self if np.array_equal(labels, self.labels) else Centroids(self.vectors, labels)

    @cached_property
    def sums(self) -> np.ndarray:
        """A row for each term and a column for each topic."""
        return self._table(self._members.values)

    def best_labels(self) -> np.ndarray:
        """Give each document the topic whose other members are most like it, or UNCLUSTERED."""
        labels = np.full(len(self.labels), UNCLUSTERED)
        for documents, fits in self._fits():
            best = fits.argmax(axis=1)
            labels[documents] = np.where(fits[np.arange(len(best)), best] > 0, best, UNCLUSTERED)
        return labels

    def fit(self) -> Clustering:
        """Put each document in its best topic, and in those that it fits nearly as well."""
        found = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        for documents, fits in self._fits():
            row, topic = np.nonzero((fits > 0) & (fits >= ALSO_SHARE * fits.max(axis=1, keepdims=True)))
            found.append((documents[row], topic, fits[row, topic].round(4)))
        rows = map(np.concatenate, zip(*found, strict=True))
        return Clustering(len(self.labels), numbered(self.count), *rows).best_first()

    def concentration(self) -> np.ndarray:
        """Say for each term how likely two of its documents are to share a topic; 0 is chance, 1 certain."""
        held = self._table(np.ones(len(self._cells), np.float32)).ravel()[self._cells]
        together = np.bincount(self._members.columns, held - 1, self.vectors.shape[1])
        documents = self.vectors.column_sizes()
        chance = np.sum((self.sizes / len(self.labels)) ** 2)
        excess = together - chance * documents * (documents - 1)
        return np.clip(excess / np.maximum(documents * (documents + 1) * (1 - chance), 1e-9), 0, 1)

    def cohesion(self, term_weights: np.ndarray | float = 1) -> np.ndarray:
        """Return the mean similarity within each topic, with each term's part in it weighted."""
        values = self._members.values
        shared = values * (self.sums.ravel()[self._cells] - values) * self._members.per_entry(term_weights)
        return self._by_topic(shared) / np.maximum(self.sizes * (self.sizes - 1), 1)

    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """Sum the similarities between the members of every two topics, and each one's reach."""
        own = self._by_topic(self._members.values**2)
        return self.sums.T @ self.sums - np.diag(own), self._topic_reach()

    def _fits(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield blocks of documents with their fit to each topic. A fit must be positive to count."""
        squares = self._by_topic(self._members.values * self.sums.ravel()[self._cells])
        norms = np.sqrt(np.maximum(squares, 1e-9)).astype(np.float32)
        topic_reach, least = (
            self._topic_reach().astype(np.float32),
            (LEAST_FIT / np.sqrt(self.sizes)).astype(np.float32),
        )
        leniency = np.sqrt(SHORT_TERMS / np.maximum(self.vectors.row_sizes(), SHORT_TERMS), dtype=np.float32)
        for documents, products in self.vectors.times(self.sums) if self.count else ():
            reach = self._reach[documents].astype(np.float32)
            cosines, chance = products / norms, np.outer(reach, topic_reach / norms)
            # A member is compared with the rest of its topic.
            inside = np.flatnonzero(self.labels[documents] != UNCLUSTERED)
            topic, square = self.labels[documents[inside]], self._squares[documents[inside]]
            with_rest = products[inside, topic] - square
            norm_of_rest = np.sqrt(np.maximum(squares[topic] - 2 * with_rest - square, 1e-3))
            cosines[inside, topic] = with_rest / norm_of_rest
            chance[inside, topic] = reach[inside] * (topic_reach[topic] - reach[inside]) / norm_of_rest
            yield (
                documents,
                (cosines - CHANCE_SHARE * chance) * (cosines > np.outer(leniency[documents], least)),
            )

    @cached_property
    def _squares(self) -> np.ndarray:
        return self.vectors.row_sums(self.vectors.values**2)

    @cached_property
    def _reach(self) -> np.ndarray:
        """How like all others each document is. By chance, a similarity is the product of two reaches."""
        columns, values = self.vectors.columns, self.vectors.values
        everything = np.bincount(columns, values, self.vectors.shape[1])
        to_others = self.vectors.row_sums(values * everything[columns]) - self._squares
        return to_others / np.sqrt(max(to_others.sum(), 1e-9))

    def _topic_reach(self) -> np.ndarray:
        return np.bincount(self.labels - UNCLUSTERED, self._reach)[1:]

    def _table(self, values: np.ndarray) -> np.ndarray:
        table = np.zeros((self.vectors.shape[1], self.count), np.float32)
        np.add.at(table.ravel(), self._cells, values.astype(np.float32))
        return table

    def _by_topic(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._topic_of_entry, values, self.count)
