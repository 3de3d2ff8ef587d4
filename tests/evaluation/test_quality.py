import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

from cluseq_cli.evaluation.gates import failed_gates
from cluseq_cli.evaluation.matching import best_matching
from cluseq_cli.evaluation.quality import evaluate
from cluseq_cli.evaluation.truth import Truth


def measured(labels, clusters, missing=0, **options):
    """Both are strings with a character for each record; `?` is no label."""
    truth = Truth.from_labels([None if label == "?" else label for label in labels], missing)
    found = Truth.from_labels(list(clusters))
    return evaluate(truth, found.classes, found.names, **options)


def groups(marks):
    return [f"alone {index}" if mark == "-" else mark for index, mark in enumerate(marks)]


RECORDS = st.lists(st.tuples(st.sampled_from("abcd-"), st.sampled_from("abcde-")), min_size=2, max_size=40)


@given(RECORDS)
def test_measures_match_scikit_learn(records):
    labels, clusters = zip(*records, strict=True)
    overall = measured(labels, clusters).overall
    assert overall["ari"] == pytest.approx(metrics.adjusted_rand_score(groups(labels), groups(clusters)))
    nmi = metrics.normalized_mutual_info_score(groups(labels), groups(clusters))
    assert overall["nmi"] == pytest.approx(nmi, abs=1e-9)
    table = metrics.cluster.contingency_matrix(groups(labels), groups(clusters))
    real = table[:, table.sum(axis=0) > 1]
    assert overall["coverage"] == pytest.approx(real.sum() / len(records))
    assert overall["purity"] == pytest.approx(
        real.max(axis=0).sum() / real.sum() if real.size else math.nan, nan_ok=True
    )
    known = table[[len(name) == 1 for name in sorted(set(groups(labels)))]]
    best = known[linear_sum_assignment(known, maximize=True)].sum() / known.sum() if known.size else math.nan
    assert overall["accuracy"] == pytest.approx(best, nan_ok=True)


@given(RECORDS)
def test_measures_by_name_match_scikit_learn(records):
    labels, clusters = zip(*records, ("a", "a"), strict=True)
    classes = measured(labels, clusters, by_name=True).classes
    expected = metrics.precision_recall_fscore_support(
        labels, clusters, labels=classes.name, average=None, zero_division=0
    )
    assert np.allclose([classes.precision, classes.recall, classes.f1, classes.records], expected)


@pytest.mark.parametrize("seed", range(20))
def test_the_matching_is_one_to_one_and_of_greatest_weight(seed):
    random = np.random.default_rng(seed)
    table = random.integers(1, 2 + seed, (30, 25)) * (random.random((30, 25)) < 0.03 * (1 + seed % 5))
    rows, columns = np.nonzero(table)
    chosen = best_matching(rows, columns, table[rows, columns])
    assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)
    assert (
        table[rows[chosen], columns[chosen]].sum() == table[linear_sum_assignment(table, maximize=True)].sum()
    )


def test_each_class_is_measured_against_its_cluster():
    evaluation = measured("aaaabbbccd-?", "11122223--21")
    assert evaluation.classes.cluster == ["1", "2", "-", "-"]
    assert evaluation.classes.precision.tolist() == [1, 3 / 5, 0, 1]
    assert evaluation.classes.recall.tolist() == [3 / 4, 1, 0, 1]
    assert (evaluation.labelled, evaluation.unlabelled) == (11, 1)


def test_very_many_classes_need_no_dense_table():
    classes = np.arange(400_000) // 2
    names = tuple(map(str, range(200_000)))
    assert evaluate(Truth(names, classes), classes[::-1], names).overall["f1"] == 1


@pytest.mark.parametrize(
    ("evaluation", "minimums", "reason"),
    [
        (measured("aabb", "1122"), {"purity": 1, "nmi": 1, "f1": 1}, None),
        (measured("aabb", "1112"), {"purity": 0.9}, "purity is 0.666667, below 0.9"),
        (measured("aabb", "----"), {"purity": 0, "coverage": 0}, "purity is undefined"),
        (measured("aabb", "1122", missing=1), {"purity": 0.5}, "lacks 1 labelled id"),
        (measured("aabb", "1122", missing=1), {}, None),
        (measured("aabbb", "11---"), {"purity": 0.9}, "only 40.0%"),
        (measured("aabbb", "11234"), {"purity": 0.9}, "only 40.0%"),
        (measured("aabbb", "11---"), {"purity": 0.9, "coverage": 0.3}, None),
        (measured("aa---", "11---"), {"purity": 0.9}, None),
        (measured("a", "-"), {"ari": 0.9, "coverage": 0}, "ari is undefined"),
    ],
)
def test_gates(evaluation, minimums, reason):
    reasons = failed_gates(evaluation, minimums)
    assert reasons == [] if reason is None else reason in "".join(reasons)
