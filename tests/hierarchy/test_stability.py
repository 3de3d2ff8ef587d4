import math

import numpy as np
from families import groups_of, runs
from hypothesis import given
from hypothesis import strategies as st

from cluseq_cli.core.ragged import weighted_medians
from cluseq_cli.hierarchy import stability
from cluseq_cli.hierarchy.dendrogram import Hierarchy


def cut(heights, weights, expected, **options):
    """Leaf i + 1 joins leaf i at `heights[i]`."""
    order = np.argsort(heights, kind="stable")
    merges = Hierarchy(len(weights), order, order + 1, -np.array(heights)[order])
    found = stability.stable_cut(
        merges, -merges.strength, np.array(weights, float), np.full(len(weights), expected), **options
    )
    return groups_of(merges.only(found.kept).labels())


def plain_best(heights, weights, expected, start, stop, above):
    """Try every cut of the leaves `start:stop`, with no stragglers."""

    def chance(height):
        return 1 / (1 + (expected / height) ** 5) if height else 0

    height, size = max(heights[start : stop - 1], default=0), sum(weights[start:stop])
    counted = min(size, sum(weights) - size) if height > expected else size
    whole = counted * (chance(above) - chance(height)), {frozenset(range(start, stop))}
    if stop - start == 1:
        return whole
    middle = heights.index(height) + 1
    sides = [
        plain_best(heights, weights, expected, *side, height) for side in ((start, middle), (middle, stop))
    ]
    apart = sides[0][0] + sides[1][0], sides[0][1] | sides[1][1]
    return whole if whole[0] >= apart[0] else apart


@given(
    st.permutations([0.011, 0.02, 0.03, 0.04, 0.047, 0.056, 0.07, 0.1, 0.2]),
    st.lists(st.integers(1, 50), min_size=10, max_size=10),
)
def test_the_cut_is_the_most_stable_of_all(heights, weights):
    assert cut(heights, weights, 0.05, stragglers=0) == plain_best(heights, weights, 0.05, 0, 10, math.inf)[1]


def test_the_cut_moves_to_a_gap_on_either_side_of_the_expected_height():
    assert cut([0.055, 0.2, 0.01], [1, 1, 1, 1], 0.05) == runs(1, 1, 2)
    assert cut([0.045, 0.055, 0.045, 0.2, 0.01], [1, 1, 1, 1, 3, 3], 0.05) == runs(4, 2)
    assert cut([0.01, 0.045, 0.01, 0.052, 0.01], [1] * 6, 0.05) == runs(2, 2, 2)


def test_stragglers_do_not_end_a_clusters_life():
    case = [0.042, 0.046, 0.05, 0.055, 0.06, 0.065], [50, 50, 1, 1, 1, 1, 100], 0.05
    assert cut(*case) == runs(6, 1)
    assert cut(*case, stragglers=0) == runs(*[1] * 7)


def test_a_bonus_for_size_takes_in_no_remote_straggler():
    assert cut([0.3, 0.3], [12, 1, 100], 0.05, size_bonus=0.5, stragglers=0.4) == runs(1, 1, 1)


def test_a_bonus_for_size_joins_a_small_cluster_whose_gap_is_slight():
    case = [0.052, 0.2], [2, 2, 9], 0.05
    assert (cut(*case), cut(*case, size_bonus=0.3)) == (runs(1, 1, 1), runs(2, 1))


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 4), st.integers(0, 2)), min_size=1))
def test_weighted_medians_match_repeating_the_values(rows):
    values, weights, owners = np.array(rows).T
    repeated = [sorted(np.repeat(values, weights * (owners == owner))) for owner in range(3)]
    assert weighted_medians(values, weights, owners, 3).tolist() == [
        it[(len(it) - 1) // 2] if it else 0 for it in repeated
    ]
