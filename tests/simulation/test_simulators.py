import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.simulation.sessions import simulate_sessions
from cluseq_cli.simulation.trees import LARGEST_ALPHABET, draw, letters, random_tree, simulate_trees

SMALL = {"count": 200, "length": 100, "alphabet_size": 100, "clusters": 4, "outliers": 0.1}


def nodes_by_context(tree, context=(), node=0):
    found = {context: node}
    for symbol in np.flatnonzero(tree.children[node]).tolist():
        found |= nodes_by_context(tree, (symbol, *context), tree.children[node, symbol])
    return found


def longest_node(nodes, history):
    return next(
        tuple(history[start:]) for start in range(len(history) + 1) if tuple(history[start:]) in nodes
    )


@pytest.mark.parametrize("alphabet_size", [2, 5, 100])
def test_draw_follows_the_longest_context_that_is_a_node(alphabet_size):
    random = np.random.default_rng(alphabet_size)
    tree, chances, offsets = random_tree(alphabet_size, random), random.random(300), [0, 0, 1, 120, 300]
    nodes, expected = nodes_by_context(tree), []
    for start, stop in pairwise(offsets):
        for chance in chances[start:stop]:
            vector = tree.cumulative[nodes[longest_node(nodes, expected[start:])]]
            expected.append(np.searchsorted(vector, chance, side="right"))
    assert draw(tree, np.array(offsets), chances).tolist() == expected


def test_contexts_of_every_depth_are_used():
    random = np.random.default_rng(0)
    tree = random_tree(100, random)
    symbols, nodes = draw(tree, np.array([0, 20_000]), random.random(20_000)).tolist(), nodes_by_context(tree)
    depths = {len(longest_node(nodes, symbols[start : start + 6])) for start in range(19_000)}
    assert depths == {0, 1, 2, 3, 4}


def test_the_sample_has_the_shape_asked_for():
    texts, labels = simulate_trees(**SMALL)
    assert Counter(labels) == {"-": 20, "tree1": 45, "tree2": 45, "tree3": 45, "tree4": 45}
    assert set("".join(texts)) == set(letters(100))
    assert np.mean([len(text) for text in texts]) == pytest.approx(100, rel=0.05)


def test_the_seed_decides_the_sample():
    assert (
        simulate_trees(**SMALL, seed=1) == simulate_trees(**SMALL, seed=1) != simulate_trees(**SMALL, seed=2)
    )


def test_letters_survive_normalisation_and_case_folding():
    text = letters(LARGEST_ALPHABET)
    assert len(set(text)) == LARGEST_ALPHABET
    assert text.isalpha()
    assert {unicodedata.normalize(form, text.casefold()) for form in ("NFC", "NFKD")} == {text}


@pytest.mark.parametrize(
    ("change", "option"), [({"alphabet_size": 1}, "--alphabet"), ({"count": 3}, "--count")]
)
def test_impossible_shapes_are_refused(change, option):
    with pytest.raises(CluseqError, match=option):
        simulate_trees(**SMALL | change)


@pytest.mark.parametrize(
    ("model", "site", "row"),
    [
        ("M1", "(", {"a": 0.5, "b": 0.25, "c": 0.16, "d": 0.07, "e": 0.02}),
        ("M2", "a", {"c": 0.07, "b": 0.02, "f": 0.5, "d": 0.25, "e": 0.16}),
        ("M3", "a", {"e": 0.25, "d": 0.16, "f": 0.07, "b": 0.02, "c": 0.5}),
    ],
)
def test_sessions_follow_table_6(model, site, row):
    texts, labels = simulate_sessions(count=9_000, length=11)
    sessions = [["(", *text.split()] for text, label in zip(texts, labels, strict=True) if label == model]
    following = Counter(after for visits in sessions for before, after in pairwise(visits) if before == site)
    assert {after: count / following.total() for after, count in following.items()} == pytest.approx(
        row, abs=0.03
    )
