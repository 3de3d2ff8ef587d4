import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from families import family, mutated, random_sequence
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import offsets_of
from cluseq_cli.presets.protein import PRESET
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.seqsearch.masking import Masking, masked
from cluseq_cli.seqsearch.searcher import Searcher
from cluseq_cli.tokenizing.proteins import ALPHABET

SEARCHER = Searcher(PRESET.engine.search.system, Workers(2))
BLOSUM = substitution_matrices.load("BLOSUM62")
CLASS_OF = {letter: letters for letters in PRESET.engine.search.tree.classes for letter in letters}


def sequences_of(texts):
    symbols = np.array([ALPHABET.index(letter) for letter in "".join(texts)], np.uint8)
    return Sequences(symbols, offsets_of(np.array([len(text) for text in texts])))


def plain_masked(text, rule):
    result = list(text)
    for stop in range(1, len(text) + 1):
        window = range(max(stop - rule.window, 0), stop)
        seen = Counter(text[position] for position in window if text[position] != "X")
        if sum(math.comb(count, 2) for count in seen.values()) >= rule.equal_pairs:
            for position in window:
                if seen[text[position]] >= rule.repeats:
                    result[position] = "X"
    return "".join(result)


@given(st.lists(st.text("XACDEF", max_size=40), min_size=1, max_size=4))
def test_masking_matches_counting_each_window(texts):
    rule = Masking(window=8, equal_pairs=7, repeats=3)
    expected = sequences_of([plain_masked(text, rule) for text in texts])
    assert masked(sequences_of(texts), rule, Workers(1)).symbols.tolist() == expected.symbols.tolist()


def plain_votes(query, target, pattern, least):
    """Sum, over equal words, how far their 16 flanking letters agree beyond `least`."""

    def words(text):
        classes = [None] * 8 + [CLASS_OF[letter] for letter in text] + [None] * 8
        for start in range(8, len(text) + 9 - len(pattern)):
            stop = start + len(pattern)
            word = [
                letters for letters, used in zip(classes[start:stop], pattern, strict=True) if used == "f"
            ]
            yield word, classes[start - 8 : start] + classes[stop : stop + 8]

    theirs = list(words(target))
    agreements = [
        sum(one is not None and one == other for one, other in zip(flanks, their_flanks, strict=True))
        for word, flanks in words(query)
        for their_word, their_flanks in theirs
        if word == their_word
    ]
    return sum(agreement - least + 1 for agreement in agreements if agreement >= least)


@pytest.mark.parametrize("seed", range(8))
def test_a_hit_scores_its_votes_and_its_alignment_without_gaps(seed):
    rng = random.Random(seed)
    target = random_sequence(rng, 45)
    query = "".join(letter if rng.random() < 0.85 else random_sequence(rng, 1) for letter in target)
    search = PRESET.engine.search.normal.prefilter._replace(first_stride=1, flank_matches=9, least_score=1)
    index = SEARCHER.database(sequences_of([random_sequence(rng, 60), target]), search)
    hits = SEARCHER.hits(index, sequences_of([query]), np.array([0]), (np.array([-1]), np.arange(2)))
    steps = [BLOSUM[one][other] for one, other in zip(query, target, strict=True)]
    best = max(sum(steps[start:stop]) for stop in range(46) for start in range(stop))
    votes = plain_votes(query, target, f"{index.kmers.code.pattern:x}", 9)
    assert (hits.target.tolist(), hits.score.tolist()) == ([1], [best + votes // 4])


@pytest.mark.parametrize("fits_32_bits", [(1 << 32) - 1, 0], ids=["usual table", "huge table"])
def test_hits_are_the_best_of_each_other_group(monkeypatch, fits_32_bits):
    monkeypatch.setattr("cluseq_cli.seqsearch.kmer_index._FITS_32_BITS", fits_32_bits)
    rng = random.Random(0)
    query = random_sequence(rng, 300)
    relatives = [mutated(rng, query, rate) for rate in (0.3, 0.01, 0.4, 0.05, 0.2)]
    search = PRESET.engine.search.normal.prefilter

    def hits(search):
        index = SEARCHER.database(sequences_of(relatives), search)
        groups = np.array([1]), np.array([0, 1, 2, 2, 0])
        return SEARCHER.hits(index, sequences_of([query]), np.array([0]), groups).target.tolist()

    assert hits(search) == [3, 4]
    assert hits(search._replace(hits=1)) == [3]
    assert hits(search._replace(earlier_only=True)) == [4]


@pytest.mark.parametrize("rate", [0.5, 0.7, 1.0])
def test_evidence_is_the_log_e_value_less_that_of_the_reverse(rate):
    aligner = PairwiseAligner(
        mode="local", substitution_matrix=BLOSUM, open_gap_score=-12, extend_gap_score=-1
    )
    longer, shorter = sorted(family(1, 2, 150, rate / 2), key=len, reverse=True)
    by_chance = math.log(0.041 * len(longer) * len(shorter))
    score = aligner.score(longer, shorter)
    end = next(stop for stop in range(1, 999) if aligner.score(longer, shorter[:stop]) == score)
    expected = (
        0.267 * score - by_chance - max(0.267 * aligner.score(longer, shorter[:end][::-1]) - by_chance, 0)
    )
    pair = sequences_of([longer, shorter])
    plain = replace(SEARCHER, system=replace(SEARCHER.system, ungapped_lambda=0.0))
    assert plain.minus_log_e((pair, np.array([0])), (pair, np.array([1])), np.inf) == pytest.approx(
        [expected]
    )


def test_a_repeat_gives_no_evidence():
    pair = sequences_of(["LEKAKE" * 18, "LEKAKE" * 25])
    assert SEARCHER.minus_log_e((pair, np.array([0])), (pair, np.array([1])), 60.0)[0] < 5


def test_a_point_is_worth_what_the_pairs_composition_makes_it():
    rng = random.Random(0)
    first = random_sequence(rng, 400, "".join(ALPHABET[1:]) + "KKNNII")
    second = mutated(rng, first, 0.2, "".join(ALPHABET[1:]) + "KKNNII")
    scores = np.array([[BLOSUM[one][other] for other in second] for one in first])
    factor = brentq(lambda nats: np.exp(nats * scores).mean() - 1, 0.1, 1) / 0.3176
    pair, by_chance = sequences_of([first, second]), math.log(0.041 * len(first) * len(second))
    adjusted, plain = (
        Searcher(
            replace(SEARCHER.system, ungapped_lambda=nats, bias_curve=0.0, reverse_null=False), Workers(1)
        ).minus_log_e((pair, np.array([0])), (pair, np.array([1])), np.inf)[0]
        + by_chance
        for nats in (0.3176, 0.0)
    )
    assert factor < 0.9 and adjusted / plain == pytest.approx(factor, abs=0.06)


def test_the_span_is_that_of_the_best_alignment():
    rng = random.Random(1)
    shared = random_sequence(rng, 50)
    pair = sequences_of(["W" * 30 + shared + "W" * 9, "G" * 70 + shared + "G" * 20])
    assert SEARCHER.spans(pair, np.array([0]), np.array([1])).tolist() == [50]


def test_long_pairs_have_the_same_evidence_in_a_band():
    system = SEARCHER.system
    corpus = PRESET.tokenizer.tokenize([*family(0, 2, 4200, 0.3), *family(1, 1, 4200, 0.3)])
    pairs = (corpus.sequences, corpus.sequence_of[[0, 0]]), (corpus.sequences, corpus.sequence_of[1:])
    banded, whole = (
        Searcher(replace(system, reverse_null=False, banded_length=length), Workers(1))
        for length in (4000, 9000)
    )
    found, expected = banded.minus_log_e(*pairs, np.inf), whole.minus_log_e(*pairs, np.inf)
    assert found[0] == pytest.approx(expected[0], rel=0.01) and found[1] <= expected[1] < 10
    relatives = corpus.sequences, corpus.sequence_of[:1], corpus.sequence_of[1:2]
    assert banded.spans(*relatives) == pytest.approx(whole.spans(*relatives), abs=20)
