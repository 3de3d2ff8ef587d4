"""The k-mer prefilter for a least identity.

That for homologues caps its buckets and ranks by ungapped score. Here a family may have thousands of members
of which one is close enough, so the rarest k-mers are followed to the end, and their counts rank the targets.
"""

import numpy as np

from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import prefetch, set_bits
from cluseq_cli.seqsearch.identity.parameters import Criterion, Sensitivity
from cluseq_cli.seqsearch.kmer_index import (
    ENTRY,
    FIRST,
    KMER,
    LEAST,
    SIZE,
    TALLY,
    KmerIndex,
    Places,
    bucket_spans,
    kmer_matches,
    place_of,
    rarest_first,
)
from cluseq_cli.seqsearch.kmers import BUCKET, FLANKS, PLACE, equal_letters, kmers_of, known_letters
from cluseq_cli.seqsearch.selection import Selection

TARGET, DIAGONAL, RARE_KMERS, _RANK = range(4)  # of a candidate; rare k-mers are those that were read whole
_VOTES, _KMERS, _LAST_KMER, _BEST, _BEST_MATCH, _AGREEING, _COMPARED, _NEXT = range(8)  # of a tally
_RUN = BUCKET  # once looked up, a k-mer's bucket gives way to the number of entries that it may read
# Doubt is 1 where a quarter of the k-mers that a match shares were not read, and 2 where half were not.
NO_DOUBT, MUCH_DOUBT = 0, 2
_FLANK_LETTERS = 16
_VOTE_LEVELS = 128


@kernel
def candidates(
    index: KmerIndex,
    targets: Selection,
    query: np.ndarray,
    asked: tuple[int, int, float, int],
    criterion: Criterion,
    sensitivity: Sensitivity,
) -> tuple[np.ndarray, int]:
    """Return the best candidates in order, and how much may have been missed in k-mers too common to read.

    `asked` is the query's stride, how many of the targets it may choose from, the chance hits of a k-mer, and
    a divisor of the entries to read.
    """
    kmers, thrift = kmers_of(index.code, query, asked[0], index.flanks[:0]), asked[3]
    spans = bucket_spans(index.starts, kmers, 0)
    budget = sensitivity.entries // thrift + int(sensitivity.chance_entries * asked[2] * len(spans))
    _keep_allowed(index.places, spans, asked[1], budget)
    share = max(criterion.identity - sensitivity.flank_slack, sensitivity.chance_flanks)
    for kmer in range(len(spans)):
        known = set_bits(known_letters(kmers[kmer, FLANKS]))
        kmers[kmer, _RUN], spans[kmer, LEAST] = (
            spans[kmer, SIZE],
            int(share * known) - (known < _FLANK_LETTERS),
        )
    cut = rarest_first(spans, budget, sensitivity.entries_of_common_kmers // thrift)
    matches, count = kmer_matches(index.flanks, index.places, kmers, spans)
    tallies = np.empty((count, _NEXT + 1), np.int64)
    _tally(index.flanks, kmers, spans, matches, tallies)
    expected = len(spans) * criterion.identity**index.code.span
    fewest = int(sensitivity.fewest_shared * min(expected, sensitivity.shared_kmers)) - cut
    listed = _shortlist(
        tallies, matches, kmers, index.places, targets, len(query), fewest, criterion, sensitivity
    )
    return listed, (4 * cut > expected) + (2 * cut > expected)


@inner
def _tally(
    flanks: np.ndarray, kmers: np.ndarray, spans: np.ndarray, matches: np.ndarray, tallies: np.ndarray
) -> None:
    """A target's best match is that of its best k-mer, and among equals of the rarest."""
    for tally in tallies:
        tally[_VOTES] = tally[_KMERS] = tally[_AGREEING] = tally[_COMPARED] = 0
        tally[_LAST_KMER] = tally[_BEST] = -1
    for match in range(len(matches)):
        kmer, row = np.uint64(matches[match, KMER]), np.uint64(matches[match, TALLY])
        own, other = kmers[kmer, FLANKS], flanks[np.uint64(matches[match, ENTRY])]
        agreeing, run = equal_letters(own, other), np.int64(kmers[kmer, _RUN])
        if tallies[row, _LAST_KMER] != matches[match, KMER]:
            is_whole = spans[kmer, SIZE] == run  # or else the unread targets may be as good
            tallies[row, _VOTES] += 1 + agreeing * is_whole
            tallies[row, _KMERS], tallies[row, _LAST_KMER] = tallies[row, _KMERS] + is_whole, kmer
            tallies[row, _AGREEING] += agreeing
            tallies[row, _COMPARED] += np.int64(set_bits(known_letters(own) & known_letters(other)))
        merit = (1 + agreeing << 32) - run
        tallies[row, _BEST_MATCH] ^= (tallies[row, _BEST_MATCH] ^ match) & -np.int64(
            merit > tallies[row, _BEST]
        )
        tallies[row, _BEST] = max(tallies[row, _BEST], merit)


@inner
def _keep_allowed(places: Places, spans: np.ndarray, allowed: int, budget: int) -> None:
    """Cut each span down to the entries of the first targets, unless those are still beyond the budget."""
    for kmer in range(len(spans)):
        prefetch(places.packed, spans[kmer, FIRST])
        prefetch(places.packed, spans[kmer, FIRST] + min(spans[kmer, SIZE] - 1, budget))
    for kmer in range(len(spans)):
        low, size = spans[kmer, FIRST], min(spans[kmer, SIZE], budget + 1)
        if size and place_of(places, low + size - 1)[0] >= allowed:
            while size > 1:
                low += size // 2 if place_of(places, low + size // 2 - 1)[0] < allowed else 0
                size -= size // 2
            spans[kmer, SIZE] = low - spans[kmer, FIRST]


@kernel
def _shortlist(
    tallies: np.ndarray,
    matches: np.ndarray,
    kmers: np.ndarray,
    places: Places,
    targets: Selection,
    length: int,
    fewest_kmers: int,
    criterion: Criterion,
    sensitivity: Sensitivity,
) -> np.ndarray:
    """Among equal votes, the earlier target comes first."""
    most, share = (
        sensitivity.shortlist,
        min(criterion.identity - sensitivity.mean_slack, criterion.identity**2),
    )
    best, kept = np.empty((most + 1, 4), np.int64), 0
    # In lists by their votes, so that few of a crowd need to be looked at.
    heads, level = np.empty(_VOTE_LEVELS, np.int32), 0
    for votes in range(_VOTE_LEVELS):
        heads[votes] = -1
    for tally in range(len(tallies)):
        passes = (tallies[tally, _KMERS] >= fewest_kmers) & (
            tallies[tally, _AGREEING] + 1 >= share * tallies[tally, _COMPARED]
        )
        votes = min(tallies[tally, _VOTES], _VOTE_LEVELS - 1) * passes
        tallies[tally, _NEXT], level = votes, max(level, votes)
    for tally in range(len(tallies) - 1, -1, -1):
        head = np.uint64(tallies[tally, _NEXT])
        tallies[tally, _NEXT], heads[head] = heads[head], tally
    while level and kept < most:
        following, level = heads[level], level - 1
        while following >= 0:
            tally, following = following, tallies[following, _NEXT]
            match = tallies[tally, _BEST_MATCH]
            target, position = place_of(places, matches[match, ENTRY])
            rank = tallies[tally, _VOTES] << 32 | 0x7FFFFFFF - target
            if kept == most and rank < best[kept - 1, _RANK]:
                continue
            start, stop = targets.spans[target, 0], targets.spans[target, 1]
            if (
                stop - start + 1 < criterion.identity * length
                or criterion.coverage * criterion.identity * (stop - start) > 2 * length
            ):
                continue
            row = kept
            while row and best[row - 1, _RANK] < rank:
                for column in range(4):
                    best[row, column] = best[row - 1, column]
                row -= 1
            diagonal = position - np.int64(kmers[matches[match, KMER], PLACE])
            best[row, TARGET], best[row, DIAGONAL] = target, diagonal
            best[row, RARE_KMERS], best[row, _RANK] = tallies[tally, _KMERS], rank
            for line in range(0, min(length, 256) * (kept < sensitivity.failures), 64):
                prefetch(targets.symbols, start + diagonal + line)
            kept = min(kept + 1, most)
    return best[:kept]
