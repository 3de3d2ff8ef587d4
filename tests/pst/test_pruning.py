import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_tree import model_of, texts, twin_of

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import TreeOptions
from cluseq_cli.model.contexts import spell
from cluseq_cli.pst.nodes import with_ancestors
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.pst.pruning import ENTRY_BYTES, pruned

PARAMETERS = TreeParameters(3, (0.0,), significance=3, p_min=0.01)
STRATEGIES = ["smallest-count", "longest-label", "expected-vector"]


def nodes_after_pruning(model, entries, strategy):
    options = TreeOptions(max_bytes=entries * ENTRY_BYTES, pruning=strategy)
    grams, counts = with_ancestors(model.estimator, *pruned(model.estimator, *model.forest.at(0), options))
    nodes = {}
    for gram, count in zip(grams.tolist(), counts, strict=True):
        nodes.setdefault(spell(model, gram)[:-1], {})[spell(model, gram)[-1]] = count
    return nodes


@pytest.mark.parametrize("strategy", STRATEGIES)
@given(family=texts, entries=st.integers(5, 80))
def test_the_tree_fills_the_cap_and_its_nodes_keep_their_counts(strategy, family, entries):
    model = model_of(PARAMETERS, [family])
    kept, whole = nodes_after_pruning(model, entries, strategy), twin_of(model, family).nodes
    size = sum(1 + len(node) for node in kept.values())
    assert size <= entries
    assert kept == whole or size + 5 > entries
    assert all(node == whole[context] and context[1:] in kept for context, node in kept.items())


@pytest.mark.parametrize(
    ("strategy", "worth"),
    [
        ("smallest-count", lambda context, node: node.total()),
        ("longest-label", lambda context, node: -len(context)),
        ("expected-vector", lambda context, node: node.total() >= PARAMETERS.significance),
    ],
)
@given(family=texts, entries=st.integers(5, 80))
def test_no_pruned_node_is_worth_more_than_one_that_stays(strategy, worth, family, entries):
    model = model_of(PARAMETERS, [family])
    kept, whole = nodes_after_pruning(model, entries, strategy), twin_of(model, family).nodes
    gone = [worth(context, node) for context, node in whole.items() if context not in kept]
    assert not gone or max(gone) <= min(worth(context, whole[context]) for context in kept)


def test_expected_vector_keeps_a_rare_surprise_over_a_common_commonplace():
    noise = "".join(np.random.default_rng(0).choice(list("ab"), 2_000))
    model = model_of(PARAMETERS, [[noise, *["cd"] * 20]])
    assert set(nodes_after_pruning(model, 7, "expected-vector")) == {"", "c"}
    assert "c" not in nodes_after_pruning(model, 12, "smallest-count")


def test_a_cap_below_the_root_is_refused():
    with pytest.raises(CluseqError, match=r"--max-memory.*60 bytes"):
        nodes_after_pruning(model_of(PARAMETERS, [["abcd"]]), 4, "smallest-count")
