"""Sequence reclustering, with the upkeep of the trees (sections 4.2 to 4.4).

Whether a sequence joins one cluster has no effect on the others. So each cluster takes its own turn through
all sequences, side by side with the rest, and the result is that of the paper's single pass.
"""

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.engines.paper.clusters import Cluster, Data, PaperState
from cluseq_cli.pst.parameters import Estimator
from cluseq_cli.pst.scoring import similarity
from cluseq_cli.pst.tree import Tree, add_grams, count_of, new_tree, write_grams
from cluseq_cli.runtime.kernels import inner, kernel

_LEAST_GROWTH = 1 << 15  # in grams; a tree is counted and pruned anew when it has doubled or grown by this


def recluster(state: PaperState) -> None:
    shared = (state.data, examination_order(state), state.threshold)
    results = list(state.workers.map(sweep, shared, state.clusters, "reclustering"))
    state.clusters = [cluster for cluster, _ in results]
    state.scores = np.array([scores for _, scores in results]).reshape(len(results), len(state.labels))


def examination_order(state: PaperState) -> np.ndarray:
    """The three orders of section 6.3. Identical records are examined together, at the first."""
    if state.options.order == "random":
        return state.random.permutation(len(state.labels))
    _, first_record = np.unique(state.corpus.sequence_of, return_index=True)
    return np.lexsort((first_record, state.labels) if state.options.order == "cluster" else (first_record,))


def sweep(data: Data, order: np.ndarray, threshold: float, cluster: Cluster) -> tuple[Cluster, np.ndarray]:
    """Examine every sequence against one cluster. Return what becomes of it, and each sequence's score."""
    segments, scores = cluster.segments.copy(), np.empty(len(order), np.float32)
    longest = int(data.sequences.lengths.max(initial=0))
    while len(order):
        room = max(len(cluster.grams), _LEAST_GROWTH)
        tree = new_tree(data.estimator, len(cluster.grams) + room + longest)
        add_grams(tree, data.estimator, cluster.grams, cluster.counts, 1)
        records, limits = (data.sequences, data.weights, data.divisors), (threshold, room, cluster.is_full)
        order = order[_examine(tree, data.estimator, records, order, limits, segments, scores) :]
        cluster = data.cluster_of(segments)
    return cluster, scores


@kernel
def _examine(
    tree: Tree,
    estimator: Estimator,
    records: tuple[Sequences, np.ndarray, np.ndarray],
    order: np.ndarray,
    limits: tuple[float, int, bool],
    segments: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Examine sequences until the tree has no room left for new grams, and return how many that was."""
    (sequences, weights, divisors), (threshold, room, is_full) = records, limits
    for done in range(len(order)):
        if room < 0:
            return done
        index = order[done]
        sequence = sequences.symbols[sequences.offsets[index] : sequences.offsets[index + 1]]
        held = sequence[segments[index, 0] : segments[index, 1]]
        # A member is judged by the other records alone, or it would never leave.
        _count(tree, estimator, held, is_full, -1)
        score, start, stop = similarity(tree, estimator, sequence)
        score /= divisors[index]
        if score < threshold:
            start = stop = 0
        if weights[index] > 1:
            _count(tree, estimator, held, is_full, 1 - weights[index])
        room -= _count(tree, estimator, sequence[start:stop], is_full, weights[index])
        scores[index], segments[index, 0], segments[index, 1] = score, start, stop
    return len(order)


@kernel
def _count(tree: Tree, estimator: Estimator, segment: np.ndarray, is_full: bool, copies: int) -> int:
    """Put copies of a segment into the tree, or take them out. Return how many grams the tree lacked."""
    grams, lacking = np.empty(len(segment), np.int64), 0
    write_grams(estimator, segment, grams)
    for position in range(len(grams)):
        if is_full:
            grams[position] = _within_tree(tree, estimator.masks, grams[position])
        lacking += count_of(tree, grams[position]) == 0
    add_grams(tree, estimator, grams, np.ones(len(grams), np.int32), copies)
    return lacking


@inner
def _within_tree(tree: Tree, masks: np.ndarray, gram: int) -> int:
    """Shorten a gram's context to the deepest node that the tree has."""
    depth = 0
    while depth + 1 < len(masks) and count_of(tree, gram & masks[depth + 1] & ~masks[0]):
        depth += 1
    return gram & masks[depth]
