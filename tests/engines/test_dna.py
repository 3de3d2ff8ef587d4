import random

import numpy as np
import pytest
from families import DNA, family, groups_of, mutated, other_strand, random_sequence, runs, tokenize

from cluseq_cli.api.families import cluster_texts
from cluseq_cli.api.models import load_model, save_model, score_texts
from cluseq_cli.core.settings import Settings, TokenOptions
from cluseq_cli.engines.dna import distances
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.sketches import Sizing, all_pairs, pair_distances, sketch


@pytest.fixture(scope="module")
def genera():
    """Four genera of one gene, with ten sequences each, on either strand."""
    rng = random.Random(0)
    genes = [
        mutated(rng, ancestor, 0.015, DNA) for ancestor in family(1, 4, 1200, 0.06, DNA) for _ in range(10)
    ]
    return [other_strand(gene) if rng.random() < 0.5 else gene for gene in genes]


def found(texts, **settings):
    return cluster_texts(texts, Settings("dna", **settings), Workers(2))


def plain_distance(first, second):
    words = [
        {
            min(word, other_strand(word))
            for start in range(len(text) - 11)
            if "N" not in (word := text[start:][:12])
        }
        for text in (first, second)
    ]
    return 1 - (len(words[0] & words[1]) / min(map(len, words))) ** (1 / 12)


def test_sketches_estimate_the_share_of_common_words(genera):
    corpus = tokenize([*genera[5:15], genera[0][:700] + "N" * 200], "dna", TokenOptions())
    texts = [
        "".join(corpus.alphabet[symbol] for symbol in corpus.sequences.at(i)) for i in range(len(corpus))
    ]
    sketching = Sizing().sketching(corpus.sequences, strands=2)
    sketches = sketch(sketching, corpus.sequences, Workers())
    first, second, estimates = all_pairs(sketching, sketches, Workers())
    assert pair_distances(
        sketching, sketches, np.bitwise_count(sketches).sum(axis=1), first, second, Workers()
    ) == pytest.approx(estimates)
    assert len(estimates) == 55
    assert estimates == pytest.approx(
        [plain_distance(texts[a], texts[b]) for a, b in zip(first, second, strict=True)], abs=0.004
    )


def groups(texts, count=None, **settings):
    return groups_of(found(texts, **settings).clustering.labels()[:count])


def misread(rng, gene, rate):
    """Half the errors are insertions or deletions."""
    return "".join(
        rng.choice(["", base + rng.choice(DNA), *DNA.replace(base, "")][:4]) if rng.random() < rate else base
        for base in gene
    )


def gene_families(count=8):
    return [gene for seed in range(count) for gene in family(10 + seed, 6, 500, 0.1, DNA)]


@pytest.mark.parametrize("clusters", [None, 4])
def test_genera_of_one_gene_are_told_apart(genera, clusters):
    assert groups(genera, clusters=clusters) == runs(10, 10, 10, 10)


def test_distinct_versions_of_one_gene_are_not_lumped():
    assert groups(family(2, 20, 800, 0.01, DNA)) == runs(20)
    assert groups(family(2, 20, 1400, 0.1, DNA)) == set()


def test_among_many_families_each_stays_whole_on_either_strand():
    mixed = [other_strand(gene) if number % 2 else gene for number, gene in enumerate(gene_families())]
    assert groups(mixed) == runs(*[6] * 8)
    assert groups(mixed, tokens=TokenOptions(strand="forward")) == groups_of(
        [(number // 6, number % 2) for number in range(48)]
    )


def test_a_marker_among_families_parts_at_its_tight_subgroups(genera):
    assert groups(genera + gene_families(30)) == runs(*[10] * 4, *[6] * 30)


@pytest.mark.parametrize("share", [0.03, 0.06, 0.1, 0.25, 0.5, 1, 1.5, 2, 5])
def test_unrelated_records_change_no_cluster(genera, share):
    rng = random.Random(9)
    for texts, sizes in (genera, [10] * 4), (gene_families(), [6] * 8):
        others = [
            random_sequence(rng, 800, DNA + rng.choice(["AT", "GC"]))
            for _ in range(round(share * len(texts)))
        ]
        assert groups(texts + others, len(texts)) == runs(*sizes)


def test_long_reads_with_errors_find_their_genes(monkeypatch, caplog):
    rng = random.Random(0)
    reads = [
        misread(rng, gene, rng.uniform(0.04, 0.1))
        for gene in family(1, 4, 1200, 0.08, DNA)
        for _ in range(15)
    ]
    assert groups(reads) == runs(15, 15, 15, 15)
    monkeypatch.setattr(distances, "_ALL_PAIRS", 40)
    monkeypatch.setattr(distances, "_SMALL_GROUP", 40)
    assert groups(reads) == runs(15, 15, 15, 15)
    monkeypatch.setattr(distances, "_INDELS_OF_ERRORS", 2)
    assert groups(reads) == set()


def test_primers_and_adapters_are_no_evidence():
    rng = random.Random(0)
    before, after = random_sequence(rng, 65, DNA), random_sequence(rng, 65, DNA)
    inserts = [mutated(rng, gene, 0.004, DNA) for gene in family(1, 6, 250, 0.045, DNA) for _ in range(6)]
    strangers = [random_sequence(rng, 250, DNA) for _ in range(8)]
    assert (
        groups([before + insert + after for insert in inserts + strangers])
        == groups(inserts)
        == runs(*[6] * 6)
    )


def test_partial_reads_join_their_gene():
    rng = random.Random(0)
    reads = [
        [gene, *(mutated(rng, gene[start : start + 500], 0.003, DNA) for start in range(0, 900, 100))]
        for gene in family(1, 3, 1400, 0.08, DNA)
    ]
    assert groups([read for own in reads for read in own]) == runs(10, 10, 10)


def test_coarse_widens_to_a_gap_and_the_levels_nest():
    rng = random.Random(0)
    genotypes = [
        mutated(rng, serotype, 0.06, DNA) for serotype in family(1, 3, 4000, 0.16, DNA) for _ in range(3)
    ]
    genomes = [mutated(rng, genotype, 0.016, DNA) for genotype in genotypes for _ in range(4)]
    levels = found(genomes, levels=True).levels
    assert [groups_of(level.labels()) for level in levels.values()] == [
        set(),
        runs(*[4] * 9),
        runs(12, 12, 12),
    ]
    for name, level in levels.items():
        assert found(genomes, granularity=name).clustering.labels().tolist() == level.labels().tolist()


def test_sizes_in_headers_count_as_copies(cluseq, tmp_path):
    common, other = family(1, 2, 250, 0.1, DNA)
    wrong = "".join(DNA[DNA.index(base) - 1] if at % 45 == 20 else base for at, base in enumerate(common))
    (tmp_path / "in.fa").write_text(
        f">wrong;size=1\n{wrong}\n>common;size=90;\n{common}\n>other;size=7\n{other}\n"
    )
    done = cluseq("cluster", "in.fa", "--granularity", "fine", "--summary", "-", "-o", "rows.tsv")
    assert [line.split("\t")[1:3] for line in done.stdout.splitlines()[1:]] == [
        ["2", "common;size=90;"],
        ["1", "other;size=7"],
    ]
    assert "parted by distance" in done.stderr


def test_by_overrides_the_choice_and_one_cluster_gets_advice(cluseq, samples, tmp_path):
    fragments = samples / "fragments.fasta"
    assert "bins by composition" in cluseq("cluster", fragments).stderr
    assert "bins by" not in cluseq("cluster", fragments, "--by", "alignment").stderr
    assert (
        "only to DNA" in cluseq("cluster", samples / "proteins.fasta", "--by", "alignment", status=2).stderr
    )
    (tmp_path / "one.fa").write_text(
        "".join(f">{at}\n{gene}\n" for at, gene in enumerate(family(2, 3, 800, 0.02, DNA) * 3))
    )
    assert "100.0% of the records; --granularity fine would give 3" in cluseq("cluster", "one.fa").stderr
    (tmp_path / "copies.fa").write_text(
        "".join(f">{n}\n{it}\n" for n, it in enumerate(family(0, 9, 2000, 0.002, DNA)))
    )
    assert "of the records; --clusters K would part it" in cluseq("cluster", "copies.fa").stderr


def test_a_model_places_by_distance_alignment_and_composition_at_once(genera, tmp_path):
    rng = random.Random(3)
    contigs = [random_sequence(rng, 1500, DNA + bias) for bias in ("AATT", "GGCC") for _ in range(220)]
    texts = genera + gene_families() + contigs
    result = found(texts)
    labels = result.clustering.labels()
    assert groups_of(labels[:88]) == runs(*[10] * 4, *[6] * 8)
    assert set(result.model.rule.kinds) == {0, 1, 2}
    save_model(result.model, str(tmp_path / "m.pst"))
    assert (
        score_texts(texts, load_model(str(tmp_path / "m.pst")), Workers()).labels() == labels
    ).mean() > 0.99


def test_a_model_places_new_members_and_no_other_gene_or_genus(genera):
    result = found(genera[:30:2])
    strangers = [*genera[30:], random_sequence(random.Random(77), 1200, DNA), ""]
    placed = score_texts(genera[1:30:2] + strangers, result.model, Workers()).labels()
    assert placed.tolist() == [*result.clustering.labels(), *np.full(12, -1)]


def test_a_huge_contig_among_genes_is_listed_and_scored():
    genes, flank = gene_families(), random_sequence(random.Random(9), 100_000, DNA)
    clustering = found([*genes, flank + genes[0] + flank[::-1]]).clustering
    assert groups_of(clustering.labels()[:48]) == runs(*[6] * 8)
    assert clustering.labels()[48] == clustering.labels()[0]
    assert np.isfinite(clustering.score).all()


def test_overlapping_pieces_of_genomes_are_binned():
    rng = random.Random(5)
    genomes = [random_sequence(rng, 100_000, DNA + bias) for bias in ("AATT", "GGCC")]
    pieces = [
        genome[start : start + rng.randint(1000, 2000)]
        for genome in genomes
        for start in rng.sample(range(98_000), 120)
    ]
    bins = groups(pieces)
    assert sum(map(len, bins)) >= 220 and max(map(len, bins)) >= 80
    assert all(len({piece // 120 for piece in members}) == 1 for members in bins)


def test_scraps_and_single_records_are_no_fault():
    assert groups(["ACGT", "ACGT", "N" * 50, ""]) == groups(["ACGTTGCA" * 9]) == set()


def test_transcripts_that_share_only_a_small_transposon_stay_apart():
    rng = random.Random(6)
    element, genes = random_sequence(rng, 60, DNA), [random_sequence(rng, 1000, DNA) for _ in range(60)]
    texts = [gene[:400] + mutated(rng, element, 0.05, DNA) + gene[400:] for gene in genes]
    texts += [mutated(rng, text, 0.1, DNA) for text in texts[:20]]
    assert groups(texts) == {frozenset({gene, 60 + gene}) for gene in range(20)}


def test_a_cloud_of_alleles_has_no_subgroups():
    rng = random.Random(7)
    texts = [
        mutated(rng, lineage, 0.018, DNA)
        for locus in range(6)
        for lineage in family(20 + locus, 3, 1500, 0.006, DNA)
        for _ in range(8)
    ]
    assert groups(texts) == runs(*[24] * 6)


@pytest.mark.parametrize("genes", [1, 5, 20])
def test_clear_subgroups_part_a_gene_however_many_there_are(genes):
    rng = random.Random(8)
    texts = [
        mutated(rng, lineage, 0.007, DNA)
        for gene in range(genes)
        for lineage in family(30 + gene, 2, 600, 0.06, DNA)
        for _ in range(6)
    ]
    assert groups(texts) == runs(*[6] * 2 * genes)


def test_pairs_of_relatives_are_not_binned():
    rng = random.Random(10)
    genes = [random_sequence(rng, 600, DNA + bias) for bias in ("AT", "GC") * 100]
    assert groups([mutated(rng, gene, 0.05, DNA) for gene in genes for _ in range(2)]) == runs(*[2] * 200)
