from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_tree import ALPHABET, encoded, model_of, texts, twin_of

from cluseq_cli.pst import profiles as module
from cluseq_cli.pst.counting import grams_of
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.pst.profiles import forest_of, profiles_of, score_left_out, score_profiles
from cluseq_cli.runtime.workers import Workers

families = st.lists(texts, min_size=1, max_size=3)
shapes = st.sampled_from(
    [
        TreeParameters(2, (3.0, 5.0), background_share=0.1),
        TreeParameters(9, (2.0,)),  # too deep for a direct table
        TreeParameters(3, (0.0,), significance=2, p_min=0.01),
    ]
)


def prepared(parameters, groups):
    model, every = model_of(parameters, groups), [text for group in groups for text in group]
    members = Members.from_labels(np.repeat(np.arange(len(groups)), list(map(len, groups))))
    return model, every, profiles_of(model.estimator, encoded(every, ALPHABET)), members


@given(shapes, families)
def test_rows_count_the_known_grams(parameters, groups):
    model, every, profiles, _ = prepared(parameters, groups)
    backwards = profiles.take(np.arange(len(every))[::-1])
    for row, text in enumerate(reversed(every)):
        entries = slice(*backwards.offsets[row : row + 2])
        found = zip(backwards.grams[backwards.columns[entries]], backwards.counts[entries], strict=True)
        assert dict(found) == Counter(filter(None, grams_of(model.estimator, encoded([text]), np.arange(1))))
        assert backwards.lengths[row] == len(text.replace("?", ""))


@given(shapes, families, st.sampled_from([1, 1_000_000]))
def test_trees_equal_those_counted_from_the_sequences(monkeypatch, parameters, groups, symbols):
    monkeypatch.setattr(module, "_COUNTING_SYMBOLS", symbols)
    model, _, profiles, members = prepared(parameters, groups)
    forest = forest_of(profiles, members, Workers(2))
    for tree in range(len(groups)):
        assert sorted(zip(*forest.at(tree), strict=True)) == list(zip(*model.forest.at(tree), strict=True))


@given(shapes, families, st.sampled_from([1, 1_000_000]))
def test_scores_match_the_plain_tree(monkeypatch, parameters, groups, cells):
    monkeypatch.setattr(module, "_TABLE_CELLS", cells)
    monkeypatch.setattr(module, "_BATCH_SYMBOLS", cells)
    model, every, profiles, _ = prepared(parameters, groups)
    expected = [[sum(twin_of(model, group).log_ratios(text)) for group in groups] for text in every]
    assert score_profiles(model.forest, model.estimator, profiles, Workers(2)) == pytest.approx(
        np.array(expected), abs=1e-3
    )


@given(shapes, families, st.sampled_from([1, 1_000_000]))
def test_a_member_is_scored_by_the_tree_of_the_others(monkeypatch, parameters, groups, symbols):
    monkeypatch.setattr(module, "_BATCH_SYMBOLS", symbols)
    model, _, profiles, members = prepared(parameters, groups)
    expected = [
        sum(twin_of(model, group[:at] + group[at + 1 :]).log_ratios(text))
        for group in groups
        for at, text in enumerate(group)
    ]
    assert score_left_out(model.forest, model.estimator, profiles, members, Workers(2)) == pytest.approx(
        expected, abs=1e-3
    )
