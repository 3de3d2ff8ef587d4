import itertools
import random

import numpy as np
import pytest
from families import DNA, family, groups_of, mutated, other_strand, random_sequence, runs, tokenize

from cluseq_cli.api.families import cluster_texts
from cluseq_cli.api.models import score_texts
from cluseq_cli.core.settings import Settings, TokenOptions
from cluseq_cli.engines.markers import engine
from cluseq_cli.engines.markers.sketches import Sizing, distances_within, sketch
from cluseq_cli.runtime.workers import Workers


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
    estimates = distances_within(sketching, sketch(sketching, corpus.sequences, Workers()), Workers())
    assert estimates == pytest.approx(
        list(itertools.starmap(plain_distance, itertools.combinations(texts, 2))), abs=0.004
    )


@pytest.mark.parametrize("clusters", [None, 4])
def test_genera_of_one_gene_are_told_apart(genera, clusters):
    result = found(genera, clusters=clusters)
    assert (result.model.rule.engine, groups_of(result.clustering.labels())) == (
        "markers",
        runs(10, 10, 10, 10),
    )


def test_more_sequences_than_one_sample_holds(genera, monkeypatch):
    monkeypatch.setattr(engine, "_SAMPLE_SIZE", 12)
    assert groups_of(found(genera).clustering.labels()) == runs(10, 10, 10, 10)


@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_one_family_alone_is_one_cluster(rate):
    assert groups_of(found(family(2, 20, 800, rate, DNA)).clustering.labels()) == runs(20)


def test_a_model_places_new_members_and_no_other_gene_or_genus(genera):
    result = found(genera[:30:2])
    strangers = [*genera[30:], random_sequence(random.Random(1), 1200, DNA), ""]
    placed = score_texts(genera[1:30:2] + strangers, result.model, Workers()).labels()
    assert placed.tolist() == [*result.clustering.labels(), *np.full(12, -1)]
