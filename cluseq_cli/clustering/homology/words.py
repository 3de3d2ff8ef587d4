"""A table of the words in some sequences, and the look-up of another sequence's words in it.

Words are spelt in the classes of the tree's contexts, four bits a letter. Each entry carries the 16 letters
around its word, so that most chance matches fall to a comparison of integers, with no visit to the sequence.
"""

import math
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.kernels import inner, kernel
from cluseq_cli.core.lanes import WORD_LANES, equal_nibbles, filled, lanes_above, load, prefetch, set_bits

_PATTERN = "FF0FFF0F0FFFF0F"  # F: a letter that has to match; the holes make neighbouring words less alike
_FEWEST_WORDS = 10_000
_BUCKET_SIZE = 63  # at most, so that a huge family costs no more than a large one
_FLANK = 8
_AHEAD = 8  # words; the table is larger than the caches, so memory is asked for this early
_LOW_BITS = np.uint64(0x1111111111111111)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Spelling(NamedTuple):
    classes: np.ndarray  # of each symbol
    pattern: int
    span: int
    bucket_bits: int


class WordTable(NamedTuple):
    spelling: Spelling
    starts: np.ndarray  # of each bucket
    flanks: np.ndarray
    places: np.ndarray  # the sequence in the high half, the word's last position in the low half


def word_table(sequences: Sequences, classes: np.ndarray, variety: float, crowding: int, stride: int) -> WordTable:
    """Enter about one word in `stride`. Words are just long enough for each to occur `crowding` times by chance.

    So they lengthen as the table grows, and the cost of a look-up stays level.
    """
    size = len(sequences.symbols)
    letters = math.ceil(math.log(max(size / crowding, _FEWEST_WORDS), variety))
    pattern = _PATTERN.rsplit("F", max(_PATTERN.count("F") - letters, 0))[0].rstrip("0")
    bucket_bits = int(max(min(size, 8 * variety**letters) / stride, _FEWEST_WORDS)).bit_length()
    spelling = Spelling(classes.astype(np.uint8), int(pattern, 16), len(pattern), bucket_bits)
    return WordTable(spelling, *_fill_buckets(spelling, sequences, stride))


@kernel
def _spell(spelling: Spelling, sequence: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the last position, bucket and flanks of each word. A greater stride picks a subset of a lesser."""
    classes, length = spelling.classes, len(sequence)
    positions, buckets = np.empty(length + 1, np.int64), np.empty(length + 1, np.uint64)
    flanks, count = np.empty(length + 1, np.uint64), np.uint64(0)
    pattern, four, half = np.uint64(spelling.pattern), np.uint64(4), np.uint64(32)
    leaving, low_half = np.uint64(4 * spelling.span - 4), np.uint64(0xFFFFFFFF)
    used_below, spare_bits = low_half // np.uint64(stride), np.uint64(64 - spelling.bucket_bits)
    before = word = after = np.uint64(0)
    for ahead in range(length + _FLANK):
        before = before << four | word >> leaving & np.uint64(15)
        word = word << four | after >> np.uint64(28)
        after = (after << four | np.uint64(classes[sequence[ahead]] if ahead < length else 0)) & low_half
        hashed = (word & pattern) * _GOLDEN
        hashed = (hashed ^ hashed >> half) * _GOLDEN
        positions[count], buckets[count], flanks[count] = ahead - _FLANK, hashed >> spare_bits, before << half | after
        known = _known_letters(word) & pattern == _LOW_BITS & pattern
        count += np.uint64(known & (hashed & low_half <= used_below))
    return positions[:count], buckets[:count], flanks[:count]


@inner
def _known_letters(letters: np.uint64) -> np.uint64:
    letters |= letters >> np.uint64(2)
    return (letters | letters >> np.uint64(1)) & _LOW_BITS


@kernel
def _fill_buckets(spelling: Spelling, sequences: Sequences, stride: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A counting sort. A full bucket keeps the words of its first sequences."""
    symbols, offsets = sequences
    room = np.zeros(1 << spelling.bucket_bits, np.uint8)
    for index in range(len(offsets) - 1):
        for bucket in _spell(spelling, symbols[offsets[index] : offsets[index + 1]], stride)[1]:
            room[bucket] += room[bucket] < _BUCKET_SIZE
    starts = np.zeros(len(room) + 1, np.uint32)
    for bucket in range(len(room)):
        starts[bucket + 1] = starts[bucket] + room[bucket]
    all_flanks, places = np.zeros(starts[-1] + WORD_LANES, np.uint64), np.empty(starts[-1], np.int64)
    for index in range(len(offsets) - 1):
        positions, buckets, flanks = _spell(spelling, symbols[offsets[index] : offsets[index + 1]], stride)
        for word in range(len(buckets)):
            later = buckets[min(word + _AHEAD, len(buckets) - 1)]
            prefetch(all_flanks, starts[later] + room[later] - 1)
            prefetch(places, starts[later] + room[later] - 1)
            if room[buckets[word]]:
                room[buckets[word]] -= 1
                entry = starts[buckets[word]] + room[buckets[word]]
                all_flanks[entry], places[entry] = flanks[word], index << 32 | positions[word]
    return starts, all_flanks, places


@kernel
def look_up(table: WordTable, sequence: np.ndarray, stride: int, least: int) -> np.ndarray:
    """List the entries whose word matches and whose flanks agree in `least` letters or more.

    A row is the entry's place, the word's last position in `sequence`, and the agreement.
    """
    positions, buckets, flanks = _spell(table.spelling, sequence, stride)
    starts, all_flanks, places, count = table.starts, table.flanks, table.places, len(positions)
    firsts, sizes = np.zeros(count + _AHEAD, np.int64), np.zeros(count + _AHEAD, np.int64)
    for word in range(count):
        firsts[word] = starts[buckets[word]]
        sizes[word] = starts[np.int64(buckets[word]) + 1] - firsts[word]
    passing, total, too_few = np.empty(count, np.uint64), np.int64(0), filled(all_flanks, least - 1)
    for word in range(count):
        for at in range(0, sizes[word + _AHEAD] + WORD_LANES, WORD_LANES):
            prefetch(all_flanks, firsts[word + _AHEAD] + at)
        own, known = filled(all_flanks, flanks[word]), filled(all_flanks, _known_letters(flanks[word]))
        bits = np.uint64(0)
        for at in range(0, sizes[word], WORD_LANES):
            agreements = equal_nibbles(load(all_flanks, firsts[word] + at), own, known)
            bits |= lanes_above(agreements, too_few) << np.uint64(at)
        passing[word] = bits & (np.uint64(1) << np.uint64(sizes[word])) - np.uint64(1)
        total += np.int64(set_bits(passing[word]))
    found, row = np.empty((total, 3), np.int64), 0
    for word in range(count):
        bits = passing[word]
        while bits:
            entry = firsts[word] + np.int64(set_bits(~bits & bits - np.uint64(1)))
            agreement = set_bits(_known_letters(flanks[word]) & ~_known_letters(flanks[word] ^ all_flanks[entry]))
            found[row, 0], found[row, 1], found[row, 2] = entry, positions[word], agreement
            prefetch(places, entry)
            bits &= bits - np.uint64(1)
            row += 1
    for row in range(total):
        found[row, 0] = places[found[row, 0]]
    return found
