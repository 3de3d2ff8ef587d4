"""What the hashes of integers have in common."""

import numpy as np

# 2**64 over the golden ratio: multiplying by it spreads neighbouring integers evenly (Fibonacci hashing).
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
