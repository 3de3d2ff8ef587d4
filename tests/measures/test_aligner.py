import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given
from hypothesis import strategies as st

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import offsets_of
from cluseq_cli.seqsearch.blosum import blosum62
from cluseq_cli.seqsearch.both_ways import FULL, align_both_ways
from cluseq_cli.seqsearch.smith_waterman import (
    align,
    alignment_scores,
    needs_wide_sums,
    prepare,
    scoring,
)
from cluseq_cli.tokenizing.proteins import ALPHABET


def test_blosum62_is_the_published_one():
    published = substitution_matrices.load("BLOSUM62")
    assert blosum62(ALPHABET).tolist() == [[published[one][other] for other in ALPHABET] for one in ALPHABET]


def score(rules, first, second):
    pair = Sequences(np.concatenate([first, second]).astype(np.uint8), offsets_of([len(first), len(second)]))
    return alignment_scores(rules, pair, np.array([0]), np.array([1]))[0]


def biopython(gaps, local, **substitution):
    mode = "local" if local else "global"
    return PairwiseAligner(mode=mode, open_gap_score=-gaps[0], extend_gap_score=-gaps[1], **substitution)


def relative_of(sequence, rng):
    """A copy with substitutions, and an insertion and a deletion long enough to cross lanes."""
    changed = np.where(rng.random(len(sequence)) < 0.3, rng.integers(0, 21, len(sequence)), sequence)
    a, b, c = sorted(rng.integers(1, len(sequence) + 1, 3))
    return np.concatenate([changed[:a], rng.integers(0, 21, rng.integers(60)), changed[a:b], changed[c:]])


@pytest.mark.parametrize("local", [True, False])
@pytest.mark.parametrize("length", [1, 31, 32, 33, 200, 700])
def test_proteins_score_as_in_biopython(local, length):
    rng = np.random.default_rng(length)
    rules = scoring(blosum62(ALPHABET), (12, 1), local=local)
    reference = biopython((12, 1), local, substitution_matrix=substitution_matrices.load("BLOSUM62"))
    for _ in range(20):
        first = rng.integers(0, 21, length)
        second = relative_of(first, rng)
        expected = reference.score(*("".join(ALPHABET[symbol] for symbol in s) for s in (first, second)))
        assert score(rules, first, second) == score(rules, second, first) == expected


symbols = st.lists(st.integers(1, 4), min_size=1, max_size=90)


@given(symbols, symbols, st.sampled_from([(1, 1), (5, 2), (3, 0)]), st.booleans())
def test_match_and_mismatch_score_as_in_biopython(first, second, gaps, local):
    expected = biopython(gaps, local, match_score=2, mismatch_score=-1).score(bytes(first), bytes(second))
    assert score(scoring((2, -1), gaps, local=local), first, second) == expected


@pytest.mark.parametrize(("local", "expected"), [(True, 0), (False, -9)])
def test_an_empty_sequence_is_all_gap(local, expected):
    rules = scoring((2, -1), (5, 2), local=local)
    assert score(rules, [], [1, 2, 3]) == score(rules, [1, 2, 3], []) == expected


def in_sixteen_bits(rules, query, target, enough):
    profile = prepare(rules, query)
    best, end = align(rules, profile, target, 1, enough)
    return best, align(rules, profile, target[:end], -1, rules.limit)[0]


def assert_bytes_agree(rules, pairs, enough):
    sequences = [np.array(sequence, np.uint8) for pair in pairs for sequence in pair]
    laid_out = Sequences(np.concatenate(sequences), offsets_of(list(map(len, sequences))))
    found = align_both_ways(rules, laid_out, np.full(len(pairs), enough)).tolist()
    for (best, backwards), query, target in zip(found, sequences[::2], sequences[1::2], strict=True):
        expected = in_sixteen_bits(rules, query, target, min(enough, FULL - 1))
        assert (best, backwards) == (min(expected[0], FULL), min(expected[1], FULL))


@given(st.lists(st.tuples(*[st.lists(st.integers(0, 3), max_size=70)] * 2), min_size=1), st.integers(0, 300))
def test_bytes_give_both_scores_for_any_pairs(pairs, enough):
    assert_bytes_agree(scoring(np.where(np.eye(4), 9, -3), (7, 2), local=True), pairs, enough)


@pytest.mark.parametrize("length", [15, 16, 17, 150, 700, 2500])
def test_bytes_follow_long_gaps_in_long_queries(length):
    """Short pieces of the query, far apart in it, so that gaps cross lanes before the score is full."""
    rng, pairs = np.random.default_rng(length), []
    for _ in range(60):
        query, start, gap = rng.integers(1, 21, length), rng.integers(length), rng.integers(min(length, 220))
        target = np.append(query[start:][: rng.integers(45)], query[start + gap :][:60])
        pairs += [(query, target), (query, target[::-1]), (query, relative_of(query, rng))]
    assert_bytes_agree(scoring(blosum62(ALPHABET), (12, 1), local=True), pairs, 1000)


def test_wide_sums_hold_scores_past_16_bits():
    sequence = np.random.default_rng(0).integers(1, 5, 2000)
    assert needs_wide_sums(scoring((20, -1), (1, 1), local=True), len(sequence), 5)
    assert score(scoring((20, -1), (1, 1), local=True, wide=True), sequence, sequence) == 40_000


def test_reading_backwards_and_stopping_early():
    rules = scoring((1, -1), (2, 1), local=True)
    sequence = np.random.default_rng(1).integers(1, 21, 100).astype(np.uint8)
    query = prepare(rules, sequence)
    assert align(rules, query, sequence[::-1].copy(), -1, 1000) == (100, 100)
    assert align(rules, query, sequence, 1, 30) == (31, 31)
