"""An inverted index from k-mers to their places in the targets, built by a counting sort."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.hashing import GOLDEN
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import (
    WORD_LANES,
    equal_nibbles,
    filled,
    lanes_above,
    load,
    lowest_bit,
    prefetch,
)
from cluseq_cli.runtime.memory import trim_heaps
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.kmers import BUCKET, FLANKS, PLACE, KmerCode, known_letters

FIRST, SIZE, LEAST = range(
    3
)  # of a k-mer's span: the entries to read, and how many flanking letters must agree
ENTRY, KMER, TALLY = range(3)  # of a match; the targets' tallies are numbered as they first come
_MOST_PARTS = 8
_FITS_32_BITS = (1 << 32) - 1
_WORTH_A_TRIM = 1_000_000  # entries
_AHEAD = 12  # the index is larger than the caches, so memory is asked for this many steps early


class Places(NamedTuple):
    """For each entry its target, then `shift` bits for the k-mer's last position: in 32 bits if they fit."""

    packed: np.ndarray
    shift: int


class KmerIndex(NamedTuple):
    code: KmerCode
    starts: np.ndarray  # of each bucket, whose entries are in the order of the targets
    flanks: np.ndarray
    places: Places


def build_index(
    code: KmerCode,
    entries: Callable[[], Iterable[list[np.ndarray]]],
    lengths: np.ndarray,
    bucket_bits: int,
    workers: Workers,
    most_in_bucket: int = _FITS_32_BITS,
) -> KmerIndex:
    """Sort entries by the first `bucket_bits` of their buckets. A full bucket keeps its first ones.

    `entries` yields some batches at a time, and is called twice, so that they need not all be in memory.
    `lengths` are those of the targets.
    """
    parts, spare = min(workers.threads, _MOST_PARTS), code.bucket_bits - bucket_bits
    ranges = list(pairwise((part << bucket_bits) // parts for part in range(parts + 1)))

    def for_all(step: Callable[..., None], *arguments: object) -> None:
        """Each thread writes to its own range of the buckets."""
        for batches in entries():
            list(workers.map_nearby(_in_range, (step, batches, spare, arguments), ranges))

    starts = np.zeros((1 << bucket_bits) + 1, np.uint32)
    for_all(_count, starts[1:], most_in_bucket)
    total = int(starts.sum(dtype=np.int64))
    starts = starts if total < _FITS_32_BITS else starts.astype(np.int64)
    np.cumsum(starts, out=starts, dtype=starts.dtype)
    if total > _WORTH_A_TRIM:
        trim_heaps()
    flanks, shift = np.zeros(total + WORD_LANES, np.uint64), int(lengths.max(initial=0)).bit_length()
    places = Places(np.empty(total, np.uint32 if len(lengths) << shift <= _FITS_32_BITS else np.int64), shift)
    for_all(_enter, starts.copy(), starts[1:], flanks, places)
    return KmerIndex(code._replace(bucket_bits=bucket_bits), starts, flanks, places)


def _in_range(
    step: Callable[..., None], batches: list[np.ndarray], spare: int, rest: tuple, buckets: tuple[int, int]
) -> None:
    for entries in batches:
        step(entries, _rows_within(entries, spare, buckets), spare, *rest)


@kernel
def _rows_within(entries: np.ndarray, spare: int, buckets: tuple[int, int]) -> np.ndarray:
    rows, count = np.empty(len(entries) + 1, np.uint32), np.uint64(0)
    first, width = np.uint64(buckets[0]), np.uint64(buckets[1] - buckets[0])
    for row in range(len(entries)):
        rows[count] = row
        count += np.uint64((entries[row, BUCKET] >> np.uint64(spare)) - first < width)
    return rows[:count]


@kernel
def _count(entries: np.ndarray, rows: np.ndarray, spare: int, sizes: np.ndarray, most: int) -> None:
    for row in rows:
        bucket = entries[row, BUCKET] >> np.uint64(spare)
        sizes[bucket] += sizes[bucket] < most


@kernel
def _enter(
    entries: np.ndarray,
    rows: np.ndarray,
    spare: int,
    free: np.ndarray,
    ends: np.ndarray,
    flanks: np.ndarray,
    places: Places,
) -> None:
    slots, count = np.empty(len(rows), free.dtype), np.uint64(0)
    for row in rows:  # a loop of its own, whose reads can overlap
        bucket = entries[row, BUCKET] >> np.uint64(spare)
        slots[count], rows[count], has_room = free[bucket], row, free[bucket] < ends[bucket]
        free[bucket] += has_room
        count += np.uint64(has_room)
    for at, slot in enumerate(slots[:count]):
        prefetch(flanks, slots[min(at + _AHEAD, len(rows) - 1)])
        prefetch(places.packed, slots[min(at + _AHEAD, len(rows) - 1)])
        flanks[slot], place = entries[rows[at], FLANKS], np.int64(entries[rows[at], PLACE])
        places.packed[slot] = place >> 32 << places.shift | place & 0xFFFFFFFF


@inner
def place_of(places: Places, entry: int) -> tuple[np.int64, np.int64]:
    """Return the target and the position."""
    packed = np.int64(places.packed[np.uint64(entry)])
    return packed >> places.shift, packed & (1 << places.shift) - 1


@kernel
def bucket_spans(starts: np.ndarray, kmers: np.ndarray, least: int) -> np.ndarray:
    spans = np.empty((len(kmers), 3), np.int64)
    for kmer in range(len(kmers)):
        bucket = np.int64(kmers[kmer, BUCKET])
        first = np.int64(starts[np.uint64(bucket)])
        spans[kmer, FIRST], spans[kmer, SIZE], spans[kmer, LEAST] = (
            first,
            starts[np.uint64(bucket + 1)] - first,
            least,
        )
    return spans


@inner
def rarest_first(spans: np.ndarray, budget: int, for_the_rest: int) -> int:
    """Cut the spans so that the budget goes to the rarest k-mers, which tell the most. Count the others."""
    longest, total, cut = 0, budget + 1, 0
    while total > budget:
        longest, total, cut = longest * 3 // 4 if longest else budget, 0, 0
        for kmer in range(len(spans)):
            total += spans[kmer, SIZE] if spans[kmer, SIZE] <= longest else 0
            cut += spans[kmer, SIZE] > longest
    for kmer in range(len(spans) if cut else 0):
        if spans[kmer, SIZE] > longest:
            spans[kmer, SIZE] = min(spans[kmer, SIZE], for_the_rest // cut + 1)
    return cut


@kernel
def kmer_matches(
    flanks: np.ndarray, places: Places, kmers: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, int]:
    """Return a row for each entry whose flanks agree with its k-mer's, and the number of their targets."""
    total = 0
    for kmer in range(len(spans)):
        total += spans[kmer, SIZE]
    room = np.empty((total + total // WORD_LANES + len(spans) + 1, 3), np.int64)
    matches = room[: _match(flanks, places.packed, kmers, spans, room, room[total:])]
    bits = 4
    while 1 << bits < 4 * len(matches):
        bits += 1
    return matches, _number_targets(places, matches, np.empty(1 << bits, np.int64), bits)


@inner
def _match(
    flanks: np.ndarray,
    places: np.ndarray,
    kmers: np.ndarray,
    spans: np.ndarray,
    found: np.ndarray,
    lines: np.ndarray,
) -> np.int64:
    """Each step is a loop of its own over cache lines, as a branch on a bucket's size is often wrong."""
    kmer = read = count = kept = matches = np.uint64(0)
    while kmer < np.uint64(len(spans)):
        first, left = spans[kmer, FIRST] + np.int64(read), spans[kmer, SIZE] - np.int64(read)
        prefetch(flanks, first * (left > 0))
        prefetch(flanks, (first + WORD_LANES - 1) * (left > 0))
        lines[count, 0], lines[count, 1], lines[count, 2] = first, kmer, (1 << min(left, WORD_LANES)) - 1
        count, kmer = count + np.uint64(left > 0), kmer + np.uint64(left <= WORD_LANES)
        read = (read + np.uint64(WORD_LANES)) * np.uint64(left > WORD_LANES)
    for line in range(count):
        first, kmer = lines[line, 0], np.uint64(lines[line, 1])
        own, known = filled(flanks, kmers[kmer, FLANKS]), filled(flanks, known_letters(kmers[kmer, FLANKS]))
        agreeing = equal_nibbles(load(flanks, first), own, known)
        bits = np.int64(lanes_above(agreeing, filled(flanks, spans[kmer, LEAST] - 1))) & lines[line, 2]
        prefetch(places, first + lowest_bit(bits) if bits else 0)
        lines[line, 2] = bits
    for line in range(count):
        first, kmer, bits = lines[line, 0], np.uint64(lines[line, 1]), lines[line, 2]
        lines[kept, 0], lines[kept, 1], lines[kept, 2] = first, kmer, bits
        kept += np.uint64(bits != 0)
    for line in range(kept):
        bits = lines[line, 2]
        while bits:
            found[matches, ENTRY], found[matches, KMER] = lines[line, 0] + lowest_bit(bits), lines[line, 1]
            bits, matches = bits & bits - 1, matches + np.uint64(1)
    return np.int64(matches)


@inner
def _number_targets(places: Places, matches: np.ndarray, slots: np.ndarray, bits: int) -> int:
    """A slot of the hash table has a target in its high half, and that one's number in the low half."""
    for slot in range(len(slots)):
        slots[slot] = -1
    for match in range(len(matches)):
        matches[match, TALLY] = place_of(places, matches[match, ENTRY])[0]
    count = 0
    for match in range(len(matches)):
        target = matches[match, TALLY]
        at = np.uint64(target) * GOLDEN >> np.uint64(64 - bits)
        while (slots[at] >> 32 ^ target) > 0:  # neither free nor its own
            at = at + np.uint64(1) & np.uint64(len(slots) - 1)
        is_new = slots[at] < 0
        slots[at] = slots[at] & (target << 32 | count | np.int64(is_new) - 1)
        matches[match, TALLY], count = slots[at] & 0xFFFFFFFF, count + is_new
    return count
