"""`cluster --from-model`, and the same from Python."""

import random
from pathlib import Path

import pytest
from families import DNA, family, mutated

import cluseq_cli as api

FORMAT_1 = Path(__file__).parent / "model" / "format_1"


def fasta(path, sequences):
    path.write_text("".join(f">{path.stem}{row}\n{each}\n" for row, each in enumerate(sequences)))
    return path


def reopened(model, tmp_path):
    model.save(tmp_path / "saved.pst")
    return api.load(tmp_path / "saved.pst")


def lines(seed, count, letters):
    rng = random.Random(seed)
    return ["".join(rng.choices(letters, k=80)) for _ in range(count)]


def test_old_families_keep_their_numbers_and_a_loner_finds_its_twin(cluseq, tmp_path):
    first, second, third, twins = (family(seed, 8, 150, 0.15) for seed in range(4))
    fasta(tmp_path / "old.fa", [*first[:6], *second[:4], twins[0]])
    fasta(tmp_path / "new.fa", [*second[4:6], *third[:3], twins[1]])
    cluseq("cluster", "old.fa", "--save-model", "m.pst")
    outputs = ("--summary", "s.tsv", "--split", "parts", "--html", "p.html", "--representatives", "r.fa")
    done = cluseq("cluster", "new.fa", "--from-model", "m.pst", "--save-model", "m.pst", *outputs)
    assert [row.split("\t")[1] for row in done.stdout.splitlines()[1:]] == list("223334")
    summary = (tmp_path / "s.tsv").read_text().splitlines()[1:]
    assert [row.split("\t")[:2] for row in summary] == [["2", "2"], ["3", "3"], ["4", "1"]]
    assert {path.stem for path in (tmp_path / "parts").iterdir()} == {f"cluseq-cluster-{n}" for n in "234"}
    grown = api.load(tmp_path / "m.pst")
    assert api.score(grown, files=tmp_path / "old.fa").labels == [1] * 6 + [2] * 4 + [4]
    assert (grown.inner.sizes.tolist(), grown.inner.unclustered, grown.inner.loners.size) == (
        [6, 6, 3, 2],
        0,
        0,
    )
    refused = cluseq("cluster", "new.fa", "--from-model", "m.pst", "-o", "m.pst", status=2)
    assert "also an input" in refused.stderr
    refused = cluseq("cluster", "new.fa", "--from-model", "m.pst", "--depth", "2", status=2)
    assert "--depth applies only to a new model" in refused.stderr


def test_a_group_of_orthologues_takes_no_paralogue(tmp_path):
    gene, paralogue = family(1, 2, 200, 0.25)
    rng = random.Random(2)
    old = [fasta(tmp_path / f"{name}.fa", [mutated(rng, gene, 0.05)]) for name in "ab"]
    new = fasta(tmp_path / "c.fa", [mutated(rng, gene, 0.05), paralogue])
    model = reopened(api.cluster(files=old, granularity="fine").model, tmp_path)
    assert api.cluster(files=new, from_model=model).labels == [1, None]


def test_one_new_family_of_genes_is_not_taken_for_a_marker():
    old = [gene for seed in range(8) for gene in family(seed, 5, 400, 0.08, DNA)]
    model = api.cluster(old, preset="dna").model
    assert api.cluster(family(9, 6, 400, 0.08, DNA), from_model=model).labels == [9] * 6


def test_an_identity_model_brings_its_identity(tmp_path):
    one, other = family(1, 2, 200, 0.15)
    model = reopened(api.cluster([one], preset="protein", identity=0.9).model, tmp_path)
    assert api.cluster([one[:150], other, other[:150]], from_model=model).labels == [1, 2, 2]
    with pytest.raises(api.CluseqError, match=r"made with --identity 0\.9"):
        api.cluster([other], from_model=model, identity=0.8)


def test_new_letters_widen_the_alphabet_and_change_no_old_score(tmp_path):
    old = lines(1, 100, "abc") + lines(2, 60, "def")
    before = api.cluster(old, preset="text")
    after = api.cluster(lines(3, 60, "ghijklmnop"), from_model=before.model)
    assert set(after.labels) - {None} == {len(before.clusters) + 1}
    assert api.score(reopened(after.model, tmp_path), old).members == api.score(before.model, old).members


def test_the_tails_of_old_families_make_no_cluster():
    kinds = ("aabc" * 3 + "def", "ddef" * 3 + "abc")
    model = api.cluster(lines(1, 200, kinds[0]) + lines(2, 200, kinds[1]), preset="text").model
    assert api.cluster(lines(3, 3000, kinds[0]) + lines(4, 3000, kinds[1]), from_model=model).model.names == [
        1,
        2,
    ]


def test_logs_grow_beside_labels_with_values():
    model = api.train(["disk 1 is full", "user 7 signed in"], labels=["disk", "login"], preset="log")
    found = api.cluster(["fan 3 stopped", "user 9 signed in", "fan 4 stopped"], from_model=model, values=True)
    assert (found.labels, found.values) == (["3", "login", "3"], [["3"], ["9"], ["4"]])


def test_a_new_form_of_an_old_template_keeps_its_number():
    model = api.cluster([f"status installed lib{n}:amd64 1.{n}" for n in range(5)], preset="log").model
    names = [
        f"lib{first}-{second}" for first in ("gd", "xml", "ssl", "tiff") for second in ("dev", "bin", "doc")
    ]
    new = [f"status installed {name}:amd64 2.1" for name in names]
    assert api.score(model, new).labels == [None] * 12
    assert api.cluster(new, from_model=model).labels == [1] * 12


@pytest.mark.parametrize(
    ("name", "new"),
    [
        ("homology", family(1, 5, 150, 0.15)),
        ("markers", family(1, 5, 400, 0.01, DNA)),
        ("composition", lines(1, 60, "uvwxyz")),
        ("templates", [f"Jun  1 00:39:39 south fan[{n}]: rotor {n} has stopped" for n in range(5)]),
    ],
)
def test_a_model_of_format_1_grows(name, new, tmp_path):
    model, old = api.load(FORMAT_1 / f"{name}.pst"), FORMAT_1 / f"{name}.input"
    found = api.cluster(new, from_model=model)
    grown = reopened(found.model, tmp_path)
    assert len(grown.names) == len(model.names) + 1
    assert set(found.labels) - {None} == {grown.names[-1]}
    assert api.score(grown, new).labels == found.labels
    assert api.score(grown, files=old).labels == api.score(model, files=old).labels


def test_a_model_of_the_paper_does_not_grow():
    with pytest.raises(api.CluseqError, match="cannot grow"):
        api.cluster(["abc"], from_model=api.load(FORMAT_1 / "paper.pst"))
