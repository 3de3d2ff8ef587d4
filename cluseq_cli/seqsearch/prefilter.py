"""The k-mer prefilter for homologues, after that of MMseqs2 (Steinegger and Söding, 2017).

Shared k-mers vote for targets, and an ungapped alignment ranks the best-voted ones.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import prefetch
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.kmer_index import (
    BUCKET,
    FLANKS,
    PLACE,
    KmerIndex,
    bucket_spans,
    build_index,
    kmer_matches,
)
from cluseq_cli.seqsearch.kmers import KmerCode, SpacedSeed, equal_letters, kmers_of
from cluseq_cli.seqsearch.ungapped import best_segment

_BATCH_SYMBOLS = 50_000
_BATCH_KMERS, _BATCHES_AT_ONCE = 40_000, 8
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


class Database(NamedTuple):
    """Targets, ready to be searched."""

    kmers: KmerIndex
    targets: Sequences
    prefilter: Prefilter
    matrix: np.ndarray  # of substitution scores, as the aligner lays it out


class Hits(NamedTuple):
    """Rows sorted by query, best first."""

    query: np.ndarray  # the place in the list of queries
    target: np.ndarray
    score: np.ndarray


def index_targets(
    targets: Sequences,
    seed: SpacedSeed,
    prefilter: Prefilter,
    workers: Workers,
    most_in_bucket: int = _BUCKET_SIZE,
) -> KmerIndex:
    size, strides = len(targets.symbols), prefilter.stride * _thinning(targets.lengths, prefilter)
    kmers = targets.lengths // strides
    code = seed.code(size, prefilter.chance_hits, max(size / max(np.sum(targets.lengths / strides), 1), 1))
    batches = batches_by_cost(kmers, _BATCH_KMERS)

    def entries() -> Iterator[list[np.ndarray]]:
        for start in range(0, len(batches), _BATCHES_AT_ONCE):
            some = batches[start : start + _BATCHES_AT_ONCE]
            yield list(workers.map_nearby(_entries, (code, targets, strides), some))

    return build_index(code, entries, code.bucket_bits, workers, most_in_bucket)


def _thinning(lengths: np.ndarray, prefilter: Prefilter) -> np.ndarray:
    return np.clip(lengths // prefilter.letters_per_stride, 1, _MOST_THINNING)


@kernel
def _entries(code: KmerCode, targets: Sequences, strides: np.ndarray, batch: tuple[int, int]) -> np.ndarray:
    code, (symbols, offsets) = borrowed((code, targets))
    entries, count = np.empty((offsets[batch[1]] - offsets[batch[0]], 3), np.uint64), 0
    for target in range(batch[0], batch[1]):
        positions, buckets, flanks = kmers_of(
            code, symbols[offsets[target] : offsets[target + 1]], strides[target]
        )
        for kmer, position in enumerate(positions):
            entries[count, BUCKET], entries[count, FLANKS] = buckets[kmer], flanks[kmer]
            entries[count, PLACE], count = target << 32 | position, count + 1
    return entries[:count]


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
    lengths = sequences.lengths[queries]
    batches, thinning = batches_by_cost(lengths + 1, _BATCH_SYMBOLS), _thinning(lengths, database.prefilter)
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
    (index, (symbols, offsets), prefilter, matrix), sequences, groups = borrowed(
        (database, sequences, groups)
    )
    hits, total = np.empty(((batch[1] - batch[0]) * prefilter.hits, 3), np.int64), 0
    tally_of = np.zeros(len(groups), np.int32)
    for row in range(batch[0], batch[1]):
        query = sequences.symbols[sequences.offsets[queries[row]] : sequences.offsets[queries[row] + 1]]
        best, count = hits[total:], 0
        for stride in (prefilter.first_stride, prefilter.stride):
            tallies = _tally(
                index, query, stride * thinning[row], prefilter, groups, query_groups[row], tally_of
            )
            listed = _shortlist(tallies, prefilter.shortlist)
            for rank in range(len(listed)):
                start = offsets[listed[rank, 2] >> 32] + (listed[rank, 2] & 0xFFFFFFFF)
                for step in (-48, 0, 48):
                    prefetch(symbols, start + step)
            for rank in range(len(listed)):
                votes, place, at = listed[rank, 0], listed[rank, 2], listed[rank, 3]
                target, diagonal = place >> 32, (place & 0xFFFFFFFF) - at
                other, reach = symbols[offsets[target] : offsets[target + 1]], prefilter.reach
                score = best_segment(matrix, query, other, diagonal, at - reach, at + reach)[0]
                if score >= prefilter.least_score:
                    hit = (row, target, score + votes * stride // prefilter.votes_per_point)
                    count = _keep(best, count, prefilter.hits, subgroups, hit)
            if stride == prefilter.stride or (count and best[0, 2] >= prefilter.ample_score):
                break
        total += count
    return hits[:total]


@kernel
def _tally(
    index: KmerIndex,
    query: np.ndarray,
    stride: int,
    prefilter: Prefilter,
    groups: np.ndarray,
    own: int,
    tally_of: np.ndarray,
) -> np.ndarray:
    """Give each target a row: its votes, then the agreement, place and query position of its best k-mer.

    `tally_of` is left all 0.
    """
    positions, buckets, flanks = kmers_of(index.code, query, stride)
    firsts, sizes = bucket_spans(index, buckets)
    matches = kmer_matches(index, flanks, firsts, sizes, np.full(len(sizes), prefilter.flank_matches))
    tallies, count = np.empty((len(matches) + 1, 4), np.int64), 0
    for match in range(len(matches)):
        entry, kmer = matches[match, 0], matches[match, 1]
        target = index.places[entry] >> 32
        if groups[target] == own or (groups[target] > own and prefilter.earlier_only):
            continue
        if tally_of[target] == 0:
            count += 1
            tally_of[target], tallies[count, 0], tallies[count, 1] = count, 0, -1
        row, agreement = tally_of[target], equal_letters(flanks[kmer], index.flanks[entry])
        tallies[row, 0] += agreement - prefilter.flank_matches + 1
        if agreement > tallies[row, 1]:
            tallies[row, 1], tallies[row, 2], tallies[row, 3] = (
                agreement,
                index.places[entry],
                positions[kmer],
            )
    for row in range(1, count + 1):
        tally_of[tallies[row, 2] >> 32] = 0
    return tallies[1 : count + 1]


@kernel
def _shortlist(tallies: np.ndarray, most: int) -> np.ndarray:
    """Move the `most` best-voted rows to the front, and return them."""
    if len(tallies) <= most:
        return tallies
    at_level = np.zeros(_VOTE_LEVELS, np.int32)
    for row in range(len(tallies)):
        at_level[min(tallies[row, 0], _VOTE_LEVELS - 1)] += 1
    level, spare, kept = _VOTE_LEVELS - 1, most, 0
    while at_level[level] < spare:
        spare -= at_level[level]
        level -= 1
    for row in range(len(tallies)):
        votes = tallies[row, 0]
        spare -= votes == level
        tallies[kept, 0], tallies[kept, 2], tallies[kept, 3] = votes, tallies[row, 2], tallies[row, 3]
        kept += votes > level or (votes == level and spare >= 0)
    return tallies[:kept]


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
