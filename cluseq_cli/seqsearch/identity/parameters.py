"""The parameters of the search at a least identity."""

import math
from typing import NamedTuple

import numpy as np

LONGEST_KMER = 15  # letters; with four bits each, it fits a signed integer


class Sensitivity(NamedTuple):
    """How hard to look. No value here can admit a pair that its alignment does not bear out."""

    effective_letters: float  # the number of equally common classes that would match by chance as often
    chance_flanks: float  # the share of the letters around a k-mer that seldom agree by chance
    flank_slack: float = 0.2  # by how much that share may fall below the identity
    mean_slack: float = 0.08  # and its mean over a candidate's k-mers
    chance_hits: tuple[float, float] = (0.05, 32.0)  # of a k-mer, at the largest k and at the smallest
    changes_per_kmer: float = 0.8  # that a k-mer is meant to hold on average, at the least identity
    shared_kmers: int = 8  # that a sequence is meant to have in common with the weakest match
    fewest_shared: float = 0.25  # of those, for a candidate
    different_kmers: int = 16  # are enough in any sample
    widest_stride: int = 16
    second_stride: int = 1  # the widest of a second look; long k-mers overlap, so that a few tell as much
    long_length: int = 32_000  # beyond this, strides grow with the length
    entries: int = 800  # of the index that a query reads at most, beside those that chance brings
    chance_entries: float = 3.0  # times what equally common letters would give
    entries_of_common_kmers: int = 200  # in all
    thrift: int = 1  # a first try reads one in this many of all those, and is enough if it leaves no doubt
    convincing_kmers: int = 2  # or finds a match by this many rare k-mers, as a better one would share those
    shortlist: int = 32
    failures: int = 8  # alignments in vain, or poor candidates in a row, after which a search ends
    qgram_rarity: float = 16.0  # one q-gram in this many is in a sequence by chance
    gap_slack: float = 0.005  # gaps for each letter, which part k-mers but cost no identity

    def kmer_lengths(self, lengths: np.ndarray, identity: float, size: int) -> np.ndarray:
        """Choose k: small enough for some k-mers to escape all changes, but large enough to be rare."""
        longest, shortest = (
            round(math.log(max(size / each, 1), self.effective_letters)) for each in self.chance_hits
        )
        usual = round(self.changes_per_kmer / max(1 - identity, 1 / LONGEST_KMER**2))
        usual = min(usual, longest)
        unbroken = lengths // (lengths - letters_needed(lengths, identity) + 1)
        is_ample = 2 * (lengths - usual + 1) * identity**usual >= self.shared_kmers
        wanted = np.where(is_ample, usual, np.minimum(unbroken, usual))
        return np.minimum(np.maximum(wanted, max(shortest, 1)), np.minimum(lengths, LONGEST_KMER))

    def strides(self, lengths: np.ndarray, k: int, identity: float, widest: int) -> np.ndarray:
        expected = (lengths - k + 1) * identity**k
        widest_of_each = np.maximum(widest, widest * lengths // self.long_length)
        return np.clip(expected // self.shared_kmers, 1, widest_of_each).astype(np.int64)


class Criterion(NamedTuple):
    """What makes a match, as kernels take it."""

    identity: float
    coverage: float
    covers_gaps: bool
    reduced_alphabet: np.ndarray
    complement: np.ndarray  # of each symbol; empty where only the given strand counts
    matrix: np.ndarray
    gaps: tuple[int, int]
    first_fit: bool  # any match will do
    is_exact: bool  # or else a match may have more identical letters than are counted

    @property
    def strands(self) -> int:
        return 2 if len(self.complement) else 1


def letters_needed(lengths: np.ndarray, share: float) -> np.ndarray:
    """0.7 of 10 letters is 7, whatever the rounding of binary fractions."""
    return np.ceil(lengths * share - 1e-7).astype(np.int64)
