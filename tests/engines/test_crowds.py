"""Thousands of reads of one marker, which all share its conserved k-mers."""

import random
from dataclasses import replace

import numpy as np
import pytest
from families import DNA, family, mutated, random_sequence
from sklearn.metrics import adjusted_rand_score

from cluseq_cli.api.families import cluster_texts
from cluseq_cli.api.inputs import job_of
from cluseq_cli.core.settings import Settings
from cluseq_cli.engines.dna.copies import originals
from cluseq_cli.presets.dna import PRESET
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch import kmer_index
from cluseq_cli.seqsearch.identity.search import IdentitySearch


def reads_of(taxa, each):
    """The taxa form a star, so that those near its centre are everyone's neighbours."""
    rng = random.Random(0)
    return [mutated(rng, taxon, 0.012, DNA) for taxon in family(0, taxa, 250, 0.05, DNA) for _ in range(each)]


@pytest.fixture(scope="module")
def reads():
    return reads_of(1000, 6)


def test_thousands_of_taxa_do_not_fuse_around_the_central_ones():
    found = cluster_texts(reads_of(8000, 3), Settings("dna"), Workers(2)).clustering
    labels = np.where(found.labels() < 0, -1 - np.arange(24_000), found.labels())
    assert found.sizes().max() < 100
    assert adjusted_rand_score(np.arange(24_000) // 3, labels) > 0.7


def test_a_thrifty_search_finds_as_much_with_few_second_looks(reads, monkeypatch):
    looked_again, look = [], IdentitySearch._look

    def noting(search, queries, targets, allowed, known, widest_stride):
        looked_again[-1] += np.count_nonzero(allowed) * (widest_stride == usual.second_stride)
        return look(search, queries, targets, allowed, known, widest_stride)

    monkeypatch.setattr(IdentitySearch, "_look", noting)
    job, usual, found = (
        job_of(reads, Settings("dna", identity=0.97), Workers(2)),
        PRESET.identity.sensitivity,
        [],
    )
    for sensitivity in usual, usual._replace(thrift=1, convincing_kmers=1000):
        looked_again.append(0)
        found.append(
            replace(PRESET.identity, sensitivity=sensitivity._replace(entries=200)).find(job).members
        )
    assert len(found[0].names) == pytest.approx(len(found[1].names), rel=0.005)
    assert np.mean(found[0].score < found[1].score) < 0.01
    assert looked_again[0] < looked_again[1] / 2


def test_places_of_64_bits_give_the_same_clusters(reads, monkeypatch):
    def labels():
        return (
            cluster_texts(reads[:300], Settings("dna", identity=0.97), Workers(2))
            .clustering.labels()
            .tolist()
        )

    narrow = labels()
    monkeypatch.setattr(kmer_index, "_FITS_32_BITS", 1000)
    assert labels() == narrow


def test_a_genome_with_runs_of_n_follows_its_whole_copy_and_a_relative_does_not():
    rng = random.Random(1)
    genome = random_sequence(rng, 9000, DNA)
    masked = mutated(rng, genome, 0.003, DNA)
    masked = masked[:2000] + "N" * 300 + masked[2300:6000] + "N" * 500 + masked[6500:]
    job = job_of([genome, masked, mutated(rng, masked, 0.02, DNA)], Settings("dna"), Workers(1))
    original = originals(job, PRESET.engine.copies)[job.corpus.sequence_of]
    assert original.tolist() == job.corpus.sequence_of[[0, 0, 2]].tolist()
