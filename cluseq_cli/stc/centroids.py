"""Topics as the sums of their documents' vectors: who fits where, and how alike two topics are."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, Clustering, numbered
from cluseq_cli.runtime.workers import Result, Workers
from cluseq_cli.stc.vectors import Vectors

# A member's cosine must pass this over the root of the topic's size, which is how chance falls.
LEAST_FIT = 0.45
SHORT_TERMS = 20  # the cosine of a document with more terms varies less, and its bar is lower
# Large topics are a little like everything, so chance is taken off a cosine. Not all of it, or one family
# alone would have no members.
CHANCE_SHARE = 0.9
# An article of so many terms is a little like any topic, so in the end it needs this share of a typical
# member's cosine. Shorter texts vary more, and need less.
ARTICLE_TERMS, STRAY_SHARE = 60, 0.42
ALSO_SHARE = 0.8  # of its best fit, which a document needs to be in a second topic


class Centroids:
    """No statistic here pairs a document with itself, so small and large topics are judged alike."""

    def __init__(self, vectors: Vectors, labels: np.ndarray, workers: Workers) -> None:
        self.vectors, self.labels, self.workers = vectors, labels, workers
        self.sizes = np.bincount(labels[labels != UNCLUSTERED])
        self.count = len(self.sizes)
        # An unclustered document counts as nothing in the first topic, which spares a copy of the others.
        self._is_member = np.repeat(labels != UNCLUSTERED, vectors.row_sizes)
        self._topic_of_entry = np.repeat(labels.clip(min=0), vectors.row_sizes)
        self._values = vectors.values * self._is_member
        self._cells = vectors.columns * max(self.count, 1) + self._topic_of_entry

    def relabelled(self, labels: np.ndarray) -> "Centroids":
        return self if np.array_equal(labels, self.labels) else Centroids(self.vectors, labels, self.workers)

    @cached_property
    def sums(self) -> np.ndarray:
        """A row for each term and a column for each topic, or one of zeros if there is no topic."""
        return self._table(self._values)

    def best_labels(self) -> np.ndarray:
        """Give each document the topic whose other members are most like it, or UNCLUSTERED."""
        labels = np.full(len(self.labels), UNCLUSTERED)
        for documents, best in self._judged(_best_topics):
            labels[documents] = best
        return labels

    def fit(self) -> Clustering:
        """Put each document in its best topic, and in those that it fits nearly as well."""
        nothing = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
        blocks = self._judged(_near_best_topics, least_similarity=STRAY_SHARE * self.cohesion())
        rows = map(np.concatenate, zip(nothing, *blocks, strict=True))
        return Clustering(len(self.labels), numbered(self.count), *rows).best_first()

    def concentration(self) -> np.ndarray:
        """Say for each term how likely two of its documents are to share a topic; 0 is chance, 1 certain."""
        held = self._table(self._is_member).ravel()[self._cells]
        together = np.bincount(self.vectors.columns, (held - 1) * self._is_member, self.vectors.shape[1])
        documents = self.vectors.column_sizes()
        chance = np.sum((self.sizes / len(self.labels)) ** 2)
        excess = together - chance * documents * (documents - 1)
        return np.clip(excess / np.maximum(documents * (documents + 1) * (1 - chance), 1e-9), 0, 1)

    def cohesion(self, term_weights: np.ndarray | float = 1) -> np.ndarray:
        """Return the mean similarity within each topic, with each term's part in it weighted."""
        values = self._values
        shared = values * (self.sums.ravel()[self._cells] - values) * self.vectors.per_entry(term_weights)
        return self._by_topic(shared) / np.maximum(self.sizes * (self.sizes - 1), 1)

    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """Sum the similarities between the members of every two topics, and each one's reach."""
        own = self._by_topic(self._values**2)
        sums = self.sums[:, : self.count]
        return sums.T @ sums - np.diag(own), self._topic_reach()

    def _judged(
        self, judge: Callable[[np.ndarray, np.ndarray], Result], least_similarity: np.ndarray | None = None
    ) -> Iterator[Result]:
        """Hand `judge` blocks of documents with their fit to each topic. A fit must be positive to count.

        `least_similarity` is what an article needs with the members of each topic, on average.
        """
        squares = self._by_topic(self._values * self.sums.ravel()[self._cells])
        norms = np.sqrt(np.maximum(squares, 1e-9)).astype(np.float32)
        topic_reach = self._topic_reach().astype(np.float32)
        least = (LEAST_FIT / np.sqrt(self.sizes)).astype(np.float32)
        leniency = np.sqrt(SHORT_TERMS / np.maximum(self.vectors.row_sizes, SHORT_TERMS), dtype=np.float32)

        def judged(documents: np.ndarray) -> Result:
            products = self.vectors.times(self.sums, documents)
            reach = self._reach[documents].astype(np.float32)
            cosines, chance = products / norms, np.outer(reach, topic_reach / norms)
            # A member is compared with the rest of its topic.
            inside = np.flatnonzero(self.labels[documents] != UNCLUSTERED)
            topic, square = self.labels[documents[inside]], self._squares[documents[inside]]
            with_rest = products[inside, topic] - square
            norm_of_rest = np.sqrt(np.maximum(squares[topic] - 2 * with_rest - square, 1e-3))
            cosines[inside, topic] = with_rest / norm_of_rest
            chance[inside, topic] = reach[inside] * (topic_reach[topic] - reach[inside]) / norm_of_rest
            passes = cosines > np.outer(leniency[documents], least)
            if least_similarity is not None:
                # Terms that no other document has are not entries, but show in a shorter vector.
                terms = self.vectors.row_sizes[documents] / self._squares[documents]
                strictness = np.sqrt(np.minimum(terms / ARTICLE_TERMS, 1))
                passes &= cosines > np.outer(strictness, least_similarity * self.sizes / norms)
            return judge(documents, (cosines - CHANCE_SHARE * chance) * passes)

        return self.workers.map_nearby(judged, (), self.vectors.blocks(self.count) if self.count else [])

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
        table = np.zeros((self.vectors.shape[1], max(self.count, 1)), np.float32)
        np.add.at(table.ravel(), self._cells, values.astype(np.float32))
        return table

    def _by_topic(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._topic_of_entry, values, self.count)[: self.count]


def _best_topics(documents: np.ndarray, fits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    best = fits.argmax(axis=1)
    return documents, np.where(fits[np.arange(len(best)), best] > 0, best, UNCLUSTERED)


def _near_best_topics(documents: np.ndarray, fits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    row, topic = np.nonzero((fits > 0) & (fits >= ALSO_SHARE * fits.max(axis=1, keepdims=True)))
    return documents[row], topic, fits[row, topic].round(4)
