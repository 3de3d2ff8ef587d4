"""How well clusters agree with known classes. `docs/formats.md` defines each measure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.evaluation.matching import best_matching
from cluseq_cli.evaluation.truth import OUTLIER, UNLABELLED, Truth


class ClassQuality(NamedTuple):
    """A row for each class."""

    name: list[str]
    records: np.ndarray
    cluster: list[str]  # the one matched with it, or "-"
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray


@dataclass(frozen=True)
class Evaluation:
    overall: dict[str, float]  # NaN where a measure is undefined
    classes: ClassQuality
    labelled: int
    unlabelled: int
    missing: int  # labelled ids that the input lacks
    clustered_share: float  # of the labelled records that are not outliers


class _Contingency:
    """The filled cells of classes by clusters. An outlier or unclustered record is a group of one."""

    def __init__(
        self, classes: np.ndarray, class_count: int, clusters: np.ndarray, cluster_count: int
    ) -> None:
        self.total = len(classes)
        alone = np.arange(self.total)
        rows = np.where(classes == OUTLIER, class_count + alone, classes)
        columns = np.where(clusters == UNCLUSTERED, cluster_count + alone, clusters)
        width = cluster_count + self.total
        cells, self.counts = np.unique(rows * width + columns, return_counts=True)
        self.row, self.column = np.divmod(cells, width)
        self.row_sizes, self.column_sizes = np.bincount(rows), np.bincount(columns)


def evaluate(
    truth: Truth, clusters: np.ndarray, names: Sequence[str], *, by_name: bool = False
) -> Evaluation:
    """Measure each record's cluster (a place in `names`, or UNCLUSTERED) against its class.

    With `by_name` a class is matched with the cluster of the same name, which may hold a single record.
    """
    labelled = truth.classes != UNLABELLED
    table = _Contingency(truth.classes[labelled], len(truth.names), clusters[labelled], len(names))
    known = table.row < len(truth.names)
    clustered = table.column < len(names) if by_name else table.column_sizes[table.column] > 1
    matched = _same_names(table, truth.names, names) if by_name else _best_pairs(table, known)
    members = table.counts[known].sum()
    # A record that was left alone has found its class only if it is all of that class.
    credited = clustered[matched] | (table.row_sizes[table.row[matched]] == 1)
    classes = _class_quality(table, matched[credited], truth.names, names)
    commonest = np.zeros(len(table.column_sizes), np.int64)
    np.maximum.at(commonest, table.column[clustered], table.counts[clustered])
    overall = {
        "purity": _share(commonest.sum(), table.counts[clustered].sum()),
        "precision": _share(classes.precision.sum(), len(truth.names)),
        "recall": _share(classes.recall.sum(), len(truth.names)),
        "f1": _share(classes.f1.sum(), len(truth.names)),
        "accuracy": _share(table.counts[matched].sum(), members),
        "ari": _adjusted_rand_index(table),
        "nmi": _normalized_mutual_information(table),
        "coverage": _share(table.counts[clustered].sum(), table.total),
    }
    clustered_share = _share(table.counts[clustered & known].sum(), members)
    return Evaluation(
        overall, classes, table.total, len(clusters) - table.total, truth.missing, clustered_share
    )


def _best_pairs(table: _Contingency, known: np.ndarray) -> np.ndarray:
    """Of two clusters that hold equally much of a class, prefer the smaller."""
    cells = np.flatnonzero(known)
    cells = cells[np.argsort(table.column_sizes[table.column[cells]], kind="stable")]
    return cells[best_matching(table.row[cells], table.column[cells], table.counts[cells])]


def _same_names(table: _Contingency, class_names: Sequence[str], cluster_names: Sequence[str]) -> np.ndarray:
    number = {name: index for index, name in enumerate(cluster_names)}
    namesake = np.full(len(table.row_sizes), UNCLUSTERED)
    namesake[: len(class_names)] = [number.get(name, UNCLUSTERED) for name in class_names]
    return np.flatnonzero(namesake[table.row] == table.column)


def _class_quality(
    table: _Contingency, matched: np.ndarray, class_names: Sequence[str], cluster_names: Sequence[str]
) -> ClassQuality:
    count, row, column = len(class_names), table.row[matched], table.column[matched]
    found, claimed, cluster = np.zeros(count), np.ones(count), np.full(count, len(cluster_names))
    found[row], claimed[row] = table.counts[matched], table.column_sizes[column]
    cluster[row] = np.minimum(column, len(cluster_names))
    sizes = table.row_sizes[:count]
    partners = np.array([*cluster_names, "-"], object)[cluster].tolist()
    f1 = 2 * found / (claimed + sizes)
    return ClassQuality(list(class_names), sizes, partners, found / claimed, found / sizes, f1)


def _adjusted_rand_index(table: _Contingency) -> float:
    if table.total < 2:
        return math.nan
    together, in_classes, in_clusters = (
        int((sizes * (sizes - 1) // 2).sum()) for sizes in (table.counts, table.row_sizes, table.column_sizes)
    )
    pairs, chance = math.comb(table.total, 2), in_classes * in_clusters
    ceiling = (in_classes + in_clusters) * pairs - 2 * chance
    return 2 * (together * pairs - chance) / ceiling if ceiling else 1.0


def _normalized_mutual_information(table: _Contingency) -> float:
    if table.total < 2:
        return math.nan
    joint, of_classes, of_clusters = map(_entropy, (table.counts, table.row_sizes, table.column_sizes))
    apart = of_classes + of_clusters
    return max(0.0, 2 * (apart - joint) / apart) if apart else 1.0


def _entropy(sizes: np.ndarray) -> float:
    shares = np.sort(sizes[sizes > 0]) / sizes.sum()  # sorted, so that equal partitions give equal sums
    return float(-(shares * np.log(shares)).sum())


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
