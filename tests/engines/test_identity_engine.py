import csv
import io
import json
import random

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from families import DNA, PROTEIN, family, mutated, other_strand, random_sequence
from hypothesis import given
from hypothesis import strategies as st

import cluseq_cli as api
from cluseq_cli.api.families import cluster_texts
from cluseq_cli.core.settings import Settings, TokenOptions
from cluseq_cli.runtime.workers import ONE_THREAD, Workers
from cluseq_cli.seqsearch.identity import index as table
from cluseq_cli.seqsearch.identity import search as covers


def remove_redundancy(texts, identity, preset="protein", workers=ONE_THREAD, **options):
    """Return each text's representative, as a text, and its identity to that."""
    found = cluster_texts(texts, Settings(preset, identity=identity, **options), workers)
    labels = found.clustering.labels().tolist()
    chosen = {labels[record]: texts[record] for record in np.flatnonzero(found.preference)}
    return [chosen[label] for label in labels], found.clustering.score.tolist()


def changed(text, places, letters=PROTEIN):
    following = dict(zip(letters, letters[1:] + letters[0], strict=True))
    return "".join(following[letter] if at in places else letter for at, letter in enumerate(text))


def write_fasta(path, named):
    path.write_text("".join(f">{name}\n{text}\n" for name, text in named.items()))


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def varied_families(letters, rate):
    rng = random.Random(1)
    texts = [text for seed in range(4) for text in family(seed, 16, 90 + 40 * seed, rate, letters)]
    return [text[rng.randrange(12) : len(text) - rng.randrange(12)] for text in texts]


@pytest.mark.parametrize(
    ("preset", "identity", "rate"),
    [
        ("protein", 0.9, 0.055),
        ("protein", 0.7, 0.18),
        ("protein", 0.5, 0.33),
        ("dna", 0.97, 0.02),
        ("dna", 0.8, 0.15),
    ],
)
def test_an_independent_aligner_confirms_members_and_representatives(preset, identity, rate):
    if preset == "dna":
        aligner = PairwiseAligner(match_score=2, mismatch_score=-3, open_gap_score=-7, extend_gap_score=-2)
    else:
        aligner = PairwiseAligner(open_gap_score=-12, extend_gap_score=-1)
        aligner.substitution_matrix = substitution_matrices.load("BLOSUM62")
    aligner.end_gap_score = 0

    def share(text, other):
        return aligner.align(text, other)[0].counts().identities / len(text)

    texts = varied_families(DNA if preset == "dna" else PROTEIN, rate)
    chosen, identities = remove_redundancy(texts, identity, preset)
    kept, leeway = set(chosen), 0.02  # alignments of equal score differ by a letter or two
    assert 8 < len(kept) < 50
    for text, representative, found in zip(texts, chosen, identities, strict=True):
        assert found >= identity and len(representative) >= len(text)
        assert share(text, representative) >= found - leeway
        rivals = [share(text, other) for other in kept if len(other) > len(text)]
        assert max(rivals, default=0) <= (identity if text in kept else found) + leeway


def test_the_threshold_is_exact():
    text = random_sequence(random.Random(0), 100)
    members = [changed(text, range(4, 100, 10)), changed(text, [*range(8, 100, 10), 1])]
    assert remove_redundancy([f"M{text}", *members], 0.9) == ([f"M{text}"] * 2 + members[1:], [1, 0.9, 1])


def test_a_member_joins_its_best_representative_and_not_the_first():
    member = random_sequence(random.Random(0), 200)
    first, best = changed(member, range(3, 200, 11)) + "AAAA", changed(member, range(7, 200, 22)) + "C"
    assert remove_redundancy([first, best, member], 0.9)[0] == [first, best, best]


def test_a_chain_of_small_steps_is_cut_as_if_one_by_one():
    text = random_sequence(random.Random(0), 400)
    chain = [changed(text, range(0, 6 * 12 * step, 6))[: 400 - step] for step in range(6)]
    assert remove_redundancy(chain, 0.95)[0] == [chain[step // 2 * 2] for step in range(6)]


@given(st.integers(0, 1000), st.integers(1, 60), st.sampled_from([0.4, 0.9, 1.0]))
def test_an_exact_fragment_of_any_length_is_covered(seed, length, identity):
    rng = random.Random(seed)
    wholes = [random_sequence(rng, 300) for _ in range(5)]
    start = rng.randrange(300 - length + 1)
    fragment = wholes[3][start : start + length]
    chosen, identities = remove_redundancy([*wholes, fragment], identity)
    assert chosen[:5] == wholes and chosen[5] in wholes and fragment in chosen[5] and identities[5] == 1


def test_a_peptide_is_covered_wherever_it_differs():
    rng = random.Random(0)
    wholes = [random_sequence(rng, 300) for _ in range(200)]
    peptides = [changed(wholes[place][50:60], [place]) for place in range(10)]
    assert remove_redundancy(wholes + peptides, 0.9)[0] == wholes + wholes[:10]


def test_runs_of_one_letter_and_unknown_letters():
    rng = random.Random(0)
    flanks = [random_sequence(rng, 40) for _ in range(4)]
    runs_of_one = [letter * length for letter in "QSAG" for length in (300, 200)]
    gapped = flanks[0] + "X" * 200 + flanks[1]
    texts = [*runs_of_one, gapped, gapped[10:-10], flanks[2] + "X" * 190 + flanks[3]]
    assert remove_redundancy(texts, 0.6)[0] == [texts[at] for at in (0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10)]


def test_close_strains_do_not_hide_one_another():
    """Nearly every word is in hundreds of them."""
    strains = family(0, 600, 300, 0.02)
    fragments = [text[20:-20] for text in strains[::10]]
    chosen, identities = remove_redundancy(strains + fragments, 1.0)
    assert set(chosen) <= set(strains) and set(identities) == {1}


def test_a_skipped_exon_costs_no_identity_and_coverage_keeps_fragments_apart():
    whole = random_sequence(random.Random(0), 500)
    texts = [whole, whole[:200] + whole[290:], whole[:400], whole[-399:]]
    assert remove_redundancy(texts, 1.0)[0] == [whole] * 4
    assert remove_redundancy(texts, 1.0, coverage=0.8)[0] == [whole] * 3 + texts[3:]


def test_dna_is_covered_on_either_strand_unless_told_otherwise():
    rng = random.Random(0)
    genome = random_sequence(rng, 100_000, DNA)
    reads = [mutated(rng, genome[at : at + 200], 0.01, DNA) for at in range(0, 100_000, 5000)]
    texts = [genome, *reads[:10], *map(other_strand, reads[10:])]
    assert remove_redundancy(texts, 0.95, "dna")[0] == [genome] * 21
    forward = remove_redundancy(texts, 0.95, "dna", tokens=TokenOptions(strand="forward"))[0]
    assert forward == [genome] * 11 + texts[11:]


def test_reads_go_by_abundance_and_other_records_by_length(cluseq, tmp_path):
    true = random_sequence(random.Random(0), 250, DNA)
    longer = true[:100] + "T" + true[100:]
    assert set(remove_redundancy([true] * 5 + [longer], 0.97, "dna")[0]) == {true}
    assert set(remove_redundancy([true] * 2 + [longer], 0.97, "dna")[0]) == {longer}
    assert set(remove_redundancy([true] * 5 + [longer], 0.97, "protein")[0]) == {longer}
    write_fasta(tmp_path / "reads.fa", {"a;size=1": longer, "b;size=2": true})
    cluseq("cluster", "reads.fa", "--identity", 0.97, "--representatives", "kept.fa")
    assert (tmp_path / "kept.fa").read_text() == f">b;size=3\n{true}\n"


def test_neither_order_nor_threads_nor_small_tables_change_the_result(monkeypatch):
    texts = varied_families(PROTEIN, 0.055)
    expected = remove_redundancy(texts, 0.9)
    monkeypatch.setattr(covers, "_BATCH_SYMBOLS", 500)
    monkeypatch.setattr(covers, "_BATCH_ENTRIES", 300)
    monkeypatch.setattr(table, "_BATCH_SYMBOLS", 500)
    chosen, identities = remove_redundancy(texts[::-1], 0.9, workers=Workers(3))
    assert (chosen[::-1], identities[::-1]) == expected


@pytest.fixture
def proteins(tmp_path):
    rng = random.Random(0)
    whole, alone = random_sequence(rng, 200), random_sequence(rng, 150)
    named = {"part": changed(whole[20:120], [50]), "whole": whole, "copy": whole, "alone": alone, "empty": ""}
    write_fasta(tmp_path / "in.fa", named)
    return named


def test_every_output(cluseq, tmp_path, proteins):
    outputs = ["--representatives", "kept.fa", "--summary", "s.tsv", "--split", "parts", "--html", "p.html"]
    rows = rows_of(
        cluseq("cluster", "in.fa", "--identity", 0.9, *outputs, "--run-summary", "run.json").stdout
    )
    assert [(row["cluster"], row["identity"], row["end"]) for row in rows] == [
        *[("1", "0.99", "100"), ("1", "1", "200"), ("1", "1", "200")],
        *[("2", "1", "150"), ("-", "", "")],
    ]
    assert (tmp_path / "kept.fa").read_text().split("\n")[::2] == [">whole", ">alone", ">empty", ""]
    summary = rows_of((tmp_path / "s.tsv").read_text())
    assert [(row["size"], row["representative"]) for row in summary] == [("3", "whole"), ("1", "alone")]
    assert (tmp_path / "parts" / "cluseq-cluster-2.fasta").read_text() == f">alone\n{proteins['alone']}\n"
    parameters = json.loads((tmp_path / "run.json").read_text())["parameters"]
    assert parameters == {"preset": "protein", "method": "cluseq", "identity": 0.9, "coverage": 0}


def test_a_model_says_what_is_already_covered(cluseq, tmp_path, proteins):
    found = cluseq("cluster", "in.fa", "--identity", 0.9, "--save-model", "m.pst").stdout
    without_representative = [line.rpartition("\t")[0] for line in found.splitlines()]
    assert cluseq("score", "m.pst", "in.fa").stdout.splitlines() == without_representative
    alone = proteins["alone"]
    write_fasta(tmp_path / "new.fa", {"near": f"{alone}{'W' * 10}", "far": changed(alone, range(2, 150, 5))})
    rows = rows_of(cluseq("score", "m.pst", "new.fa").stdout)
    assert [(row["cluster"], row["identity"]) for row in rows] == [("2", "0.9375"), ("-", "")]
    rows = rows_of(cluseq("score", "m.pst", "new.fa", "--all").stdout)
    assert [(row["cluster"], row["identity"]) for row in rows[::2]] == [("2", "0.9375"), ("2", "0.8")]
    assert [row["threshold"] for row in rows_of(cluseq("inspect", "m.pst").stdout)] == ["0.9", "0.9"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("proteins.fasta", "--identity 90", "such as 0.9 for 90%"),
        ("proteins.fasta", "--identity 0.3", "from 0.4 to 1"),
        ("fragments.fasta", "--identity 0.6", "from 0.7 to 1"),
        ("sentences.txt", "--identity 0.9", "only to proteins and DNA"),
        ("proteins.fasta", "--coverage 0.9", "only to runs with --identity"),
        ("proteins.fasta", "--identity 0.9 --clusters 3", "--clusters applies only to families"),
        ("proteins.fasta", "--identity 0.9 --granularity normal", "--granularity applies only to families"),
        ("proteins.fasta", "--identity 0.9 --method cluseq-paper", "only to --method cluseq"),
    ],
)
def test_contradictions_are_refused(cluseq, samples, name, options, message):
    assert message in cluseq("cluster", samples / name, *options.split(), status=2).stderr


def test_from_python(proteins):
    texts = list(proteins.values())
    found = api.cluster(texts, preset="protein", identity=0.9)
    assert (found.labels, found.members[0].score) == ([1, 1, 1, 2, None], 0.99)
    assert api.score(found.model, texts).labels == found.labels
    assert api.cluster(texts, preset="protein", identity=0.9, coverage=0.6).labels == [3, 1, 1, 2, None]
    for options in ({"identity": "0.9"}, {"coverage": 0.5}, {"identity": 0.9, "clusters": 2}):
        with pytest.raises(api.CluseqError, match="identity"):
            api.cluster(texts, preset="protein", **options)


def test_peptides_are_not_called_too_short(tmp_path, caplog):
    (peptides := tmp_path / "peptides.fa").write_text(">a\nMKVLEEFW\n>b\nMKVLEEF\n")
    model = api.cluster(files=peptides, identity=0.9).model
    assert api.score(model, files=peptides).labels == [1, 1]
    assert "too short" not in caplog.text
