"""The dendrogram inside each group of relatives, by UPGMA on Mash distances."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import batches_by_cost, group
from cluseq_cli.hierarchy.dendrogram import Hierarchy
from cluseq_cli.hierarchy.rounds import NEIGHBOURS, Rounds
from cluseq_cli.hierarchy.upgma import Graph, link
from cluseq_cli.runtime.workers import ONE_THREAD, Workers
from cluseq_cli.seqsearch.homology.families import Homologues
from cluseq_cli.seqsearch.pairwise import align_pairs
from cluseq_cli.seqsearch.sketches import Sizing, all_pairs, pair_distances, sketch
from cluseq_cli.seqsearch.smith_waterman import scoring
from cluseq_cli.tokenizing.dna import on_strands

FAR = 0.3  # shared k-mers show no greater distance

_SMALL_GROUP = 200  # sequences; such groups share a batch
_ALL_PAIRS = 3000  # a larger group is linked in rounds,
_CUTOFFS, _PAIRS_PER_MEMBER = (0.02, 0.03, 0.045, 0.065, 0.09, 0.13, 0.2), 10
_SAMPLE = 1000  # and so many of it show whether its reads have errors
_FEWEST_READS, _TRIAL = 5, 25  # a group may be reads with errors from this size; so many are tried first
# Indels are about a tenth of the differences between homologues, and half of the errors of long reads.
_INDELS_OF_ERRORS = 0.3
# A mismatch costs as much as two letters of a gap, so that the score shows how many gaps were opened.
_MATCH, _PER_LETTER, _OPENING = 2, 2, 3
_SCORING = scoring(
    np.where(np.eye(5), _MATCH, -2 * _PER_LETTER), (_OPENING + _PER_LETTER, _PER_LETTER), local=True
)


class Linked(NamedTuple):
    hierarchy: Hierarchy  # its strengths are identities: 1 less the distance
    errors: np.ndarray  # for each sequence, the usual share of wrong bases in the reads of its group


class _Distances(NamedTuple):
    """Those of one group."""

    first: np.ndarray
    second: np.ndarray
    distance: np.ndarray
    errors: float


def link_groups(sequences: Sequences, groups: np.ndarray, homologues: Homologues) -> Linked:
    """Give each group one tree. `groups` has a number for each sequence, or -1 to leave it out."""
    (order, offsets), strands, workers = group(groups + 1, 1), homologues.strands, homologues.searcher.workers
    members = [order[start:stop] for start, stop in pairwise(offsets[1:].tolist()) if stop - start > 1]
    small, large = (
        [it for it in members if (len(it) > _SMALL_GROUP) == is_large] for is_large in (False, True)
    )
    costs = np.array([len(it) ** 2 + 1000 for it in small], np.int64)
    batches = [small[start:stop] for start, stop in batches_by_cost(costs, _SMALL_GROUP**2)]
    found = workers.map(_of_batch, (sequences, strands), batches, "linking")
    parts, stages, count = [part for batch in found for part in batch], [], sequences.size
    for it in large:
        parts.append(_of_group(sequences, it[:_SAMPLE] if len(it) > _ALL_PAIRS else it, strands, workers))
        if len(it) > _ALL_PAIRS:
            stages.append(
                _LargeGroup(sequences.take(it), parts[-1].errors > 0, homologues).linked().over(it, count)
            )
            parts[-1] = _Distances(it[:0], it[:0], np.empty(0), parts[-1].errors)

    errors, none = np.zeros(count), np.empty(0, np.int64)
    for it, part in zip(small + large, parts, strict=True):
        errors[it] = part.errors
    first, second, distance = map(np.concatenate, list(zip((none, none, none, 0), *parts, strict=True))[:-1])
    stages.append(link(Graph(first, second, np.clip(FAR - distance, 0, FAR)), np.ones(count)))
    merges = Hierarchy.stacked(stages).completed(np.where(groups < 0, -1 - np.arange(count), groups))
    return Linked(merges._replace(strength=merges.strength + (1 - FAR)), errors)


def _of_batch(sequences: Sequences, strands: int, groups: list[np.ndarray]) -> list[_Distances]:
    return [_of_group(sequences, members, strands, ONE_THREAD) for members in groups]


def _of_group(everything: Sequences, members: np.ndarray, strands: int, workers: Workers) -> _Distances:
    sequences = everything.take(members)
    sketching = Sizing().sketching(sequences, strands)
    graph = Graph(*all_pairs(sketching, sketch(sketching, sequences, workers), workers))
    errors = _errors(sequences, graph, strands, workers) if len(members) >= _FEWEST_READS else None
    if errors is None:
        return _Distances(members[graph.first], members[graph.second], graph.weight, 0.0)
    distances = _without_errors(graph.weight, errors[graph.first], errors[graph.second])
    return _Distances(members[graph.first], members[graph.second], distances, float(np.median(errors)))


def _without_errors(distances: np.ndarray, own: np.ndarray | float, other: np.ndarray | float) -> np.ndarray:
    return 1 - (1 - distances) / ((1 - own) * (1 - other))


class _LargeGroup(Rounds):
    """Its similarities are FAR less the distance."""

    def __init__(self, sequences: Sequences, has_errors: bool, homologues: Homologues) -> None:
        super().__init__(np.zeros(sequences.size, np.int64), sequences.lengths, np.arange(sequences.size))
        self._sequences, self._errors, self._homologues = sequences, np.zeros(sequences.size), homologues
        self._sketching = Sizing().sketching(sequences, homologues.strands)
        self._sketches = sketch(self._sketching, sequences, workers := homologues.searcher.workers)
        self._sizes = np.bitwise_count(self._sketches).sum(axis=1, dtype=np.int64)
        if has_errors:
            graph = self.neighbours(np.arange(sequences.size))
            errors = _errors(
                sequences, graph._replace(weight=FAR - graph.weight), homologues.strands, workers
            )
            self._errors = self._errors if errors is None else errors

    def linked(self) -> Hierarchy:
        """At the last cutoff, hubs bring down what is left to a number that can be compared in all pairs."""
        cutoffs = [FAR - distance for distance in _CUTOFFS]
        return self.completed(cutoffs, _PAIRS_PER_MEMBER, strict=cutoffs[2:-1])

    def nearest(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found, some, places = self._homologues, self._sequences.take(items), np.arange(len(items))
        prefilter = found.search.near._replace(hits=NEIGHBOURS, shortlist=NEIGHBOURS + 4, least_score=40)
        database = found.searcher.database(on_strands(some, found.strands), prefilter)
        hits = found.searcher.hits(database, some, places, (places, np.repeat(places, found.strands)))
        return hits.query, hits.target // found.strands

    def similarities(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        distances = pair_distances(
            self._sketching, self._sketches, self._sizes, first, second, self._homologues.searcher.workers
        )
        return np.clip(FAR - _without_errors(distances, self._errors[first], self._errors[second]), 0, FAR)


def _errors(sequences: Sequences, graph: Graph, strands: int, workers: Workers) -> np.ndarray | None:
    """Estimate each read's error rate, if most differ from their nearest neighbour by many indels."""
    everyone, least = np.arange(sequences.size), np.ones(sequences.size)
    neighbour, (ends, others, distances) = everyone.copy(), graph.both_ways()
    np.minimum.at(least, ends, distances)
    neighbour[ends[distances == least[ends]]] = others[distances == least[ends]]
    for count, needed in (_TRIAL, 0.25), (sequences.size, 0.5):
        differing, are_errors = _differences(sequences, everyone[:count], neighbour[:count], strands, workers)
        if are_errors.mean() <= needed:
            return None
    # The nearest neighbour is one of the best reads, and has half of its own differences.
    return np.where(
        are_errors, differing - np.minimum(differing[neighbour], differing) / 2, np.median(differing) / 2
    )


def _differences(
    sequences: Sequences, first: np.ndarray, second: np.ndarray, strands: int, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Return the share of places at which each pair differs, and whether many of those are indels."""
    found = align_pairs(_SCORING, (sequences, first), (sequences, second), workers, strands=strands)
    spans = np.diff(found.first_span)[:, 0], np.diff(found.second_span)[:, 0]
    unmatched = spans[0] + spans[1] - 2 * found.identical
    gaps = (_MATCH * found.identical - _PER_LETTER * unmatched - found.score) / _OPENING
    places = (unmatched + gaps) / 2
    return places / np.maximum(found.identical + places, 1), (gaps >= _INDELS_OF_ERRORS * places) & (gaps > 1)
