"""The Mash distance of DNA in its containment form (Ondov and others, 2019): 1 - containment ** (1 / k).

That estimates 1 - ANI. The k-mers are canonical, and sampled by their hash as in FracMinHash.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.hashing import GOLDEN
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.runtime.borrowing import borrowed
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.runtime.lanes import WORD_LANES, prefetch, set_bits
from cluseq_cli.runtime.workers import Workers

_BATCH_WORK = 20_000_000  # in blocks of bits compared
_WORK_PER_BASE, _WORK_PER_PAIR = 20, 100


class Sketching(NamedTuple):
    """A sketch is a set of bits, one for the hash of each of a sequence's k-mers."""

    k: int
    stride: int  # about one k-mer in this many is used, chosen by its hash
    width: int  # in blocks of 64 bits
    strands: int


class Sizing(NamedTuple):
    """How sketches follow the length of the sequences."""

    least_k: int = 12  # biased composition alone shares hardly any
    spare_bits: int = 16  # for each k-mer of a sketch
    fewest_kmers: int = 512
    most_kmers: int = 4096
    kmers_per_chance_match: int = 1000

    def sketching(self, sequences: Sequences, strands: int) -> Sketching:
        length = max(int(np.median(sequences.lengths)) if sequences.size else 0, self.fewest_kmers)
        stride = math.ceil(length / self.most_kmers)
        k = max(math.ceil(math.log(length * self.kmers_per_chance_match, 4)), self.least_k)
        return Sketching(k, stride, length // stride * self.spare_bits // 64, strands)


def sketch(sketching: Sketching, sequences: Sequences, workers: Workers) -> np.ndarray:
    batches = batches_by_cost(sequences.lengths + 1, _BATCH_WORK // _WORK_PER_BASE)
    rows = _each(workers, _sketch, (sketching, sequences), batches)
    return np.concatenate([np.empty((0, sketching.width), np.uint64), *rows])


def all_pairs(sketching: Sketching, sketches: np.ndarray, workers: Workers) -> tuple[np.ndarray, ...]:
    """List each pair that shares k-mers once, with its distance."""
    batches = batches_by_cost(
        np.arange(len(sketches)) * (sketching.width + _WORK_PER_PAIR) + 1, 5 * _BATCH_WORK
    )
    first, second, shares = map(
        np.concatenate, zip(*_each(workers, _earlier, (sketches,), batches), strict=True)
    )
    return first, second, 1 - shares ** (1 / sketching.k)


def pair_distances(
    sketching: Sketching,
    sketches: np.ndarray,
    sizes: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    workers: Workers,
) -> np.ndarray:
    """`sizes` are the bits that are set in each sketch."""
    batches = workers.batches(np.full(len(first), 2 * sketching.width), _BATCH_WORK / 20, _BATCH_WORK)
    found = workers.map_nearby(_pair_containments, (sketches, sizes, first, second), batches)
    return 1 - np.concatenate([np.empty(0), *found]) ** (1 / sketching.k)


def nearest(
    sketching: Sketching, sequences: Sequences, sketches: np.ndarray, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest of the sketches to each sequence, and its distance."""
    batches = batches_by_cost(sequences.lengths * _WORK_PER_BASE + sketches.size + 1, _BATCH_WORK)
    found = workers.map(_nearest, (sketching, sequences, sketches), batches, "comparing")
    rows, distances = np.concatenate([np.empty((2, 0)), *found], axis=1)
    return rows.astype(np.int64), distances


def _each(
    workers: Workers, function: Callable[..., Any], shared: tuple[Any, ...], batches: list[tuple[int, int]]
) -> Iterator[Any]:
    """One batch is done at once, as there may be thousands of small groups."""
    return (
        workers.map(function, shared, batches, "comparing")
        if batches[1:]
        else workers.map_nearby(function, shared, batches)
    )


def _earlier(sketches: np.ndarray, batch: tuple[int, int]) -> tuple[np.ndarray, ...]:
    shares = np.tril(_containments(sketches[batch[0] : batch[1]], sketches[: batch[1]]), batch[0] - 1)
    rows, columns = np.nonzero(shares)
    return batch[0] + rows, columns, shares[rows, columns]


def _nearest(
    sketching: Sketching, sequences: Sequences, sketches: np.ndarray, batch: tuple[int, int]
) -> np.ndarray:
    containments = _containments(_sketch(sketching, sequences, batch), sketches)
    return np.array([containments.argmax(axis=1), 1 - containments.max(axis=1) ** (1 / sketching.k)])


@kernel
def _sketch(sketching: Sketching, sequences: Sequences, batch: tuple[int, int]) -> np.ndarray:
    sketches = np.zeros((batch[1] - batch[0], sketching.width), np.uint64)
    bits, half = 2 * sketching.k, np.uint64(32)
    for index in range(batch[0], batch[1]):
        forward, backward, known = np.int64(0), np.int64(0), 0
        for symbol in sequences.symbols[sequences.offsets[index] : sequences.offsets[index + 1]]:
            base = np.int64(symbol) - 1 & 3
            forward = (forward << 2 | base) & (1 << bits) - 1
            backward = backward >> 2 | 3 - base << bits - 2
            known = 0 if symbol == UNKNOWN else known + 1
            hashed = np.uint64(min(forward, backward) if sketching.strands == 2 else forward) * GOLDEN
            hashed = (hashed ^ hashed >> half) * GOLDEN >> half
            bit = np.int64(hashed) * (64 * sketching.width * sketching.stride) >> 32
            if known >= sketching.k and bit < 64 * sketching.width:
                sketches[index - batch[0], bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
    return sketches


@inner
def _bits_in_common(first: np.ndarray, second: np.ndarray) -> int:
    count = 0
    for block in range(len(first)):
        count += np.int64(set_bits(first[block] & second[block]))  # type: ignore[assignment]
    return count


@inner
def _containment(first: np.ndarray, second: np.ndarray, size: int, other_size: int) -> float:
    """Return the share of the smaller sketch that is in the larger, less what chance puts there."""
    chance, common = size * other_size / (64 * len(first)), _bits_in_common(first, second)
    # Two standard deviations of chance overlap are no sign of anything.
    return (
        (common - chance) / (min(size, other_size) - chance)
        if common > chance + 2 * np.sqrt(chance) + 2
        else 0.0
    )


@kernel
def _containments(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    found, sizes = np.empty((len(firsts), len(seconds))), np.empty(len(firsts), np.int64)
    for row in range(len(firsts)):
        sizes[row] = _bits_in_common(firsts[row], firsts[row])
    for column in range(len(seconds)):
        size = _bits_in_common(seconds[column], seconds[column])
        for row in range(len(firsts)):
            found[row, column] = _containment(firsts[row], seconds[column], sizes[row], size)
    return found


@kernel
def _pair_containments(
    sketches: np.ndarray, sizes: np.ndarray, first: np.ndarray, second: np.ndarray, batch: tuple[int, int]
) -> np.ndarray:
    found, sketches = np.empty(batch[1] - batch[0]), borrowed(sketches)
    for pair in range(batch[0], batch[1]):
        for block in range(0, sketches.shape[1], WORD_LANES):
            prefetch(sketches, second[min(pair + 2, batch[1] - 1)] * sketches.shape[1] + block)
        one, other = first[pair], second[pair]
        found[pair - batch[0]] = _containment(sketches[one], sketches[other], sizes[one], sizes[other])
    return found
