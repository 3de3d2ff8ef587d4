import math
import pickle
from itertools import combinations

import numpy as np
import plain_measures as plain
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from Bio.Seq import reverse_complement
from families import tokenize
from hypothesis import given
from hypothesis import strategies as st
from plain_tree import PlainTree

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import RivalOptions, Settings, TokenOptions
from cluseq_cli.measures import pairs
from cluseq_cli.measures.divergence import RECORD_TREE
from cluseq_cli.measures.hasse import diagram, shortest_distance
from cluseq_cli.measures.table import MEASURES
from cluseq_cli.pst.counting import background_of
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing.vocabulary import corpus_of_tokens

S1, S2 = "efahecfeagyhbffaebyxcgediy", "jmmandopbmqnaoqbjdnnamdocq"  # the example of the Hasse paper
ALPHABET = ("", *"abcd")
texts = st.lists(st.text("aaabbbcd?", max_size=30), min_size=2, max_size=4, unique=True)
PLAIN = {
    "hasse": plain.hasse,
    "hasse-normalized": plain.hasse_normalized,
    "d2": plain.d2,
    "levenshtein": plain.levenshtein,
    "block-edit": plain.block_edit,
    "qgram": plain.qgram,
}


def square(corpus, name, preset="text", threads=1, distances=False, **options):
    found = pairs.compare_corpus(
        corpus, name, Settings(preset, rivals=RivalOptions(**options)), Workers(threads)
    )
    found = found.distances() if distances else found
    return np.array([found.row(item)[corpus.sequence_of] for item in corpus.sequence_of])


def check(records, name, reference, alphabet=ALPHABET, **options):
    values = square(corpus_of_tokens(records, alphabet), name, **options)
    for (i, a), (j, b) in combinations(enumerate(records), 2):
        assert values[i, j] == pytest.approx(reference(a, b, **options), rel=1e-4, abs=1e-5), (a, b)


def papers_diagram(referring, referred):
    corpus = corpus_of_tokens([referring, referred], None)
    return diagram(*map(corpus.sequences.at, corpus.sequence_of), len(corpus.alphabet))


def test_table_3_of_the_hasse_paper():
    printed = {
        "(": [3, 6, 13, 24, 27],
        "a": [6, 3, 2, 8, 11],
        "c": [3, 15, 7, 3, 6],
        "b": [3, 3, 5, 6, 9],
        "d": [-1, -1, -1, -1, 3],
    }
    marked, table = np.array(list(f"({S1})")), plain.distance_table(S1, S2)
    for first, row in printed.items():
        earlier = np.flatnonzero(marked == first)
        assert [shortest_distance(earlier, np.flatnonzero(marked == second)) for second in "acbd)"] == row
        assert [table.get((first, second), -1) for second in "acbd)"] == row


def test_table_5_of_the_hasse_paper():
    edges, marked = papers_diagram(S2, S1), f"({S2})"
    assert [marked[edge.left] + marked[edge.right] for edge in edges] == [
        "(a",
        "ad",
        "ba",
        "ab",
        "bd",
        "ad",
        "c)",
        "ab",
        "ba",
        "ac",
    ]
    assert [edge.step for edge in edges] == [1, 1, 1, 1, 1, 1, 1, 2, 2, 2]
    assert [edge.difference for edge in edges] == [1, 6, 1, 1, 4, 6, 4, 3, 2, 1]
    assert [int(100 * edge.weight) for edge in edges] == [50, 14, 50, 50, 20, 14, 20, 12, 16, 25]


def test_the_two_directed_values_of_the_hasse_paper():
    directed = [sum(edge.weight for edge in papers_diagram(*pair)) for pair in ((S2, S1), (S1, S2))]
    assert directed == pytest.approx([2.72738, 3.40952], abs=1e-5)
    assert square(corpus_of_tokens([S1, S2], None), "hasse")[0, 1] == pytest.approx(3.06845, abs=1e-5)


@pytest.mark.parametrize("name", PLAIN)
@given(records=texts)
def test_measures_match_their_plain_references(name, records):
    check(records, name, PLAIN[name])


@given(texts, st.integers(1, 3), st.integers(0, 40))
def test_the_parameters_reach_the_measures(records, small, more):
    check(records, "d2", plain.d2, word=small, window=small + more)
    check(records, "qgram", plain.qgram, q=small + more // 10)
    check(records, "block-edit", plain.block_edit, block_cost=small + more // 4)


@pytest.mark.parametrize("name", PLAIN)
def test_long_records_of_a_large_alphabet(name):
    random = np.random.default_rng(0)
    alphabet = ("", *map(str, range(100_000)))
    first = random.choice(random.integers(0, 100_000, 250), 280).astype(str).tolist()
    check([first, first[150:] + first[20:100], first[::-2]], name, PLAIN[name], alphabet)


def test_words_too_long_for_an_integer():
    first = "".join(np.random.default_rng(0).choice(list("abcd"), 150))
    check([first, first[60:] + first[:40]], "qgram", plain.qgram, q=45)


def test_a_moved_block_costs_three_jumps():
    a, b, c = "the quick brown fox ", "JUMPS OVER A LAZY DOG", "0123456789"
    corpus = corpus_of_tokens([c + a + b + c, c + b + a + c], None)
    assert square(corpus, "block-edit")[0, 1] == 9 < square(corpus, "levenshtein")[0, 1]


@pytest.mark.parametrize(
    ("name", "term"),
    [("kl", lambda p, q: (p - q) * math.log(p / q)), ("variational", lambda p, q: abs(p - q))],
)
@given(records=texts)
def test_divergences_match_plain_trees(name, term, records):
    shares = background_of(corpus_of_tokens(records, ALPHABET).sequences, len(ALPHABET))
    background = dict(zip(ALPHABET[1:], shares[1:], strict=True))

    def reference(*two):
        return plain.divergence([PlainTree(RECORD_TREE, background, [text]) for text in two], two, term)

    check(records, name, reference)


@pytest.mark.parametrize(("name", "mode"), [("smith-waterman", "local"), ("needleman-wunsch", "global")])
class TestAlignmentsAgainstBiopython:
    def test_proteins(self, name, mode, samples):
        proteins = (samples / "proteins.fasta").read_text().splitlines()[1:12:2]
        matrix = substitution_matrices.load("BLOSUM62")
        aligner = PairwiseAligner(
            mode=mode, substitution_matrix=matrix, open_gap_score=-12, extend_gap_score=-1
        )
        values = square(tokenize(proteins, "protein", TokenOptions()), name, "protein")
        assert values.tolist() == [[aligner.score(a, b) for b in proteins] for a in proteins]

    @pytest.mark.parametrize("alphabet", [ALPHABET, (*ALPHABET, *map(str, range(40)))])
    @given(records=st.lists(st.text("abcd", min_size=1, max_size=50), min_size=2, max_size=3, unique=True))
    def test_other_symbols(self, name, mode, alphabet, records):
        def reference(a, b, match=5, mismatch=-4, gap_open=10, gap_extend=1):
            gaps = {"open_gap_score": -gap_open, "extend_gap_score": -gap_extend}
            return PairwiseAligner(mode=mode, match_score=match, mismatch_score=mismatch, **gaps).score(a, b)

        check(records, name, reference, alphabet)
        check(records, name, reference, alphabet, match=2, mismatch=0, gap_open=3, gap_extend=2)

    def test_scores_beyond_16_bits(self, name, mode):
        corpus = corpus_of_tokens(["abcd" * 100, "abcd" * 100 + "a"], ALPHABET)
        assert square(corpus, name, match=100)[0, 1] == (40_000 if mode == "local" else 39_990)


@pytest.mark.parametrize("name", MEASURES)
class TestEveryMeasure:
    @given(records=texts)
    def test_is_symmetric(self, name, records):
        corpus = corpus_of_tokens(records, ALPHABET)
        comparer = MEASURES[name].comparer(corpus.sequences, ALPHABET, Settings("text"))
        comparer = pickle.loads(pickle.dumps(comparer))  # as it goes to other machines
        there, back = (comparer(pairs.Tile(*it)) for it in ((0, 1, 1, len(corpus)), (1, len(corpus), 0, 1)))
        assert there == pytest.approx(back.T)

    @given(records=st.lists(st.text("abcd", min_size=3, max_size=30), min_size=2, max_size=4, unique=True))
    def test_puts_a_record_closest_to_itself(self, name, records):
        corpus = corpus_of_tokens(records, ALPHABET)
        comparer, count = MEASURES[name].comparer(corpus.sequences, ALPHABET, Settings("text")), len(corpus)
        values = comparer(pairs.Tile(0, count, 0, count))
        own = values.diagonal()
        if MEASURES[name].kind == "distance":
            assert not own.any() and values.min() == 0
        else:
            assert (values <= (own[:, None] + own) / 2 + 1e-9).all()

    @pytest.mark.parametrize("band", [1, 150])
    def test_gives_the_same_in_any_tiles_on_any_threads(self, name, band, monkeypatch, samples):
        corpus = tokenize((samples / "table7.txt").read_text().split()[:25], "text", TokenOptions())
        whole = square(corpus, name, distances=True)
        monkeypatch.setattr(pairs, "_BAND_SYMBOLS", band)
        assert (square(corpus, name, threads=2, distances=True) == whole).all()

    def test_finds_a_relative_on_the_other_strand(self, name):
        random = np.random.default_rng(1)
        gene, stranger = ("".join(random.choice(list("ACGT"), 40)) for _ in range(2))
        gene, relative = f"A{gene}A", f"T{gene}T"
        corpus = tokenize([gene, reverse_complement(relative), stranger], "dna", TokenOptions())
        assert not corpus.flipped[:2].any()
        distances = square(corpus, name, "dna", distances=True, window=30)
        assert distances[0, 1] < distances[0, 2]


@pytest.mark.parametrize("name", ["smith-waterman", "qgram", "levenshtein", "block-edit"])
def test_unknown_letters_match_nothing(name):
    corpus = tokenize(["N" * 30 + "AAAA", "N" * 30 + "CCCC"], "dna", TokenOptions())
    assert square(corpus, name, "dna", distances=True)[0, 1] == 1


def test_pairs_that_cannot_fit_are_refused_with_a_way_out(monkeypatch):
    monkeypatch.setattr(pairs, "usable_memory", lambda: 8 * 10**9)
    with pytest.raises(CluseqError, match=r"4,999,950,000 pairs.*160\.0 GB.*--sample 22300"):
        pairs.require_room(100_000)
    pairs.require_room(22_300)
