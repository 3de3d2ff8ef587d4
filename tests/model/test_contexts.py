import math
from dataclasses import replace

import pytest
from hypothesis import given
from plain_tree import model_of, texts, twin_of

from cluseq_cli.model.contexts import spell, telling_contexts
from cluseq_cli.pst.nodes import nodes_of
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.tokenizing.events import Events

PARAMETERS = TreeParameters(3, (1.0,))


@given(texts)
def test_nodes_match_the_plain_tree(family):
    model = model_of(PARAMETERS, [family])
    nodes, plain = nodes_of(model.estimator, *model.forest.at(0)), twin_of(model, family).nodes
    contexts = [spell(model, key) for key in nodes.keys.tolist()]
    assert sorted(contexts) == sorted(plain)
    for context, _, depth, parent, count, width, divergence in zip(contexts, *nodes, strict=True):
        own, above = plain[context], plain[context[1:]]
        assert (depth, contexts[parent], count, width) == (len(context), context[1:], own.total(), len(own))
        terms = (n / count * math.log(n / count / above[symbol] * above.total()) for symbol, n in own.items())
        assert divergence == pytest.approx(sum(terms), abs=1e-9)


def test_classes_events_and_spaces_are_spelt_readably():
    def longest(model):
        return spell(model, int(model.forest.grams.max()))

    assert longest(model_of(replace(PARAMETERS, classes=("ac", "b", "d")), [["cbda"]])) == "[ac]bda"
    assert longest(replace(model_of(PARAMETERS, [["cbda"]]), tokenizer=Events())) == "c b d a"
    assert longest(model_of(PARAMETERS, [["a b"]], tuple("? ab"))) == "a␣b"


def test_telling_contexts_leave_out_what_all_trees_share():
    model = model_of(PARAMETERS, [["abcd", "ddca"] * 20, ["abcd", "bbac"] * 20, [""]])
    assert telling_contexts(model, 1) == [["ddca"], ["bbac"], []]


def test_telling_contexts_do_not_repeat_each_others_parts():
    assert telling_contexts(model_of(PARAMETERS, [["abcd"] * 50])) == [["abcd"]]
