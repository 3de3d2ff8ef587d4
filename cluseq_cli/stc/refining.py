"""The default method: grow seeds into topics by reassigning documents, merging topics and dropping weak ones."""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, Clustering
from cluseq_cli.stc import seeds
from cluseq_cli.stc.centroids import Centroids
from cluseq_cli.stc.vectors import Vectors


class Likeness(NamedTuple):
    """What two topics need to merge. The first decides among short texts, the second among long ones."""

    cosine: float  # of their centroids
    lift: float  # their similarity, over what chance would give topics that are so like all the others


LIKENESS = {"fine": Likeness(0.3, 1.5), "normal": Likeness(0.15, 1.05), "coarse": Likeness(0.08, 0.85)}
SETTLING_ROUNDS = 2
SETTLING_TERMS = 32  # while the seeds are many, a long document is judged by its strongest terms
MERGING_ROUNDS = 6
MOST_ROUNDS = 12
FINAL_ROUNDS = 2
FOCUS = 0.25  # the power of a term's concentration in its weight
CONCENTRATION_FLOOR = 0.02
WEAK = 0.4  # of the typical topic's strength
SLIVER = 0.1  # of an even share of the documents, when the number of topics is given
FINAL_FOCUS = 0.25
FINAL_IDF = 0


def refine(vectors: Vectors, granularity: str, wanted: int | None) -> Clustering:
    """Cluster documents given as vectors of about unit length. Merging and dropping stop at `wanted`."""
    topicality = seeds.topicality(vectors)
    weighted = _weighted(vectors, topicality)
    labels, abridged = seeds.cover(weighted), _weighted(weighted.strongest(SETTLING_TERMS), np.ones(len(topicality)))
    for _ in range(SETTLING_ROUNDS):
        labels = _reassigned(Centroids(abridged, labels))
    for done in range(MOST_ROUNDS):
        concentration = Centroids(vectors, labels).concentration()
        weighted = _weighted(vectors, (concentration + CONCENTRATION_FLOOR) ** FOCUS)
        topics = Centroids(weighted, labels)
        # At most halving their number lets documents move before the next, more doubtful merges.
        floor = max(topics.count // 2, wanted or 1)
        labels = _merged(topics, LIKENESS[granularity], floor)
        merged = Centroids(weighted, labels)
        if done >= 2:
            merged = Centroids(weighted, _without_weak(merged, topicality, wanted))
        labels = _reassigned(merged)
        if done + 1 >= MERGING_ROUNDS and merged.count >= 0.9 * topics.count:
            break
    if wanted:
        labels = _merged(Centroids(weighted, labels), Likeness(LIKENESS["normal"].cosine, 0), wanted)
    idf = np.log((vectors.shape[0] + 1) / (vectors.column_sizes() + 0.5))
    weighted = _weighted(vectors, (concentration + CONCENTRATION_FLOOR) ** FINAL_FOCUS * idf**FINAL_IDF)
    for _ in range(FINAL_ROUNDS - 1):
        labels = _reassigned(Centroids(weighted, labels))
    return Centroids(weighted, labels).fit().best_first()


def _weighted(vectors: Vectors, term_weights: np.ndarray) -> Vectors:
    """Scale the terms, keeping a mean square length of 1. A document of idle words stays short."""
    values = vectors.values * term_weights[vectors.columns]
    return vectors.with_values(values / np.sqrt(values @ values / vectors.shape[0] or 1))


def _reassigned(topics: Centroids) -> np.ndarray:
    labels = topics.fit().best_first().labels()
    return _keeping(labels, np.bincount(labels[labels != UNCLUSTERED]) > 1)


def _keeping(labels: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return np.append(np.where(kept, np.cumsum(kept) - 1, UNCLUSTERED), UNCLUSTERED)[labels]


def _merged(topics: Centroids, needed: Likeness, floor: int) -> np.ndarray:
    """Merge the topics that are each other's nearest, again and again, down to `floor` at most."""
    links, reach = topics.links()
    sizes, labels = topics.sizes.astype(float), topics.labels
    while len(sizes) > floor:
        norms = np.sqrt(np.maximum(np.diag(links), 1e-9) * sizes / (sizes - 1))
        cosines = links / np.outer(norms, norms)
        cosines[(cosines < needed.cosine) | (links < needed.lift * np.outer(reach, reach))] = 0
        np.fill_diagonal(cosines, 0)
        topic, nearest, cosine = np.arange(len(sizes)), cosines.argmax(axis=1), cosines.max(axis=1)
        stays = np.flatnonzero((nearest[nearest] == topic) & (topic < nearest) & (cosine > 0))
        if not len(stays):
            break
        stays = stays[np.argsort(-cosine[stays], kind="stable")[: len(sizes) - floor]]
        goes = nearest[stays]
        for table in (links, links.T, reach, sizes):
            table[stays] += table[goes]
        topic[goes] = stays
        kept = topic == np.arange(len(sizes))
        labels = _keeping(np.append(topic, UNCLUSTERED)[labels], kept)
        links, reach, sizes = links[np.ix_(kept, kept)], reach[kept], sizes[kept]
    return labels


def _without_weak(topics: Centroids, topicality: np.ndarray, wanted: int | None) -> np.ndarray:
    """Dissolve the small topics that only idle words hold together, as measured against the typical topic."""
    if not topics.count:
        return topics.labels
    strength = topics.cohesion(topicality) * topics.sizes**0.25
    typical_size = np.median(np.repeat(topics.sizes, topics.sizes))
    kept = (strength >= WEAK * np.median(np.repeat(strength, topics.sizes))) | (topics.sizes >= typical_size)
    if wanted:
        kept &= topics.sizes >= SLIVER * typical_size
        kept[np.argsort(-topics.sizes, kind="stable")[:wanted]] |= kept.sum() < wanted
    return _keeping(topics.labels, kept)
