"""A memory cap for each tree, by the three strategies of Yang and Wang (section 5.1)."""

import numpy as np

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.core.settings import TreeOptions
from cluseq_cli.pst.forest import Forest
from cluseq_cli.pst.nodes import Nodes, nodes_of, summed
from cluseq_cli.pst.parameters import Estimator
from cluseq_cli.runtime.workers import Workers

ENTRY_BYTES = 12  # a key and a count, for a node or for a symbol after it
_BATCH_GRAMS = 200_000


def node_bytes(nodes: Nodes) -> np.ndarray:
    return ENTRY_BYTES * (1 + nodes.widths)


def prune_forest(forest: Forest, estimator: Estimator, options: TreeOptions, workers: Workers) -> Forest:
    if options.max_bytes is None:
        return forest
    batches = batches_by_cost(np.diff(forest.offsets), _BATCH_GRAMS)
    results = workers.map(_prune_batch, (forest, estimator, options), batches, "pruning")
    return Forest.of([tree for batch in results for tree in batch])


def _prune_batch(
    forest: Forest, estimator: Estimator, options: TreeOptions, batch: tuple[int, int]
) -> list[tuple[np.ndarray, np.ndarray]]:
    return [pruned(estimator, *forest.at(tree), options) for tree in range(*batch)]


def pruned(
    estimator: Estimator, grams: np.ndarray, counts: np.ndarray, options: TreeOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Drop nodes, in the strategy's order, until the tree fits. Those that stay keep all their counts."""
    if options.max_bytes is None or 2 * ENTRY_BYTES * len(estimator.masks) * len(grams) <= options.max_bytes:
        return grams, counts
    nodes = nodes_of(estimator, grams, counts)
    best_first = np.lexsort(_STRATEGIES[options.pruning](nodes, estimator))
    kept = np.empty(len(best_first), bool)
    kept[best_first] = node_bytes(nodes)[best_first].cumsum() <= options.max_bytes
    if kept.all():
        return grams, counts
    if not kept[0]:
        raise CluseqError(
            f"--max-memory is too small: a tree's root alone takes {node_bytes(nodes)[0]:,} bytes"
        )
    node = np.searchsorted(nodes.keys, grams & ~estimator.masks[0])
    for _ in estimator.masks:
        node = np.where(kept[node], node, nodes.parents[node])
    distinct, sums = summed(grams & estimator.masks[nodes.depths[node]], counts)
    return distinct, sums.astype(np.int32)


# Each strategy returns sort keys, the weightiest last, by which every parent precedes its children.


def _smallest_count(nodes: Nodes, estimator: Estimator) -> tuple[np.ndarray, ...]:
    return nodes.depths, -nodes.counts


def _longest_label(nodes: Nodes, estimator: Estimator) -> tuple[np.ndarray, ...]:
    return -nodes.counts, nodes.depths


def _expected_vector(nodes: Nodes, estimator: Estimator) -> tuple[np.ndarray, ...]:
    """Insignificant nodes go first, then those whose parent would predict their symbols nearly as well."""
    loss = np.where(nodes.counts >= estimator.significance, nodes.counts * nodes.divergences, -1)
    for depth in range(len(estimator.masks) - 1, 0, -1):  # a node stays as long as any below it
        level = nodes.depths == depth
        np.maximum.at(loss, nodes.parents[level], loss[level])
    return nodes.depths, -nodes.counts, -loss


_STRATEGIES = {
    "smallest-count": _smallest_count,
    "longest-label": _longest_label,
    "expected-vector": _expected_vector,
}
