"""Clustering: who belongs where."""

import logging
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.ragged import group, span_indices

UNCLUSTERED = -1
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Clustering:
    """Sparse memberships, a row each, sorted by record with its best cluster first.

    The algorithms work on distinct sequences, and `for_records` spreads their rows over the records.
    """

    record_count: int
    names: tuple[str, ...]  # of the clusters
    record: np.ndarray
    cluster: np.ndarray
    score: np.ndarray
    segment: np.ndarray | None = None  # rows of (start, stop), as a slice; for trees only

    @classmethod
    def from_labels(cls, labels: np.ndarray, scores: np.ndarray) -> "Clustering":
        """Make a partition from a cluster number, or UNCLUSTERED, and a score for each record."""
        record = np.flatnonzero(labels != UNCLUSTERED)
        names = numbered(int(labels.max(initial=UNCLUSTERED)) + 1)
        return cls(len(labels), names, record, labels[record], scores[record])

    def rows(self, chosen: np.ndarray) -> "Clustering":
        """Keep the rows that an index array or a mask picks."""
        if chosen.dtype == bool:
            return self if chosen.all() else self.rows(np.flatnonzero(chosen))
        segment = None if self.segment is None else self.segment.take(chosen, axis=0)
        record, cluster, score = self.record[chosen], self.cluster[chosen], self.score[chosen]
        return replace(self, record=record, cluster=cluster, score=score, segment=segment)

    def with_rows(self, more: "Clustering") -> "Clustering":
        """Add rows for the same records and clusters. They rank below a record's own."""
        record, cluster = np.append(self.record, more.record), np.append(self.cluster, more.cluster)
        segment = (
            None if self.segment is None or more.segment is None else np.vstack((self.segment, more.segment))
        )
        joined = replace(
            self, record=record, cluster=cluster, score=np.append(self.score, more.score), segment=segment
        )
        return joined.rows(np.argsort(joined.record, kind="stable"))

    def best_first(self) -> "Clustering":
        """Put unordered rows in order, by their scores."""
        return self.rows(np.lexsort((self.cluster, -self.score, self.record)))

    def best(self) -> "Clustering":
        """Keep each record's best row."""
        return self.rows(np.diff(self.record, prepend=-1) != 0)

    def labels(self) -> np.ndarray:
        """Return each record's best cluster, or UNCLUSTERED."""
        best = self.best()
        labels = np.full(self.record_count, UNCLUSTERED, np.int64)
        labels[best.record] = best.cluster
        return labels

    def sizes(self) -> np.ndarray:
        """Count the records whose best cluster each one is."""
        return np.bincount(self.best().cluster, minlength=len(self.names))

    def largest_first(self, smallest: int) -> np.ndarray:
        """List the clusters of at least `smallest` records by falling size."""
        sizes = self.sizes()
        order = np.argsort(-sizes, kind="stable")
        return order[sizes[order] >= smallest]

    def renumbered(self, kept: np.ndarray) -> "Clustering":
        """Keep the listed clusters, numbered from 1 in that order."""
        number = np.full(len(self.names), UNCLUSTERED, np.int64)
        number[kept] = np.arange(len(kept))
        renamed = replace(self, names=numbered(len(kept)), cluster=number[self.cluster])
        return renamed.rows(renamed.cluster != UNCLUSTERED)

    def spread(self, source_of: np.ndarray) -> "Clustering":
        """Give record i of the result the rows of record `source_of[i]`."""
        _, offsets = group(self.record, self.record_count)
        counts = np.diff(offsets)[source_of]
        copied = self.rows(span_indices(offsets[source_of], counts))
        return replace(copied, record_count=len(counts), record=np.repeat(np.arange(len(counts)), counts))

    def for_records(self, corpus: Corpus) -> "Clustering":
        """Give every record the rows of its sequence, with segments on the strand that it was written in."""
        spread = self.spread(corpus.sequence_of)
        if corpus.flipped is None or spread.segment is None:
            return spread
        mirrored = corpus.sequences.lengths[corpus.sequence_of[spread.record], None] - spread.segment[:, ::-1]
        return replace(
            spread, segment=np.where(corpus.flipped[spread.record, None], mirrored, spread.segment)
        )


@lru_cache(maxsize=1)  # a run names its clusters twice, and they may be millions
def numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))


def without_gaps(labels: np.ndarray) -> np.ndarray:
    """Renumber the clusters that have members from 0. UNCLUSTERED stays."""
    return np.append(np.cumsum(np.bincount(labels[labels >= 0]) > 0) - 1, UNCLUSTERED)[labels]


def kept_clusters(clustering: Clustering, smallest: int, wanted: int | None) -> np.ndarray:
    """List the clusters of at least `smallest` records, largest first and no more than `wanted`."""
    kept = clustering.largest_first(smallest)
    if wanted and len(kept) > wanted:
        log.warning("kept the %d largest clusters and left out %d", wanted, len(kept) - wanted)
    elif wanted and len(kept) < wanted:
        log.warning("found only %d of the %d clusters asked for", len(kept), wanted)
    # Members of a dismissed cluster fall back on their next best, which can change the order.
    return kept[clustering.renumbered(kept[:wanted]).largest_first(smallest)]
