"""What the hashes have in common."""

from collections.abc import Sequence
from hashlib import blake2s

import numpy as np

# 2**64 over the golden ratio: multiplying by it spreads neighbouring integers evenly (Fibonacci hashing).
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scrambled(numbers: np.ndarray) -> np.ndarray:
    """Scatter integers over 64 bits: number n becomes output n of SplitMix64."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * GOLDEN
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)


def text_hashes(texts: Sequence[str]) -> np.ndarray:
    digests = [blake2s(text.encode(errors="surrogatepass")).digest() for text in texts]
    return np.frombuffer(b"".join(digests), "<u8")[::4].astype(np.uint64)


def places_in(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return where each of `keys` stands, or -1."""
    places = np.searchsorted(sorted_keys, keys)
    is_there = places < len(sorted_keys)
    is_there[is_there] = sorted_keys[places[is_there]] == keys[is_there]
    return np.where(is_there, places, -1)
