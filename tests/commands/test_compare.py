import csv
import io
import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from Bio import Phylo
from click.testing import CliRunner

from cluseq_cli.commands.main import cli
from cluseq_cli.core.settings import QUALITY_MEASURES

S1, S2 = "efahecfeagyhbffaebyxcgediy", "jmmandopbmqnaoqbjdnnamdocq"


@pytest.fixture
def run(tmp_path, monkeypatch, samples, capfd):
    """Run a command line in this process, beside some small inputs."""
    monkeypatch.chdir(tmp_path)
    for name, sample in ("sessions.txt", "table7.txt"), ("labels.tsv", "table7.labels.tsv"):
        (tmp_path / name).write_bytes((samples / sample).read_bytes())
    (tmp_path / "two.txt").write_text(f"{S1}\n{S2}\n")
    (tmp_path / "words.txt").write_text("kitten\nsitting\nkitten\nmitten\n")
    (tmp_path / "odd.fa").write_text(">a_b\nMKVLAW\n>it's(1):x;\nMKVLEW\n>[c],d\nWWPHHE\n>a_b2\nMKVLAW\n")

    def run(line, status=0):
        done = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
        assert done.exit_code == status, done.stderr
        return SimpleNamespace(stdout=capfd.readouterr().out, stderr=done.stderr)

    return run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE))


def test_methods_side_by_side_with_a_gate_that_each_must_pass(cluseq, samples, tmp_path):
    labelled = samples / "table7.txt", "--labels", samples / "table7.labels.tsv"
    extras = "--min", "purity=0.91", "--report", "classes.tsv", "--html", "page.html"
    done = cluseq("compare", *labelled, "--methods", "hasse,levenshtein", *extras, status=1)
    hasse, levenshtein = rows_of(done.stdout)
    assert list(hasse) == ["method", "clusters", *QUALITY_MEASURES, "seconds", "told"]
    assert (hasse["method"], hasse["clusters"], hasse["purity"]) == ("hasse", "3", "0.95")
    assert levenshtein["told"] == "K=3, the number of classes"
    assert "gate failed: levenshtein" in done.stderr and "gate failed: hasse" not in done.stderr
    assert len(rows_of((tmp_path / "classes.tsv").read_text())) == 6
    page = (tmp_path / "page.html").read_text()
    assert "levenshtein" in page and "table7.txt" in page


def test_every_method_runs(run):
    rows = rows_of(run("compare sessions.txt --methods all --labels labels.tsv --states 4 -c 5").stdout)
    assert [row["method"] for row in rows if not row["told"]] == ["cluseq", "cluseq-paper", "stc"]
    assert len(rows) == 14


def test_documents_are_compared_by_their_words(run, samples):
    labelled = f"{samples / 'tickets.jsonl'} --labels {samples / 'tickets.labels.tsv'}"
    rows = rows_of(run(f"compare {labelled} --tokens words --methods stc,qgram --q 1").stdout)
    assert [float(row["ari"]) > 0.3 for row in rows] == [True, True]


def test_without_labels_methods_are_held_against_each_other(run):
    hasse, qgram = json.loads(
        run("compare sessions.txt --methods hasse,qgram --clusters 3 --format json").stdout
    )
    assert hasse["ari:hasse"] == qgram["ari:qgram"] == 1 > hasse["ari:qgram"] == qgram["ari:hasse"] > 0.5


def test_a_rival_is_told_what_another_method_found(run):
    qgram, paper = rows_of(run("compare sessions.txt --methods qgram,cluseq-paper -c 5").stdout)
    assert qgram["told"] == f"K={max(int(paper['clusters']), 1)}, after cluseq-paper"


def test_the_rehearsal_of_a_method_says_nothing(run):
    assert "found only" not in run("compare sessions.txt --methods cluseq --clusters 3").stderr


def test_pairs_come_in_input_order(run):
    assert run("compare words.txt --pairs --measure levenshtein").stdout.splitlines() == [
        "a\tb\tvalue", "1\t2\t3", "1\t3\t0", "1\t4\t1", "2\t3\t3", "2\t4\t3", "3\t4\t1",
    ]  # fmt: skip


def test_one_record_has_no_pairs(run):
    assert run("compare words.txt --pairs --id 2").stdout == "a\tb\tvalue\n"
    assert run("compare words.txt --newick --id 2").stdout == "2;\n"


def test_ids_that_inputs_share_are_told_apart(run):
    (row,) = rows_of(run("compare two.txt words.txt --preset text --pairs --id 2").stdout)
    assert (row["a"], row["b"]) == ("two.txt:2", "words.txt:2")


def test_a_matrix_holds_values_and_phylip_distances(run, tmp_path):
    assert run("compare two.txt --matrix").stdout == "id\t1\t2\n1\t27\t3.06845\n2\t3.06845\t27\n"
    assert json.loads(run("compare two.txt --matrix --format json").stdout)["values"][0] == [27, 3.06845]
    run("compare two.txt --matrix -o two.phy")
    assert (tmp_path / "two.phy").read_text() == "    2\n1          0 23.9315\n2          23.9315 0\n"


def test_phylip_gets_names_that_it_accepts(run):
    def names(inputs):
        return [
            row[:10].strip()
            for row in run(f"compare {inputs} --matrix --format phylip").stdout.splitlines()[1:]
        ]

    assert names("two.txt words.txt") == ["1_1", "1_2", "2_1", "2_2", "2_3", "2_4"]
    assert names("odd.fa") == ["a_b", "it's_1__x_", "_c__d", "a_b2"]


def test_newick_keeps_odd_names_and_the_distances(run):
    tree = Phylo.read(io.StringIO(run("compare odd.fa --newick --measure levenshtein").stdout), "newick")
    leaves = {leaf.name: leaf for leaf in tree.get_terminals()}
    assert leaves.keys() == {"a_b", "it's(1):x;", "[c],d", "a_b2"}
    distances = [tree.distance(leaves["a_b"], leaves[name]) for name in ("a_b2", "it's(1):x;", "[c],d")]
    assert distances == pytest.approx([0, 1 / 6, 1], abs=1e-5)


def test_a_chain_deeper_than_recursion_is_written(run, tmp_path):
    (tmp_path / "chain.txt").write_text("".join(f"{number}\n" for number in range(1500)))
    tree = run("compare chain.txt --preset events --newick --measure levenshtein --linkage single").stdout
    assert tree.count("(") == tree.count(")") == 1499


def test_explain_lists_the_edges_of_both_directions(run):
    done = run("compare two.txt --explain")
    totals = [
        sum(float(row["weight"]) for row in rows_of(done.stdout) if row["referring"] == name) for name in "21"
    ]
    assert totals == pytest.approx([2.72738, 3.40952], abs=1e-4)
    assert "Hasse similarity 3.06845" in done.stderr
    assert run("compare two.txt --explain --format dot").stdout.count("->") == len(rows_of(done.stdout))


def test_a_sample_ignores_the_order_of_the_input(run, tmp_path):
    (tmp_path / "back.txt").write_text("\n".join((tmp_path / "sessions.txt").read_text().split()[::-1]))
    there, back = (
        json.loads(run(f"compare {name} --matrix --format json --sample 7").stdout)
        for name in ("sessions.txt", "back.txt")
    )
    assert len(there["ids"]) == 7
    assert np.array_equal(there["values"], np.flip(back["values"]))


def test_models_of_different_alphabets_are_compared_by_their_trees(run, tmp_path):
    for name, line in {"one": "b c d", "like": "b c d " * 9 + "a", "unlike": "d c b"}.items():
        (tmp_path / f"{name}.txt").write_text(f"{line} " * 50)
        run(f"build-pst {name}.txt --preset events -o {name}.pst")
    for measure in "kl", "variational":
        rows = rows_of(run(f"compare one.pst like.pst unlike.pst --pairs --measure {measure}").stdout)
        assert 0 < 5 * float(rows[0]["value"]) < float(rows[1]["value"])
    assert "--measure kl or variational" in run("compare one.pst like.pst --pairs", status=2).stderr
    assert "not a model" in run("compare one.pst two.txt --pairs --measure kl", status=2).stderr


def test_cluster_takes_a_rival_and_describes_its_groups(run, tmp_path):
    done = run(
        "cluster sessions.txt --method hasse --linkage complete --clusters 3 --summary s.tsv --html p.html"
    )
    assert {row["cluster"] for row in rows_of(done.stdout)} == {"1", "2", "3"}
    assert all(row["marks"] for row in rows_of((tmp_path / "s.tsv").read_text()))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare two.txt --methods hase", "'hase' is not one of"),
        ("compare two.txt --methods hasse", "give --clusters or --labels"),
        ("compare two.txt --pairs --matrix", "not both"),
        ("compare two.txt --measure d2", "--measure applies only to"),
        ("compare two.txt --pairs --labels labels.tsv", "--labels applies only to"),
        ("compare two.txt --pairs --window 9", "--window applies only to the method d2"),
        ("compare two.txt --pairs --linkage single", "--linkage applies only to"),
        ("compare two.txt --pairs --format phylip", "--pairs writes tsv or json"),
        ("compare two.txt --pairs --id 7", "no id '7'"),
        ("compare two.txt --pairs --measure d2 --word 6", "at most --window"),
        (
            "compare two.txt --pairs --measure smith-waterman --gap-open 1 --gap-extend 2",
            "at least --gap-extend",
        ),
        ("compare words.txt --explain", "--id A --id B"),
        ("cluster two.txt --method hmm", "give --clusters"),
        ("cluster two.txt --method hmm --clusters 2 --save-model m", "--save-model applies only to"),
    ],
)
def test_bad_usage_is_explained(run, line, message):
    assert message in run(line, status=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_too_many_pairs_are_refused_under_a_memory_limit(cluseq):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    lines = "".join(f"{number} a\n" for number in range(30_000))
    done = cluseq("compare", "-", "--pairs", stdin=lines, status=2, preexec_fn=limit)
    assert "449,985,000 pairs" in done.stderr and "--sample" in done.stderr and not done.stdout
