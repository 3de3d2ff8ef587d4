"""Documents in, named topics out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, Clustering, kept_clusters, numbered
from cluseq_cli.core.settings import TopicSettings
from cluseq_cli.runtime.workers import ONE_THREAD, Workers
from cluseq_cli.stc.base_clusters import BaseClusters
from cluseq_cli.stc.collection import Collection
from cluseq_cli.stc.naming import name_topics
from cluseq_cli.stc.paper import merge_base_clusters
from cluseq_cli.stc.refining import refine
from cluseq_cli.stc.weighting import document_vectors
from cluseq_cli.tokenizing.words import WordTokens

_PAIRS_COUNT_BELOW = 50  # documents; among more, some two are always alike, and a topic needs three
# A text with many copies joins no topic if less of its weight than this lies in terms that others have.
_LEAST_SHARED = 0.2


@dataclass(frozen=True)
class Topics:
    """The result of `find_topics`."""

    clustering: Clustering  # over the documents
    sequence_of: np.ndarray  # each document's rank by content, for breaking ties whatever the input order
    _texts: list[str]
    _base: BaseClusters

    @cached_property
    def phrases(self) -> list[list[str]]:
        """The phrases that name each topic, best first."""
        one_of_each = np.unique(self.sequence_of, return_index=True)[1]
        return name_topics(self._base, self._texts, self.clustering.spread(one_of_each))


def find_topics(
    documents: Sequence[str], settings: TopicSettings | None = None, workers: Workers = ONE_THREAD
) -> Topics:
    """Cluster texts, in which a blank line parts two blocks."""
    settings = settings or TopicSettings()
    collection = Collection.of(documents, WordTokens().with_options(settings.tokens), settings.query)
    if settings.method == "paper":
        base = collection.base_clusters()
        found = merge_base_clusters(base, settings.clusters)
        order = kept_clusters(found.spread(collection.text_of), 0, settings.clusters)
        clustering = found.renumbered(order).spread(collection.text_of)
    else:
        base = collection.opening_base_clusters()
        clustering = _refined(collection, base, settings, workers)
    return Topics(clustering, collection.text_of, collection.texts, base)


def _refined(
    collection: Collection, base: BaseClusters, settings: TopicSettings, workers: Workers
) -> Clustering:
    vectors, group_of_text = document_vectors(collection, base)
    group_of = group_of_text[collection.text_of]
    has_words = np.bincount(group_of_text[base.texts], minlength=vectors.shape[0]) > 0
    smallest = 2 if len(group_of) < _PAIRS_COUNT_BELOW or settings.granularity == "fine" else 3
    is_much_copied = has_words & (np.bincount(group_of) >= smallest)
    stands_apart = is_much_copied & (vectors.row_sums(vectors.values**2) < _LEAST_SHARED)
    vectors = vectors.entries(~stands_apart[vectors.rows])
    found = refine(vectors, settings.granularity, settings.clusters, smallest, workers)
    found = _with_own_topics(found, is_much_copied).spread(group_of)
    return found.renumbered(kept_clusters(found, smallest, settings.clusters))


def _with_own_topics(found: Clustering, is_much_copied: np.ndarray) -> Clustering:
    """A document that fits no topic is one by itself, if it comes often enough."""
    alone = np.flatnonzero(is_much_copied & (found.labels() == UNCLUSTERED))
    return replace(
        found,
        names=numbered(len(found.names) + len(alone)),
        record=np.append(found.record, alone),
        cluster=np.append(found.cluster, len(found.names) + np.arange(len(alone))),
        score=np.append(found.score, np.ones(len(alone))),
    ).best_first()
