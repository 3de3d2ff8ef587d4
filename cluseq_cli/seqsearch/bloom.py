"""A blocked Bloom filter (Putze, Sanders and Singler, 2007) of k-mers' buckets, with 64 bits in a block."""

import numpy as np

from cluseq_cli.runtime.kernels import inner, kernel

MARK_BITS = 18  # the end of a bucket's number, which picks three bits in a block
NO_FILTER = np.empty(0, np.uint64)


@kernel
def add_to_filter(blocks: np.ndarray, kmers: np.ndarray, column: int) -> None:
    for bucket in kmers[:, column]:
        blocks[bucket >> np.uint64(MARK_BITS)] |= _marks_of(bucket)


@inner
def passes_filter(blocks: np.ndarray, bucket: np.uint64) -> bool:
    return _marks_of(bucket) & ~blocks[bucket >> np.uint64(MARK_BITS)] == 0


@inner
def _marks_of(bucket: np.uint64) -> np.uint64:
    one, last = np.uint64(1), np.uint64(63)
    return (
        one << (bucket & last)
        | one << (bucket >> np.uint64(6) & last)
        | one << (bucket >> np.uint64(12) & last)
    )
