import json
from dataclasses import replace

import pytest
from plain_tree import model_of

from cluseq_cli.engines.paper.rule import Rule
from cluseq_cli.model.file import write_model
from cluseq_cli.pst.parameters import TreeParameters


@pytest.fixture
def save(tmp_path):
    def save_with(**changes):
        parameters = TreeParameters(2, (0.0,), significance=3)
        model = model_of(parameters, [["a b"] * 3 + ['a"'], ["bbbb"]], ("", *' "ab'))
        with (tmp_path / "m.pst").open("wb") as stream:
            write_model(replace(model, **changes), stream)

    return save_with


def test_the_trees_are_listed_with_sizes_and_marks(cluseq, save):
    save()
    first, second = json.loads(cluseq("inspect", "m.pst", "--format", "json").stdout)
    assert [first[name] for name in ("cluster", "records", "symbols", "nodes")] == ["family0", 4, 11, 4]
    assert "a␣b" in first["marks"]
    assert second["bytes"] == 3 * 2 * 12


def test_the_next_symbol_after_a_context_that_ends_in_a_space(cluseq, save):
    save()
    rows = cluseq("inspect", "m.pst", "--tree", "family0", "--context", "a ").stdout.splitlines()
    assert rows[0] == "cluster\tsymbol\tprobability\tbackground"
    assert rows[1].startswith("family0\tb\t1\t")
    assert len(rows) == 5


@pytest.mark.parametrize("name", ["tree.dot", "tree.gv"])
def test_a_tree_is_drawn(cluseq, save, tmp_path, name):
    save()
    cluseq("inspect", "m.pst", "--tree", "family0", "--nodes", 2, "-o", name)
    graph = (tmp_path / name).read_text()
    assert r'[label="a (4)\n␣ 0.75, \" 0.25"]' in graph
    assert graph.count("->") == 1


@pytest.mark.parametrize(
    ("changes", "words", "message"),
    [
        ({}, ["--dot"], "choose it with --tree"),
        ({}, ["--tree", "other"], "no tree 'other'"),
        ({}, ["--dot", "--context", "a"], "--context applies only"),
        ({"rule": type("Other", (Rule,), {"engine": "os.path"})()}, [], "unknown engine"),
        ({"rule": type("Other", (Rule,), {"engine": "templates"})()}, [], "`rule` is not valid"),
    ],
)
def test_bad_requests_and_models_are_refused(cluseq, save, changes, words, message):
    save(**changes)
    assert message in cluseq("inspect", "m.pst", *words, status=2).stderr


def test_a_compressed_model_names_events_that_hold_spaces(cluseq, tmp_path):
    (tmp_path / "visits.txt").write_text("GET /a,GET /b,GET /a,GET /b,POST /c\n" * 3)
    cluseq("build-pst", "visits.txt", "--separator", ",", "-o", "m.pst.gz")
    assert (tmp_path / "m.pst.gz").read_bytes().startswith(b"\x1f\x8b")
    assert "GET /a > GET /b" in cluseq("inspect", "m.pst.gz").stdout
