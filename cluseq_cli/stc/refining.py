"""The default method: seeds grow into topics as documents move, topics merge and weak ones dissolve."""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, Clustering
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.stc import seeds
from cluseq_cli.stc.centroids import SHORT_TERMS, Centroids
from cluseq_cli.stc.vectors import Vectors


class Likeness(NamedTuple):
    """What two topics need to merge. The first decides among short texts, the second among long ones."""

    cosine: float  # of their centroids
    lift: float  # their similarity, over what chance would give topics that are so like all the others


LIKENESS = {"fine": Likeness(0.3, 1.5), "normal": Likeness(0.15, 1.05), "coarse": Likeness(0.08, 0.85)}
# A flood is so many times as tight as the loosest topic, has so many documents, and this share of the links.
FLOOD_TIGHTNESS, FLOOD_SIZE, FLOOD_SHARE = 6, 30, 0.15
MAJORITY = 0.6  # of the documents; a topic that holds more is a flood, however loose
# A topic that holds much of the collection sets the level of chance, so its own parts lack lift. They merge
# if their cosine passes its bar by this factor, and their lift stands clear of that of unrelated topics.
CLEAR_COSINE, CLEAR_LIFT = 1.35, 2.2
UNRELATED_SHARE = 0.1  # of the pairs of topics, by weight; those with the least lift count as unrelated
# Among articles, parts with this cosine need so many times the unrelated lift, and this share of the full.
TWIN_COSINE, TWIN_LIFT, TWIN_SHARE = 0.65, 1.2, 0.88
# In so few documents of so many terms, no single term marks a topic, and all pairs can be compared.
FEW_DOCUMENTS, MANY_TERMS = 200, 15
SETTLING_ROUNDS = 2  # of reassignment, before the seeds are compared
SETTLING_TERMS = 32  # while the seeds are many, a long document is judged by its strongest terms
GRACE_ROUNDS = 2  # of merging, before any topic is dropped as weak
FEWEST_ROUNDS, MOST_ROUNDS = 6, 12
SPLITTING_ROUNDS = 6  # of making up for lost halves; one or two mostly do
STEADY = 0.9  # the share of topics that outlasts a round, once little is left to do
# A term weighs by its concentration in few topics: gently, or topics harden around their first terms.
FOCUS, CONCENTRATION_FLOOR = 0.25, 0.02
WEAK = 0.4  # of the typical topic's strength
SIZE_POWER = 0.25  # in a topic's strength; small groups cohere by chance
SLIVER = 0.1  # of the typical topic's size; a smaller one does not count toward a wanted number


def refine(
    vectors: Vectors, granularity: str, wanted: int | None, smallest: int, workers: Workers
) -> Clustering:
    """Cluster documents given as vectors of at most unit length, into `wanted` topics if that can be done."""
    topics = _grown(vectors, LIKENESS[granularity], wanted, workers)
    if wanted:
        return _enough(topics, wanted, smallest).fit()
    return _beside_floods(topics, LIKENESS[granularity]).fit()


def _beside_floods(topics: Centroids, likeness: Likeness) -> Centroids:
    """Beside a flood of variants of one text, all other documents seem alike. Cluster those again, alone."""
    cohesion = topics.cohesion()
    is_flood = cohesion > FLOOD_TIGHTNESS * cohesion.min(initial=np.inf)
    is_flood &= topics.sizes >= FLOOD_SIZE
    links = cohesion * topics.sizes**2
    if links[is_flood].sum() <= FLOOD_SHARE * links.sum():
        is_flood = topics.sizes > max(MAJORITY * len(topics.labels), FLOOD_SIZE)
    if is_flood.all() or not is_flood.any():
        return topics
    flooded = _keeping(topics.labels, is_flood)
    is_other = flooded == UNCLUSTERED
    others = _grown(_alone(topics.vectors, is_other), likeness, None, topics.workers).labels
    flooded[is_other] = np.where(others == UNCLUSTERED, UNCLUSTERED, others + flooded.max() + 1)
    return topics.relabelled(flooded)


def _grown(vectors: Vectors, likeness: Likeness, wanted: int | None, workers: Workers) -> Centroids:
    topicality = seeds.topicality(vectors, workers)
    if vectors.shape[0] <= min(FEW_DOCUMENTS, len(vectors.values) / MANY_TERMS):
        labels = _without_loners(seeds.gather(vectors, likeness.lift))
    else:
        labels = _settled_seeds(_weighted(vectors, topicality), workers)
    for done in range(1, MOST_ROUNDS + 1):
        focus = (Centroids(vectors, labels, workers).concentration() + CONCENTRATION_FLOOR) ** FOCUS
        before = Centroids(_weighted(vectors, focus), labels, workers)
        # At most halving their number lets documents move before the next, more doubtful merges.
        topics = _merged(before, likeness, floor=max(before.count // 2, wanted or 1))
        if done > GRACE_ROUNDS:
            topics = _without_weak(topics, topicality, wanted)
        labels = _reassigned(topics)
        if done >= FEWEST_ROUNDS and topics.count >= STEADY * before.count:
            break
    # The focus has kept topics apart; the last merges and places are judged best without it.
    topics = Centroids(_weighted(vectors, 1), labels, workers)
    topics = _merged(topics, likeness._replace(lift=0) if wanted else likeness, floor=wanted or 1)
    return topics.relabelled(_reassigned(topics))


def _enough(topics: Centroids, wanted: int, smallest: int) -> Centroids:
    """Split topics to reach `wanted`. A half may lose its members to others, and is then made up for."""
    if topics.count >= wanted:
        return topics
    best, most = topics, 0
    for _ in range(SPLITTING_ROUNDS):
        topics = _split(topics, wanted)
        labels = topics.best_labels()
        lasts = np.bincount(labels[labels != UNCLUSTERED], minlength=topics.count) >= smallest
        if lasts.sum() > most:
            best, most = topics, lasts.sum()
        if lasts.all():
            break
        topics = topics.relabelled(_keeping(labels, lasts))
    return best


def _split(topics: Centroids, wanted: int) -> Centroids:
    """Halve the largest topics until there are enough or none will part."""
    labels, count, whole = topics.labels.copy(), topics.count, list[int]()
    while len(whole) < count < wanted:
        sizes = np.bincount(labels[labels != UNCLUSTERED], minlength=count)
        sizes[whole] = -1
        members = labels == sizes.argmax()
        halves = _grown(_alone(topics.vectors, members), Likeness(0, 1), 2, topics.workers)
        if halves.count > 1:
            second = np.argsort(-halves.sizes, kind="stable")[1]
            labels[np.flatnonzero(members)[halves.labels == second]] = count
            count += 1
        else:
            whole.append(int(sizes.argmax()))
    return topics.relabelled(labels)


def _alone(vectors: Vectors, chosen: np.ndarray) -> Vectors:
    """Take some documents as a collection of their own, in which what they all hold counts for little."""
    part = vectors.only_rows(chosen)
    holders = part.column_sizes()
    return _weighted(part, 1 - holders / (part.shape[0] + 1)).only_columns(holders > 1)


def _settled_seeds(vectors: Vectors, workers: Workers) -> np.ndarray:
    labels, abridged = seeds.cover(vectors), _weighted(vectors.strongest(SETTLING_TERMS), 1)
    for _ in range(SETTLING_ROUNDS):
        labels = _reassigned(Centroids(abridged, labels, workers))
    return labels


def _weighted(vectors: Vectors, term_weights: np.ndarray | float) -> Vectors:
    """Scale the terms, keeping a mean square length of 1. A document of idle words stays short."""
    values = vectors.values * vectors.per_entry(term_weights)
    return vectors.with_values(values / np.sqrt(values @ values / max(vectors.shape[0], 1) or 1))


def _reassigned(topics: Centroids) -> np.ndarray:
    return _without_loners(topics.best_labels())


def _without_loners(labels: np.ndarray) -> np.ndarray:
    return _keeping(labels, np.bincount(labels[labels != UNCLUSTERED]) > 1)


def _keeping(labels: np.ndarray, kept: np.ndarray) -> np.ndarray:
    return np.append(np.where(kept, np.cumsum(kept) - 1, UNCLUSTERED), UNCLUSTERED)[labels]


def _merged(topics: Centroids, needed: Likeness, floor: int) -> Centroids:
    """Merge the topics that are each other's nearest, again and again, down to `floor` at most."""
    links, reach = topics.links()
    sizes, labels = topics.sizes.astype(float), topics.labels
    # Longer texts share the common vocabulary and need the full lift, however many titles come with them.
    terms = topics.vectors.row_sizes
    length = terms @ terms / max(terms.sum(), 1)
    unrelated = _unrelated_lift(links, reach)
    lift_of_parts = max(CLEAR_LIFT * unrelated, needed.lift * length / SHORT_TERMS)
    lift_of_twins = max(TWIN_LIFT * unrelated, TWIN_SHARE * needed.lift)
    while len(sizes) > floor:
        norms = np.sqrt(np.maximum(np.diag(links), 1e-9) * sizes / (sizes - 1))
        cosines, chance = links / np.outer(norms, norms), np.outer(reach, reach)
        are_alike = (cosines >= needed.cosine) & (links >= needed.lift * chance)
        are_parts = (cosines >= CLEAR_COSINE * needed.cosine) & (links >= lift_of_parts * chance)
        are_twins = (cosines >= TWIN_COSINE) & (links >= lift_of_twins * chance)
        cosines *= are_alike | are_parts | are_twins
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
    return topics.relabelled(labels)


def _unrelated_lift(links: np.ndarray, reach: np.ndarray) -> float:
    """Return the lift of the topics that are least alike, to 1%. It is high if all are on one subject."""
    chance = np.maximum(np.outer(reach, reach), 1e-9)
    percents = np.ceil(100 * links / chance).clip(0, 100).astype(np.int64)
    np.fill_diagonal(chance, 0)
    weight = np.cumsum(np.bincount(percents.ravel(), chance.ravel(), 101))
    return float(np.searchsorted(weight, UNRELATED_SHARE * weight[-1]) / 100)


def _without_weak(topics: Centroids, topicality: np.ndarray, wanted: int | None) -> Centroids:
    """Dissolve the small topics that only idle words hold together, as measured against the typical topic."""
    if not topics.count:
        return topics
    strength = topics.cohesion(topicality) * topics.sizes**SIZE_POWER
    typical_size = _typical(topics.sizes, topics.sizes)
    kept = (strength >= WEAK * _typical(strength, topics.sizes)) | (topics.sizes >= typical_size)
    if wanted:
        kept &= topics.sizes >= SLIVER * typical_size
        kept[np.argsort(-topics.sizes, kind="stable")[:wanted]] |= kept.sum() < wanted
    return topics.relabelled(_keeping(topics.labels, kept))


def _typical(values: np.ndarray, sizes: np.ndarray) -> float:
    """Return the median over documents. (`np.median` would import all of `numpy.ma`.)"""
    return np.sort(np.repeat(values, sizes))[sizes.sum() // 2]
