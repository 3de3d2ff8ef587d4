"""Corpus: the distinct sequences of an input, as integers."""

import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from cluseq_cli.core.ragged import offsets_of, spans

UNKNOWN = 0  # the symbol for anything masked, ambiguous or outside the alphabet
_SYMBOLS_AT_ONCE, _RECORDS_AT_ONCE = 1 << 20, 1 << 14
Item = TypeVar("Item", bound=Hashable)


class Sequences(NamedTuple):
    """Sequence i is `symbols[offsets[i] : offsets[i + 1]]`. Kernels take this form."""

    symbols: np.ndarray
    offsets: np.ndarray

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def lengths_of(self, indices: np.ndarray) -> np.ndarray:
        return self.offsets[indices + 1] - self.offsets[indices]

    def at(self, index: int) -> np.ndarray:
        return self.symbols[self.offsets[index] : self.offsets[index + 1]]

    def strings(self) -> list[str]:
        """Spell each symbol as one character. RapidFuzz reads strings in place, but would convert lists."""
        joined = self.symbols.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        return [joined[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def followed_by(self, more: "Sequences") -> "Sequences":
        return Sequences(
            np.append(self.symbols, more.symbols), offsets_of(np.append(self.lengths, more.lengths))
        )

    def take(self, indices: np.ndarray) -> "Sequences":
        lengths = self.lengths_of(indices)
        return Sequences(spans(self.symbols, self.offsets[indices], lengths), offsets_of(lengths))


def unknown_places(symbols: np.ndarray) -> np.ndarray:
    """Go by pieces, as a mask of the whole would double the memory."""
    starts = range(0, len(symbols) + 1, _SYMBOLS_AT_ONCE)
    return np.concatenate(
        [at + np.flatnonzero(symbols[at : at + _SYMBOLS_AT_ONCE] == UNKNOWN) for at in starts]
    )


def symbol_type(alphabet: Sequence[str]) -> type[np.integer]:
    return np.uint8 if len(alphabet) <= 256 else np.int32


@dataclass(frozen=True)
class Corpus:
    """Distinct sequences in the order of a hash of their content.

    Work that follows this order cannot depend on the order of the input, and any prefix is a fair sample.
    """

    sequences: Sequences
    weights: np.ndarray  # how many records spell each sequence
    sequence_of: np.ndarray  # for each record
    alphabet: tuple[str, ...]  # the spelling of each symbol, from UNKNOWN on
    flipped: np.ndarray | None = None  # for each record: its other strand is the one stored

    def __len__(self) -> int:
        return self.sequences.size

    def take(self, indices: np.ndarray) -> "Corpus":
        """Keep the listed sequences, as one record each."""
        size = len(indices)
        return Corpus(self.sequences.take(indices), np.ones(size, np.int64), np.arange(size), self.alphabet)

    def spelt_in(self, alphabet: tuple[str, ...]) -> "Corpus":
        """Keep the order of the sequences, even where some become equal."""
        if alphabet == self.alphabet:
            return self
        number_of = {symbol: number for number, symbol in enumerate(alphabet)}
        numbers = np.array([number_of.get(it, UNKNOWN) for it in self.alphabet], symbol_type(alphabet))
        sequences = self.sequences._replace(symbols=numbers[self.sequences.symbols])
        return replace(self, sequences=sequences, alphabet=alphabet)

    @classmethod
    def from_encoded(cls, encoded: Iterable[bytes], alphabet: Sequence[str]) -> "Corpus":
        """Collect records, each given as the bytes of an array of `symbol_type(alphabet)`."""
        # In batches, as an object for each record would take more memory than its symbols.
        flat, records, total = bytearray(), iter(encoded), 0
        hashes, lengths, seen_as = ([np.empty(0, np.int64)] for _ in range(3))
        while (batch := distinct(islice(records, _RECORDS_AT_ONCE)))[0]:
            flat += b"".join(batch[0])
            hashes.append(np.fromiter(map(zlib.crc32, batch[0]), np.int64))
            lengths.append(np.fromiter(map(len, batch[0]), np.int64))
            seen_as.append(total + batch[1])
            total += len(batch[0])
        symbols = np.frombuffer(flat, symbol_type(alphabet))
        seen = Sequences(symbols, offsets_of(np.concatenate(lengths) // symbols.itemsize))
        firsts, rank = _ranked_by_hash(seen, np.concatenate(hashes))
        sequence_of = rank[np.concatenate(seen_as)]
        return cls(
            seen.take(firsts), np.bincount(sequence_of, minlength=len(firsts)), sequence_of, tuple(alphabet)
        )


def distinct(items: Iterable[Item]) -> tuple[list[Item], np.ndarray]:
    """Return the distinct items as they first come, and the place of every item among them."""
    places: defaultdict[Item, int] = defaultdict(count().__next__)
    place_of = np.fromiter(map(places.__getitem__, items), np.int64)
    return list(places), place_of


def _ranked_by_hash(sequences: Sequences, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort by checksum, and those that share one by content. Return one of each content, and every rank."""
    order, is_new = np.argsort(hashes), np.ones(len(hashes), bool)
    tied = np.flatnonzero(np.diff(hashes[order]) == 0)
    tied = np.flatnonzero(np.bincount(np.concatenate((tied, tied + 1))))
    rows, view, offsets = order[tied], sequences.symbols.data, sequences.offsets
    parts = map(view.__getitem__, map(slice, offsets[rows].tolist(), offsets[rows + 1].tolist()))
    contents, content = distinct(map(bytes, parts))
    in_order = np.argsort(sorted(range(len(contents)), key=contents.__getitem__))[content]
    again = np.lexsort((in_order, hashes[rows]))
    order[tied], is_new[tied] = rows[again], np.diff(in_order[again], prepend=-1) != 0
    rank = np.empty(len(order), np.int64)
    rank[order] = np.cumsum(is_new) - 1
    return order[is_new], rank
