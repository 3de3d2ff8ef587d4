"""The k-mer prefilter for a least identity.

That for homologues caps its buckets and ranks by ungapped score. Here a family may have thousands of members
of which one is close enough, so the rarest k-mers are followed to the end, and their counts rank the targets.
"""

import numpy as np

from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import prefetch, set_bits
from cluseq_cli.seqsearch.identity.index import Selection, kmers_of_query, length_at
from cluseq_cli.seqsearch.identity.parameters import Criterion, Sensitivity
from cluseq_cli.seqsearch.kmer_index import (
    ENTRY,
    FIRST,
    KMER,
    LEAST,
    SIZE,
    TALLY,
    KmerIndex,
    bucket_spans,
    kmer_matches,
)
from cluseq_cli.seqsearch.kmers import BUCKET, FLANKS, PLACE, equal_letters, known_letters

TARGET, DIAGONAL, _RANK = range(3)  # of a candidate
_VOTES, _KMERS, _LAST_KMER, _BEST, _BEST_MATCH, _AGREEING, _COMPARED = range(7)  # of a tally
_RUN = BUCKET  # once looked up, a k-mer's bucket gives way to the number of entries that it may read
# Doubt is 1 where a quarter of the k-mers that a match shares were not read, and 2 where half were not.
NO_DOUBT, MUCH_DOUBT = 0, 2
_FLANK_LETTERS = 16


@kernel
def candidates(
    index: KmerIndex,
    targets: Selection,
    query: np.ndarray,
    asked: tuple[int, int, float],
    criterion: Criterion,
    sensitivity: Sensitivity,
) -> tuple[np.ndarray, int]:
    """Return the best tallies in order, and how much may have been missed in k-mers too common to read.

    `asked` is the query's stride, how many of the targets it may choose from, and the chance hits of a k-mer.
    """
    kmers = kmers_of_query(index.code, query, asked[0])
    spans = bucket_spans(index.starts, kmers, np.int64(0))
    _keep_allowed(index.places, spans, asked[1])
    longest = _longest_run(
        spans, sensitivity.entries + int(sensitivity.chance_entries * asked[2] * len(spans))
    )
    cut, share = 0, max(criterion.identity - sensitivity.flank_slack, sensitivity.chance_flanks)
    for kmer in range(len(spans)):
        cut += spans[kmer, SIZE] > longest
    for kmer in range(len(spans)):
        size, known = spans[kmer, SIZE], set_bits(known_letters(kmers[kmer, FLANKS]))
        spans[kmer, SIZE] = (
            size if size <= longest else min(size, sensitivity.entries_of_common_kmers // cut + 1)
        )
        kmers[kmer, _RUN], spans[kmer, LEAST] = size, int(share * known) - (known < _FLANK_LETTERS)
    matches, count = kmer_matches(index.flanks, index.places, kmers, spans)
    tallies = np.empty((count, _COMPARED + 1), np.int64)
    _tally(index.flanks, kmers, spans, matches, tallies)
    expected = len(spans) * criterion.identity**index.code.span
    fewest = int(sensitivity.fewest_shared * min(expected, sensitivity.shared_kmers)) - cut
    doubt = (4 * cut > expected) + (2 * cut > expected)
    return _shortlist(
        tallies, matches, kmers, index.places, targets, len(query), fewest, criterion, sensitivity
    ), doubt


@inner
def _tally(
    flanks: np.ndarray, kmers: np.ndarray, spans: np.ndarray, matches: np.ndarray, tallies: np.ndarray
) -> None:
    """A target's best match is that of its best k-mer, and among equals of the rarest."""
    for row in range(len(tallies)):
        tallies[row, _VOTES] = tallies[row, _KMERS] = tallies[row, _AGREEING] = tallies[row, _COMPARED] = 0
        tallies[row, _LAST_KMER] = tallies[row, _BEST] = -1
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
def _keep_allowed(places: np.ndarray, spans: np.ndarray, allowed: int) -> None:
    """Cut each span down to the entries of the first targets. The binary searches go in step, to overlap."""
    widest = 0
    for kmer in range(len(spans)):
        spans[kmer, LEAST], widest = spans[kmer, FIRST], max(widest, spans[kmer, SIZE])
    while widest:
        widest //= 2
        for kmer in range(len(spans)):
            low, size = spans[kmer, LEAST], spans[kmer, SIZE]
            is_allowed = (size > 0) & (places[np.uint64(low + size // 2 if size else 0)] >> 32 < allowed)
            spans[kmer, LEAST] = low + (size // 2 + 1) * is_allowed
            spans[kmer, SIZE] = (size - is_allowed) // 2
    for kmer in range(len(spans)):
        spans[kmer, SIZE] = spans[kmer, LEAST] - spans[kmer, FIRST]


@inner
def _longest_run(spans: np.ndarray, budget: int) -> int:
    """The budget goes to the rarest k-mers, which tell the most."""
    longest = budget
    while True:
        total = 0
        for kmer in range(len(spans)):
            total += spans[kmer, SIZE] if spans[kmer, SIZE] <= longest else 0
        if total <= budget:
            return longest
        longest = longest * 3 // 4


@kernel
def _shortlist(
    tallies: np.ndarray,
    matches: np.ndarray,
    kmers: np.ndarray,
    places: np.ndarray,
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
    best, kept = np.empty((most + 1, 3), np.int64), 0
    for tally in range(len(tallies)):
        if (tallies[tally, _KMERS] < fewest_kmers) | (
            tallies[tally, _AGREEING] + 1 < share * tallies[tally, _COMPARED]
        ):
            continue
        match = tallies[tally, _BEST_MATCH]
        place = places[matches[match, ENTRY]]
        rank = tallies[tally, _VOTES] << 32 | 0x7FFFFFFF - (place >> 32)
        if kept == most and rank < best[kept - 1, _RANK]:
            continue
        other = length_at(targets, place >> 32)
        if (
            other + 1 < criterion.identity * length
            or criterion.coverage * criterion.identity * other > 2 * length
        ):
            continue
        row = kept
        while row and best[row - 1, _RANK] < rank:
            for column in range(3):
                best[row, column] = best[row - 1, column]
            row -= 1
        best[row, TARGET], best[row, _RANK] = place >> 32, rank
        best[row, DIAGONAL] = (place & 0xFFFFFFFF) - np.int64(kmers[matches[match, KMER], PLACE])
        kept = min(kept + 1, most)
    for row in range(min(kept, sensitivity.failures)):
        start = targets.sequences.offsets[targets.indices[best[row, TARGET]]] + best[row, DIAGONAL]
        for line in range(0, min(length, 256), 64):
            prefetch(targets.sequences.symbols, start + line)
    return best[:kept]
