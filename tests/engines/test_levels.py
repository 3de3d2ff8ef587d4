"""Granularities, --levels and --clusters as cuts of one hierarchy, and groups of orthologues."""

import random

import pytest
from families import family, groups_of, mutated, random_sequence, runs

from cluseq_cli.api.families import cluster_texts
from cluseq_cli.core.settings import GRANULARITIES, Settings
from cluseq_cli.runtime.workers import Workers


def column(table, name):
    header, *rows = (line.split("\t") for line in table.splitlines())
    return [row[header.index(name)] for row in rows]


def write_genomes(folder, genomes):
    for number, genes in enumerate(genomes):
        (folder / f"g{number}.faa").write_text(
            "".join(f">g{number}_{name}\n{text}\n" for name, text in genes)
        )
    return [f"g{number}.faa" for number in range(len(genomes))]


def genomes_of(count, rate):
    """Each has three paralogues and two lone genes."""
    rng = random.Random(0)
    genes = [*family(1, 3, 250, 0.12), *family(2, 1, 200, 0.1), *family(3, 1, 200, 0.1)]
    return [[(name, mutated(rng, gene, rate)) for name, gene in enumerate(genes)] for _ in range(count)]


@pytest.mark.parametrize(("count", "rate"), [(4, 0.05), (70, 0.01), (70, 0.1)])
def test_fine_parts_the_families_of_several_genomes_into_orthologues(cluseq, tmp_path, count, rate):
    done = cluseq(
        "cluster", *write_genomes(tmp_path, genomes_of(count, rate)), "--granularity", "fine", "--levels"
    )
    genes = [name.split("_")[1] for name in column(done.stdout, "id")]
    assert f"each of the {count} inputs as one genome" in done.stderr
    assert groups_of(column(done.stdout, "cluster")) == groups_of(genes)
    assert groups_of(column(done.stdout, "normal")) == groups_of([max(gene, "2") for gene in genes])


def test_a_recent_duplicate_stays_with_its_orthologues(cluseq, tmp_path):
    genomes = genomes_of(4, 0.05)
    genomes[0].append(("0_copy", mutated(random.Random(1), genomes[0][0][1], 0.02)))
    table = cluseq("cluster", *write_genomes(tmp_path, genomes), "--granularity", "fine").stdout
    assert groups_of(column(table, "cluster")) == groups_of(
        [name.split("_")[1] for name in column(table, "id")]
    )


def test_the_levels_nest_and_equal_their_separate_runs(cluseq, samples, tmp_path):
    lines = (samples / "proteins.fasta").read_text().splitlines(keepends=True)
    for number in range(3):
        (tmp_path / f"{number}.faa").write_text("".join(lines[200 * number :][:200]))
    inputs = ["0.faa", "1.faa", "2.faa"]
    table = cluseq("cluster", *inputs, "--levels").stdout
    fine, normal, coarse = levels = [column(table, name) for name in GRANULARITIES]
    for name, level in zip(GRANULARITIES, levels, strict=True):
        assert column(cluseq("cluster", *inputs, "--granularity", name).stdout, "cluster") == level
    for inner, outer in (fine, normal), (normal, coarse):
        above = {(one, other) for one, other in zip(inner, outer, strict=True) if one != "-"}
        assert len(above) == len(set(inner) - {"-"}) and "-" not in dict(above).values()
    assert len(set(fine)) > len(set(normal))


@pytest.mark.parametrize(("count", "sizes"), [(2, (30, 8)), (3, (20, 10, 8)), (4, (10, 10, 10, 8))])
def test_a_count_splits_families_where_they_are_loosest(count, sizes):
    rng = random.Random(0)
    root = random_sequence(rng, 250)
    near = mutated(rng, root, 0.2)
    ancestors = [mutated(rng, near, 0.12), mutated(rng, near, 0.12), mutated(rng, root, 0.3)]
    texts = [mutated(rng, ancestor, 0.06) for ancestor in ancestors for _ in range(10)] + family(
        5, 8, 250, 0.03
    )
    found = cluster_texts(texts, Settings("protein", clusters=count), Workers(2))
    assert groups_of(found.clustering.labels()) == runs(*sizes)


def test_levels_are_refused_where_there_is_no_hierarchy(cluseq, samples):
    assert (
        "--levels applies only to" in cluseq("cluster", samples / "server.log", "--levels", status=2).stderr
    )
