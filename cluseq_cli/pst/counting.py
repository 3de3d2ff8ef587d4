"""Sequences to trees."""

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.ragged import batches_by_cost, group, offsets_of
from cluseq_cli.pst.forest import Forest, Members
from cluseq_cli.pst.parameters import Estimator
from cluseq_cli.pst.tree import write_grams
from cluseq_cli.runtime.kernels import kernel
from cluseq_cli.runtime.workers import Workers

_BATCH_SYMBOLS = 500_000
_SORTED_AT_ONCE = 2_000_000  # grams; sorting takes some 25 bytes for each


def background_of(sequences: Sequences, alphabet_size: int) -> np.ndarray:
    """Return each symbol's share of the known symbols, smoothed so that none is 0."""
    counts = np.ones(alphabet_size)
    for start in range(0, len(sequences.symbols), _BATCH_SYMBOLS):
        counts += np.bincount(sequences.symbols[start : start + _BATCH_SYMBOLS], minlength=alphabet_size)
    counts[UNKNOWN] = 1
    return counts / max(counts[1:].sum(), 1)


@kernel
def grams_of(estimator: Estimator, sequences: Sequences, chosen: np.ndarray) -> np.ndarray:
    """Return the gram at every position of the chosen sequences, end to end."""
    symbols, offsets = sequences
    total = 0
    for index in chosen:
        total += offsets[index + 1] - offsets[index]
    grams = np.empty(total, np.int64)
    filled = 0
    for index in chosen:
        sequence = symbols[offsets[index] : offsets[index + 1]]
        write_grams(estimator, sequence, grams[filled:])
        filled += len(sequence)
    return grams


def tree_of_each(estimator: Estimator, sequences: Sequences, chosen: np.ndarray) -> Forest:
    """Make a tree of each chosen sequence alone, for scoring only: its grams are listed as they come."""
    grams = grams_of(estimator, sequences, chosen)
    return Forest(offsets_of(sequences.lengths_of(chosen)), grams, np.ones(len(grams), np.int32))


def count_forest(estimator: Estimator, sequences: Sequences, members: Members, workers: Workers) -> Forest:
    """Count every position of every member into its tree."""
    order, offsets = group(members.tree, members.tree_count)
    chosen = members.sequence[order]
    batches = batches_by_cost(np.diff(offsets_of(sequences.lengths[chosen])[offsets]), _BATCH_SYMBOLS)
    counted = workers.map(_count_trees, (estimator, sequences, chosen, offsets), batches, "counting")
    return Forest.of([tree for batch in counted for tree in batch])


def _count_trees(
    estimator: Estimator,
    sequences: Sequences,
    chosen: np.ndarray,
    offsets: np.ndarray,
    batch: tuple[int, int],
) -> list[tuple[np.ndarray, np.ndarray]]:
    return [
        count_tree(estimator, sequences, chosen[offsets[tree] : offsets[tree + 1]]) for tree in range(*batch)
    ]


def count_tree(
    estimator: Estimator, sequences: Sequences, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct grams of the chosen sequences, and their counts."""
    lengths = sequences.lengths_of(chosen)
    if lengths.sum() <= _SORTED_AT_ONCE:
        return _count_at_once(estimator, sequences, chosen)
    batches = batches_by_cost(lengths, _SORTED_AT_ONCE)
    parts = Forest.of([_count_at_once(estimator, sequences, chosen[slice(*batch)]) for batch in batches])
    distinct, gram = np.unique(parts.grams, return_inverse=True)
    return distinct, np.bincount(gram, parts.counts).astype(np.int32)


def _count_at_once(
    estimator: Estimator, sequences: Sequences, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    distinct, counts = np.unique(grams_of(estimator, sequences, chosen), return_counts=True)
    return distinct[distinct != 0], counts[distinct != 0].astype(np.int32)
