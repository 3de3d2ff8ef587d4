import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given
from hypothesis import strategies as st

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import offsets_of
from cluseq_cli.runtime.workers import ONE_THREAD
from cluseq_cli.seqsearch.blosum import blosum62
from cluseq_cli.seqsearch.pairwise import NEVER, Alignments, align_pair, align_pairs, byte_matrix
from cluseq_cli.seqsearch.smith_waterman import alignment_scores, scoring
from cluseq_cli.tokenizing.dna import COMPLEMENT
from cluseq_cli.tokenizing.proteins import ALPHABET

PROTEIN = scoring(blosum62(ALPHABET), (12, 1), local=True)
DNA = scoring(np.where(np.eye(5), 2, -3), (7, 2), local=True)
FIRST, SECOND = np.array([0]), np.array([1])


def pair_of(first, second):
    return Sequences(np.concatenate([first, second]).astype(np.uint8), offsets_of([len(first), len(second)]))


def aligned(rules, first, second, **options):
    pair = pair_of(first, second)
    found = align_pairs(rules, (pair, FIRST), (pair, SECOND), ONE_THREAD, **options)
    return type(found)(*(column[0].tolist() for column in found))


def edited(sequence, rng, letters, changed, gaps, longest_gap):
    copy = np.where(
        rng.random(len(sequence)) < changed, rng.integers(1, letters + 1, len(sequence)), sequence
    )
    for _ in range(gaps):
        at, length = rng.integers(len(copy)), rng.integers(1, longest_gap + 1)
        inserted = rng.integers(1, letters + 1, length * rng.integers(2))
        copy = np.concatenate([copy[:at], inserted, copy[at + length - len(inserted) :]])
    return copy


@pytest.mark.parametrize(("changed", "longest_gap"), [(0.05, 3), (0.1, 80), (0.5, 8)])
def test_proteins_align_as_in_biopython(changed, longest_gap):
    rng = np.random.default_rng(longest_gap)
    reference = PairwiseAligner(mode="local", open_gap_score=-12, extend_gap_score=-1)
    reference.substitution_matrix = substitution_matrices.load("BLOSUM62")
    optimal = 0
    for _ in range(40):
        first = rng.integers(1, 21, 400)
        second = edited(first, rng, 20, changed, 3, longest_gap)
        best = reference.align(*("".join(ALPHABET[symbol] for symbol in it) for it in (first, second)))[0]
        found = aligned(PROTEIN, first, second)
        assert 0.9 * best.score <= found.score <= best.score
        if found.score == best.score:
            optimal += 1
            assert found.identical == pytest.approx(best.counts().identities, abs=5)
    assert optimal >= 36


symbols = st.lists(st.integers(0, 4), max_size=120)


@given(symbols, symbols, st.none() | st.integers(-150, 150))
def test_any_pair_gets_an_alignment_that_exists(first, second, diagonal):
    found = aligned(DNA, first, second)
    if diagonal is not None:
        path = align_pair(byte_matrix(DNA), (7, 2), np.uint8(first), np.uint8(second), diagonal, NEVER)
        found = Alignments(path[1], path[0], path[2:4], path[4:6], False)
    (start, stop), (other_start, other_stop) = found.first_span, found.second_span
    assert 0 <= start <= stop <= len(first) and 0 <= other_start <= other_stop <= len(second)
    inside = pair_of(first[start:stop], second[other_start:other_stop])
    assert found.score <= alignment_scores(DNA, inside, FIRST, SECOND)[0]
    common = scoring((1, 0), (0, 0), local=True)  # the longest common subsequence
    assert found.score / 2 <= found.identical <= alignment_scores(common, inside, FIRST, SECOND)[0]


def test_the_other_strand_is_found_and_spans_are_as_stored():
    rng = np.random.default_rng(0)
    gene = rng.integers(1, 5, 900)
    read = np.concatenate([np.zeros(10, int), COMPLEMENT[gene[100:400][::-1]]])
    assert aligned(DNA, read, gene, strands=2) == (300, 600, [10, 310], [100, 400], True)
    assert aligned(DNA, read, gene).identical < 60


def test_a_mismatch_near_the_end_costs_one_letter():
    gene = np.random.default_rng(0).integers(1, 5, 60)
    read = gene.copy()
    read[[1, -2]] = read[[1, -2]] % 4 + 1
    assert aligned(DNA, read, gene)[::2] == (58, [0, 60], False)


@pytest.mark.parametrize(("rules", "letters"), [(PROTEIN, 20), (DNA, 4)])
def test_the_band_follows_long_sequences_past_16_bits(rules, letters):
    rng = np.random.default_rng(1)
    whole = rng.integers(1, letters + 1, 200_000)
    part = np.delete(whole, (np.arange(1, 100)[:, None] * 2000 + np.arange(70)).ravel())
    found = aligned(rules, part, whole)
    assert (found.identical, found.second_span) == (len(part), [0, len(whole)])


def test_repeats_align_from_end_to_end():
    rng = np.random.default_rng(2)
    repeats = edited(np.tile(rng.integers(1, 21, 28), 300), rng, 20, 0.1, 0, 1)
    assert aligned(PROTEIN, repeats[3000:], repeats).identical == len(repeats) - 3000
