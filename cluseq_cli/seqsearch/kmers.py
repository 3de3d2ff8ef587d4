"""Spaced k-mers (Ma, Tromp and Li, 2002) over a reduced alphabet, packed at four bits a letter.

Each k-mer carries its flanks, the 16 letters around it. Comparing those rejects most chance matches with no
visit to the sequence, much as DIAMOND's fingerprints do (Buchfink, Xie and Huson, 2015).
"""

import math
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.hashing import GOLDEN
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import lowest_bit, set_bits
from cluseq_cli.seqsearch.bloom import passes_filter

BUCKET, FLANKS, PLACE = range(3)  # the columns of a table of k-mers
_FLANK = 8  # letters on either side
_LOW_BITS = np.uint64(0x1111111111111111)


class KmerCode(NamedTuple):
    """How k-mers are read from a sequence, and hashed into buckets."""

    reduced_alphabet: np.ndarray  # the class of each symbol
    pattern: int  # a mask of the letters that have to match
    span: int
    bucket_bits: int


class SpacedSeed(NamedTuple):
    reduced_alphabet: tuple[int, ...]  # the class of each symbol, up to 15
    effective_letters: float  # the number of equally common classes that would match by chance as often
    pattern: str = "FF0FFF0F0FFFF0F"  # F: a letter that has to match
    fewest_kmers: int = 10_000

    def code(self, size: int, chance_hits: int, stride: float) -> KmerCode:
        """Take as much of the pattern as lets a k-mer occur `chance_hits` times by chance in `size` letters.

        So k grows with the index, and the cost of a look-up stays level.
        """
        k = math.ceil(math.log(max(size / chance_hits, self.fewest_kmers), self.effective_letters))
        pattern = self.pattern.rsplit("F", max(self.pattern.count("F") - k, 0))[0].rstrip("0")
        buckets = max(min(size / 3, 4 * self.effective_letters**k) / stride, self.fewest_kmers)
        classes = np.array(self.reduced_alphabet, np.uint8)
        return KmerCode(classes, int(pattern, 16), len(pattern), int(buckets).bit_length())


@kernel
def kmers_of(code: KmerCode, sequence: np.ndarray, stride: int, wanted: np.ndarray) -> np.ndarray:
    """Return a row for about one k-mer in `stride`, if it passes the Bloom filter `wanted`.

    They are sampled by their hash, as in FracMinHash, so relatives sample the same ones. A k-mer's place is
    that of its last letter.
    """
    work = np.empty(len(sequence) + _FLANK + len(sequence) // 64 + 1, np.uint64)
    kmers = np.empty((_sample(code, sequence, stride, wanted, work), 3), np.uint64)
    count, one = np.uint64(0), np.uint64(1)
    for start in range(0, len(sequence), 64):
        chosen = work[len(sequence) + _FLANK + start // 64]
        while chosen:
            at, chosen = start + lowest_bit(chosen), chosen & chosen - one
            if is_known(work[np.uint64(at)], np.uint64(code.pattern)):
                kmers[count, BUCKET], kmers[count, PLACE] = bucket_of(code, work[np.uint64(at)]), at
                kmers[count, FLANKS], count = flanks_at(work, at, code.span), count + one
    return kmers[:count]


@inner
def _sample(
    code: KmerCode, sequence: np.ndarray, stride: int, wanted: np.ndarray, work: np.ndarray
) -> np.int64:
    """Write the last 16 letters up to each place and a flank beyond, then a bit for each chosen place."""
    pattern, low_half, one = np.uint64(code.pattern), np.uint64(0xFFFFFFFF), np.uint64(1)
    letters, used_below, count = np.uint64(0), low_half // np.uint64(stride), np.int64(0)
    for at in range(len(sequence)):
        letters = work[at] = letters << np.uint64(4) | code.reduced_alphabet[sequence[at]]
    for at in range(len(sequence), len(sequence) + _FLANK):
        letters = work[at] = letters << np.uint64(4)
    for start in range(0, len(sequence), 64):
        chosen, width = np.uint64(0), min(len(sequence) - start, 64)
        for step in range(np.uint64(width)):
            letters = work[np.uint64(start) + step]
            chosen |= np.uint64(kmer_hash(letters, pattern) & low_half <= used_below) << step
        left = chosen if len(wanted) else np.uint64(0)
        while left:  # no branch waits for the filter, so its reads overlap
            bit, left = np.uint64(lowest_bit(left)), left & left - one
            chosen ^= (
                np.uint64(not passes_filter(wanted, bucket_of(code, work[np.uint64(start) + bit]))) << bit
            )
        work[len(sequence) + _FLANK + start // 64], count = chosen, count + np.int64(set_bits(chosen))
    return count


@inner
def kmer_hash(letters: np.uint64, pattern: np.uint64) -> np.uint64:
    hashed = (letters & pattern) * GOLDEN
    return (hashed ^ hashed >> np.uint64(32)) * GOLDEN


@inner
def bucket_of(code: KmerCode, letters: np.uint64) -> np.uint64:
    return kmer_hash(letters, np.uint64(code.pattern)) >> np.uint64(64 - code.bucket_bits)


@inner
def is_known(letters: np.uint64, pattern: np.uint64) -> bool:
    return known_letters(letters) & pattern == _LOW_BITS & pattern


@inner
def flanks_at(recent: np.ndarray, at: int, span: int) -> np.uint64:
    before = recent[np.uint64(at - span)] if at >= span else np.uint64(0)
    return before << np.uint64(32) | recent[np.uint64(at + _FLANK)] & np.uint64(0xFFFFFFFF)


@inner
def known_letters(letters: np.uint64) -> np.uint64:
    """Set the lowest bit of each letter that is not UNKNOWN."""
    letters |= letters >> np.uint64(2)
    return (letters | letters >> np.uint64(1)) & _LOW_BITS


@inner
def equal_letters(flanks: np.uint64, others: np.uint64) -> np.int64:
    return np.int64(set_bits(known_letters(flanks) & ~known_letters(flanks ^ others)))
