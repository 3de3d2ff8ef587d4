"""The candidate index: which representatives a sequence is worth comparing with.

Words are spelt in the classes of the tree's contexts, four bits a letter. Each indexed word carries the 16
letters around it, so that most chance matches fall to one comparison of integers, without a visit to the
sequence. The best-voted representatives are then ranked by a short alignment without gaps.
"""

import math
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.kernels import inner, kernel
from cluseq_cli.core.lanes import LANES, set_bits
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.core.workers import Workers

_BATCH_SYMBOLS = 100_000
_PATTERN = "FF0FFF0F0FFFF0F"  # F: a letter that has to match; the holes make neighbouring words less alike
_FEWEST_WORDS = 10_000
_BUCKET_SIZE = 64  # at most, so that a huge family costs no more than a large one
_FLANK = 8
_REACH = 48  # of the alignment without gaps, on either side of the word
_LOW_BITS = np.uint64(0x1111111111111111)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_NO_WORD = -1
_VOTE_LEVELS = 256


class Search(NamedTuple):
    """How hard to look."""

    crowding: int  # words are just long enough that each is found this often by chance, at most
    stride: int  # about one word in this many is used, chosen by its hash
    flank_matches: int  # of 16, for a match to count as a vote
    shortlist: int  # representatives that get an alignment without gaps
    least_score: int  # of that alignment
    hits: int  # reported for each sequence, at most
    earlier_only: bool = False  # also pass over the groups after the query's own


class Words(NamedTuple):
    classes: np.ndarray  # of each symbol
    pattern: int  # 0xF for each letter of a word that has to match
    span: int
    stride: int
    bucket_bits: int


class Index(NamedTuple):
    words: Words
    starts: np.ndarray  # of each bucket
    flanks: np.ndarray
    places: np.ndarray  # the representative in the high half, the word's end in the low half
    representatives: Sequences
    search: Search
    matrix: np.ndarray  # of substitution scores, as the aligner lays it out


class Hits(NamedTuple):
    """Rows sorted by query, best first."""

    query: np.ndarray  # the place in the list of queries
    representative: np.ndarray
    score: np.ndarray


def build_index(
    representatives: Sequences, classes: np.ndarray, variety: float, search: Search, matrix: np.ndarray
) -> Index:
    """Index the representatives. Words lengthen with their number, so that a look-up's cost stays level."""
    size = len(representatives.symbols)
    weight = math.ceil(math.log(max(size / search.crowding, _FEWEST_WORDS), variety))
    pattern = _PATTERN.rsplit("F", max(_PATTERN.count("F") - weight, 0))[0].rstrip("0")
    bucket_bits = max(size // search.stride, _FEWEST_WORDS).bit_length()
    words = Words(classes.astype(np.uint8), int(pattern, 16), len(pattern), search.stride, bucket_bits)
    return Index(words, *_fill_buckets(words, representatives), representatives, search, matrix)


def find_hits(
    index: Index,
    sequences: Sequences,
    queries: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray],
    workers: Workers,
) -> Hits:
    """Find each query's likeliest representatives.

    `groups` numbers the queries and the representatives. A query passes over its own group, and gets only the
    best hit in each of the others.
    """
    batches = batches_by_cost(sequences.lengths[queries] + 1, _BATCH_SYMBOLS)
    found = workers.map(_search, (index, sequences, queries, *groups), batches, "searching")
    return Hits(*np.concatenate([np.empty((0, 3), np.int64), *found]).T.copy())


@kernel
def _spell(words: Words, sequence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the bucket and the flanks of the word that ends at each position."""
    classes, length = words.classes, len(sequence)
    buckets, flanks = np.empty(length, np.int64), np.empty(length, np.uint64)
    pattern, four, half = np.uint64(words.pattern), np.uint64(4), np.uint64(32)
    leaving, low_half = np.uint64(4 * words.span - 4), np.uint64(0xFFFFFFFF)
    used_below = low_half // np.uint64(words.stride)
    before = word = after = np.uint64(0)
    for ahead in range(length + _FLANK):
        before = before << four | word >> leaving & np.uint64(15)
        word = word << four | after >> np.uint64(28)
        after = (after << four | np.uint64(classes[sequence[ahead]] if ahead < length else 0)) & low_half
        if ahead >= _FLANK:
            hashed = (word & pattern) * _GOLDEN
            known = _nonzero_letters(word) & pattern == _LOW_BITS & pattern
            used = known & ((hashed ^ hashed >> half) * _GOLDEN >> half <= used_below)
            buckets[ahead - _FLANK] = (
                np.int64(hashed >> np.uint64(64 - words.bucket_bits)) if used else _NO_WORD
            )
            flanks[ahead - _FLANK] = before << half | after
    return buckets, flanks


@inner
def _nonzero_letters(letters: np.uint64) -> np.uint64:
    letters |= letters >> np.uint64(2)
    return (letters | letters >> np.uint64(1)) & _LOW_BITS


@kernel
def _fill_buckets(words: Words, representatives: Sequences) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A counting sort. A full bucket keeps the words of its first representatives."""
    symbols, offsets = representatives
    room = np.zeros(1 << words.bucket_bits, np.uint8)
    for index in range(len(offsets) - 1):
        for bucket in _spell(words, symbols[offsets[index] : offsets[index + 1]])[0]:
            if bucket != _NO_WORD:
                room[bucket] += room[bucket] < _BUCKET_SIZE
    starts = np.zeros(len(room) + 1, np.uint32)
    for bucket in range(len(room)):
        starts[bucket + 1] = starts[bucket] + room[bucket]
    all_flanks, places = np.empty(starts[-1], np.uint64), np.empty(starts[-1], np.int64)
    for index in range(len(offsets) - 1):
        buckets, flanks = _spell(words, symbols[offsets[index] : offsets[index + 1]])
        for position in range(len(buckets)):
            bucket = buckets[position]
            if bucket != _NO_WORD and room[bucket]:
                room[bucket] -= 1
                entry = starts[bucket] + room[bucket]
                all_flanks[entry], places[entry] = flanks[position], index << 32 | position
    return starts, all_flanks, places


@kernel
def _matches(index: Index, least: int, sequence: np.ndarray) -> np.ndarray:
    """List the indexed words whose flanks agree with the sequence's: rows of (entry, position, agreement)."""
    buckets, flanks = _spell(index.words, sequence)
    starts, indexed_flanks = index.starts, index.flanks
    # Reading all bounds first lets the processor wait for many of them at once.
    bounds, total = np.zeros((len(sequence), 2), np.uint64), np.int64(0)
    for position in range(len(sequence)):
        if buckets[position] != _NO_WORD:
            bounds[position, 0], bounds[position, 1] = (
                starts[buckets[position]],
                starts[buckets[position] + 1],
            )
            total += np.int64(bounds[position, 1] - bounds[position, 0])
    found, count = np.empty((total + 1, 3), np.uint32), np.uint64(0)
    for position in range(len(sequence)):
        flank = flanks[position]
        known = _nonzero_letters(flank)
        for entry in range(bounds[position, 0], bounds[position, 1]):
            agreement = set_bits(known & ~_nonzero_letters(flank ^ indexed_flanks[entry]))
            found[count, 0], found[count, 1], found[count, 2] = entry, position, agreement
            count += np.uint64(np.int64(agreement) >= least)
    return found[:count]


@inner
def _score_without_gaps(
    matrix: np.ndarray, first: np.ndarray, second: np.ndarray, at_first: int, at_second: int
) -> int:
    back = min(at_first, at_second, _REACH)
    length = back + min(len(first) - at_first, len(second) - at_second, _REACH)
    first, second = first[at_first - back :], second[at_second - back :]
    best = running = 0
    for step in range(length):
        running = max(running + matrix[np.uint64(np.int64(first[step]) * LANES + second[step])], 0)
        best = max(best, running)
    return best


@kernel
def _search(
    index: Index,
    sequences: Sequences,
    queries: np.ndarray,
    query_groups: np.ndarray,
    groups: np.ndarray,
    batch: tuple[int, int],
) -> np.ndarray:
    symbols, offsets = index.representatives
    places, search, matrix = index.places, index.search, index.matrix
    hits, hit_count = np.empty(((batch[1] - batch[0]) * search.hits, 3), np.int64), 0
    votes, strongest = np.zeros(len(groups), np.int32), np.empty(len(groups), np.int32)
    voted, at_level = np.empty(len(groups), np.int32), np.empty(_VOTE_LEVELS, np.int64)
    for query in range(batch[0], batch[1]):
        sequence = sequences.symbols[
            sequences.offsets[queries[query]] : sequences.offsets[queries[query] + 1]
        ]
        found = _matches(index, search.flank_matches, sequence)
        voted_count = 0
        for row in range(len(found)):
            representative = places[found[row, 0]] >> 32
            later = groups[representative] - query_groups[query]
            if later == 0 or (later > 0 and search.earlier_only):
                continue
            if votes[representative] == 0:
                voted[voted_count], strongest[representative] = representative, row
                voted_count += 1
            elif found[row, 2] > found[strongest[representative], 2]:
                strongest[representative] = row
            votes[representative] += found[row, 2] - search.flank_matches + 1

        at_level[:] = 0
        for representative in voted[:voted_count]:
            at_level[min(votes[representative], _VOTE_LEVELS - 1)] += 1
        level, spare = _VOTE_LEVELS - 1, search.shortlist
        while level > 0 and at_level[level] < spare:
            spare -= at_level[level]
            level -= 1

        first_hit = hit_count
        for representative in voted[:voted_count]:
            tally, votes[representative] = votes[representative], 0
            spare -= tally == level
            if tally < level or (tally == level and spare < 0):
                continue
            row = strongest[representative]
            other = symbols[offsets[representative] : offsets[representative + 1]]
            at_other = places[found[row, 0]] & 0xFFFFFFFF
            score = _score_without_gaps(matrix, sequence, other, np.int64(found[row, 1]), at_other)
            if score >= search.least_score:
                hit = (query, np.int64(representative), score + tally // 4)
                hit_count = first_hit + _keep(
                    hits[first_hit:], hit_count - first_hit, search.hits, groups, hit
                )
    return hits[:hit_count]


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
