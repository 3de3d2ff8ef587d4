"""Disjoint sets for kernels."""

import numpy as np

from cluseq_cli.runtime.kernels import inner


@inner
def root_of(parents: np.ndarray, node: int) -> int:
    """Follow `parents` to the node that is its own, and halve the path on the way."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
