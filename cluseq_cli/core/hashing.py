"""What the hashes of integers have in common."""

import numpy as np

# 2**64 over the golden ratio: multiplying by it spreads neighbouring integers evenly (Fibonacci hashing).
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scrambled(numbers: np.ndarray) -> np.ndarray:
    """Scatter integers over 64 bits: number n becomes output n of SplitMix64."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * GOLDEN
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)
