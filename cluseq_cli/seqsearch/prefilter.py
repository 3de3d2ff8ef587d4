"""The k-mer prefilter for homologues, after that of MMseqs2 (Steinegger and Söding, 2017).

Shared k-mers vote for targets, and an ungapped alignment ranks the best-voted ones.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import prefetch
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.bloom import NO_FILTER
from cluseq_cli.seqsearch.kmer_index import (
    ENTRY,
    KMER,
    TALLY,
    KmerIndex,
    Places,
    bucket_spans,
    build_index,
    kmer_matches,
    place_of,
    rarest_first,
)
from cluseq_cli.seqsearch.kmers import FLANKS, PLACE, SpacedSeed, equal_letters, kmers_of
from cluseq_cli.seqsearch.selection import ONE_STRAND, Selection, entries_of, sequence_at
from cluseq_cli.seqsearch.ungapped import best_segment

_VOTES, _BEST, _PLACE, _POSITION = range(4)  # of a tally: the last two are of its best k-mer
_BATCH_SYMBOLS = 15_000, 1_000_000
_BATCH_KMERS = 30_000
_BUCKET_SIZE = 63  # at most, so that a huge family costs no more than a large one
_VOTE_LEVELS = 256
_MOST_THINNING = 16


class Prefilter(NamedTuple):
    """The sensitivity of a search."""

    chance_hits: int  # how often a k-mer may occur by chance
    stride: int  # about one k-mer in this many is used
    first_stride: int  # that of a quick first pass
    ample_score: int  # a hit this good in the first pass ends the search
    flank_matches: int  # of 16, for a k-mer match to count as a vote
    shortlist: int  # targets that get an ungapped alignment
    least_score: int  # of that alignment
    hits: int  # reported for each query, at most
    earlier_only: bool = False  # also pass over the groups after the query's own
    reach: int = 48  # of the ungapped alignment, on either side of the k-mer
    votes_per_point: int = 4  # votes tell apart the close relatives whose short alignments are all perfect
    letters_per_stride: int = 1 << 40  # a sequence's strides are multiplied by its length over this
    entries_per_kmer: int = 1 << 20  # of the index that a query reads at most, on average


class Database(NamedTuple):
    """Targets, ready to be searched."""

    kmers: KmerIndex
    targets: Selection
    prefilter: Prefilter
    matrix: np.ndarray  # of substitution scores, as the aligner lays it out


class Hits(NamedTuple):
    """Rows sorted by query, best first."""

    query: np.ndarray  # the place in the list of queries
    target: np.ndarray
    score: np.ndarray


def index_targets(
    targets: Selection,
    seed: SpacedSeed,
    prefilter: Prefilter,
    workers: Workers,
    most_in_bucket: int = _BUCKET_SIZE,
) -> KmerIndex:
    lengths = targets.lengths
    size, strides = int(lengths.sum()), prefilter.stride * _thinning(lengths, prefilter)
    code = seed.code(size, prefilter.chance_hits, max(size / max(np.sum(lengths / strides), 1), 1))
    shared, batches = (
        (code, targets, strides, ONE_STRAND, NO_FILTER),
        batches_by_cost(lengths // strides, _BATCH_KMERS),
    )
    entries = partial(workers.map_by_turns, entries_of, shared, batches)
    return build_index(code, entries, lengths, code.bucket_bits, workers, most_in_bucket)


def _thinning(lengths: np.ndarray, prefilter: Prefilter) -> np.ndarray:
    return np.clip(lengths // prefilter.letters_per_stride, 1, _MOST_THINNING)


def find_hits(
    database: Database,
    sequences: Sequences,
    queries: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray],
    workers: Workers,
    subgroups: np.ndarray | None = None,
) -> Hits:
    """Find each query's likeliest targets.

    `groups` numbers the queries and the targets. A query passes over its own group, and gets only the best
    hit in each of the others, or in each of their `subgroups`.
    """
    lengths = sequences.lengths_of(queries)
    batches, thinning = workers.batches(lengths + 1, *_BATCH_SYMBOLS), _thinning(lengths, database.prefilter)
    shared = database, sequences, queries, thinning, *groups, groups[1] if subgroups is None else subgroups
    found = workers.map(_search, shared, batches, "searching")
    return Hits(*np.concatenate([np.empty((0, 3), np.int64), *found]).T.copy())


@kernel
def _search(
    database: Database,
    sequences: Sequences,
    queries: np.ndarray,
    thinning: np.ndarray,
    query_groups: np.ndarray,
    groups: np.ndarray,
    subgroups: np.ndarray,
    batch: tuple[int, int],
) -> np.ndarray:
    (index, targets, prefilter, matrix), sequences, groups = borrowed((database, sequences, groups))
    hits, total = np.empty(((batch[1] - batch[0]) * prefilter.hits, 3), np.int64), 0
    for row in range(batch[0], batch[1]):
        query = sequences.symbols[sequences.offsets[queries[row]] : sequences.offsets[queries[row] + 1]]
        best, count = hits[total:], 0
        for stride in (prefilter.first_stride, prefilter.stride):
            kmers = kmers_of(index.code, query, stride * thinning[row], index.flanks[:0])
            spans = bucket_spans(index.starts, kmers, prefilter.flank_matches)
            rarest_first(spans, prefilter.entries_per_kmer * len(spans), len(spans))
            matches, found = kmer_matches(index.flanks, index.places, kmers, spans)
            tallies = np.empty((max(found, _VOTE_LEVELS * (found > prefilter.shortlist)), 4), np.int64)
            _tally(index.flanks, kmers, matches, prefilter.flank_matches, tallies[:found])
            own, last = query_groups[row], query_groups[row] if prefilter.earlier_only else 1 << 62
            listed = _outside(index.places, kmers, matches, groups, (own, last), tallies[:found])
            listed = _shortlist(tallies, listed, prefilter.shortlist)
            for rank in range(listed):
                start = targets.spans[tallies[rank, _PLACE] >> 32, 0] + (tallies[rank, _PLACE] & 0xFFFFFFFF)
                for step in range(-48, 49, 48):
                    prefetch(targets.symbols, start + step)
            for rank in range(listed):
                votes, place, at = tallies[rank, _VOTES], tallies[rank, _PLACE], tallies[rank, _POSITION]
                target, diagonal = place >> 32, (place & 0xFFFFFFFF) - at
                other, reach = sequence_at(targets, target), prefilter.reach
                score = best_segment(matrix, query, other, diagonal, at - reach, at + reach)[0]
                if score >= prefilter.least_score:
                    hit = (row, target, score + votes * stride // prefilter.votes_per_point)
                    count = _keep(best, count, prefilter.hits, subgroups, hit)
            if stride == prefilter.stride or (count and best[0, 2] >= prefilter.ample_score):
                break
        total += count
    return hits[:total]


@inner
def _tally(
    flanks: np.ndarray, kmers: np.ndarray, matches: np.ndarray, least: int, tallies: np.ndarray
) -> None:
    """A target's best match is the first of those whose flanks agree the most."""
    for row in range(len(tallies)):
        tallies[row, _VOTES], tallies[row, _BEST] = 0, -1
    for match in range(len(matches)):
        own, tally = kmers[np.uint64(matches[match, KMER]), FLANKS], tallies[np.uint64(matches[match, TALLY])]
        agreement = equal_letters(own, flanks[np.uint64(matches[match, ENTRY])])
        tally[_VOTES] += agreement - least + 1
        tally[_BEST] = max(tally[_BEST], agreement << 32 | 0xFFFFFFFF - match)


@inner
def _outside(
    places: Places,
    kmers: np.ndarray,
    matches: np.ndarray,
    groups: np.ndarray,
    barred: tuple[int, int],
    tallies: np.ndarray,
) -> np.int64:
    """Move to the front, and count, the tallies that are neither of one group nor after another."""
    for row in range(len(tallies)):
        match = np.uint64(~tallies[row, _BEST] & 0xFFFFFFFF)
        target, position = place_of(places, matches[match, ENTRY])
        tallies[row, _PLACE] = target << 32 | position
        tallies[row, _POSITION] = kmers[np.uint64(matches[match, KMER]), PLACE]
        tallies[row, _BEST] = groups[np.uint64(target)]
    kept = np.uint64(0)
    for row in range(len(tallies)):
        votes, group, place, at = (
            tallies[row, _VOTES],
            tallies[row, _BEST],
            tallies[row, _PLACE],
            tallies[row, _POSITION],
        )
        tallies[kept, _VOTES], tallies[kept, _PLACE], tallies[kept, _POSITION] = votes, place, at
        kept += np.uint64((group != barred[0]) & (group <= barred[1]))
    return np.int64(kept)


@inner
def _shortlist(tallies: np.ndarray, count: np.int64, most: int) -> np.int64:
    """Move the `most` best-voted rows to the front, and count them. _BEST is free to hold a histogram."""
    if count <= most:
        return count
    at_level = tallies[:, _BEST]
    for level in range(_VOTE_LEVELS):
        at_level[level] = 0
    for row in range(count):
        at_level[min(tallies[row, _VOTES], _VOTE_LEVELS - 1)] += 1
    level, spare, kept = _VOTE_LEVELS - 1, most, np.uint64(0)
    while at_level[level] < spare:
        spare -= at_level[level]
        level -= 1
    for row in range(count):
        votes = tallies[row, _VOTES]
        spare -= votes == level
        tallies[kept, _VOTES], tallies[kept, _PLACE] = votes, tallies[row, _PLACE]
        tallies[kept, _POSITION] = tallies[row, _POSITION]
        kept += np.uint64((votes > level) | ((votes == level) & (spare >= 0)))
    return np.int64(kept)


@inner
def _keep(best: np.ndarray, count: int, most: int, groups: np.ndarray, hit: tuple[int, int, int]) -> int:
    """Insert a hit among the `count` best, of which each group has one; return their new count."""
    replaced = 0
    while replaced < count and groups[best[replaced, 1]] != groups[hit[1]]:
        replaced += 1
    replaced = min(replaced, most - 1)
    if replaced < count and best[replaced, 2] >= hit[2]:
        return count
    row = replaced
    while row > 0 and best[row - 1, 2] < hit[2]:
        best[row, 0], best[row, 1], best[row, 2] = best[row - 1, 0], best[row - 1, 1], best[row - 1, 2]
        row -= 1
    best[row, 0], best[row, 1], best[row, 2] = hit
    return max(count, replaced + 1)
