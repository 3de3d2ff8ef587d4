import itertools
import re
from pydoc_data.topics import topics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem import LancasterStemmer

from cluseq_cli.core.settings import LANGUAGES, TokenOptions
from cluseq_cli.tokenizing import paice_husk
from cluseq_cli.tokenizing.words import WordTokens, split_words, word_spans


def stems(text, alphabet=None, **options):
    corpus = WordTokens().with_options(TokenOptions(**options)).tokenize([text], alphabet)
    return [corpus.alphabet[symbol] for symbol in corpus.sequences.at(0)]


def test_paice_husk_agrees_with_nltk():
    real = set(re.findall(r"[a-z][a-z0-9']*", " ".join(topics.values()).lower()))
    endings = [re.match("[a-z]+", rule)[0][::-1] for rule in LancasterStemmer.default_rule_tuple]
    made = map("".join, itertools.product(["", "o", "str", "con"], endings, ["", "s", "ing", "ion", "ly"]))
    words = sorted({*real, *made})
    assert len(words) > 5000
    assert list(map(paice_husk.stem, words)) == list(map(LancasterStemmer().stem, words))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("The Cat and the cats’ cat’s", {}, ["cat"] * 3),
        ("Red fox. Blue\nwhale\n \nswims", {}, ["red", "fox", "", "blue", "whale", "", "swim"]),
        ("C++ or C#, node.js", {"stemmer": "none"}, ["c++", "c#", "node", "js"]),
        ("cafe\u0301 café ﬁsh hy\xadphen", {"stemmer": "none"}, ["café", "café", "fish", "hyphen"]),
        (
            '<a href="x">fish</a> &amp; <b>chips</b> https://t.example/1 List<T>',
            {},
            ["fish", "chip", "list", "t"],
        ),
        ("willing will", {}, ["will"]),
        ("the red fox", {"stop_words": ("Fox",)}, ["the", "red"]),
        ("die Häuser und das Haus", {"language": "german"}, ["haus", "haus"]),
        ("l’école et les écoles", {"language": "french"}, ["écol", "écol"]),
        ("हिन्दी", {"stemmer": "none"}, ["हिन्दी"]),
        ("用Python写。好", {}, ["用", "python", "写", "", "好"]),
    ],
)
def test_words_become_stems(text, options, expected):
    assert stems(text, **options) == expected


def test_a_models_alphabet_is_kept():
    assert stems("foxes eat hens", ("", "fox", "hen")) == ["fox", "", "hen"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_a_stemmer_and_stop_words(language):
    assert stems("xyzzyq", language=language) == ["xyzzyq"]


@given(st.lists(st.text("ab1'’.|-#+ \n\xa0é\u0301\xad北。ั") | st.text(), max_size=4))
def test_positions_agree_with_the_bulk_split(texts):
    options = TokenOptions(stop_words=())
    options = WordTokens().with_options(options)
    words = split_words(texts, options)
    written = [[text[start:stop] for start, stop in word_spans(text, options)] for text in texts]
    assert np.bincount(words.text_of, minlength=len(texts)).tolist() == list(map(len, written))
    assert split_words(list(itertools.chain(*written)), options).terms.tolist() == words.terms.tolist()


@pytest.mark.parametrize(
    ("language", "text", "kept"),
    [
        ("greek", "Το πλοίο ΕΙΝΑΙ από τους", "πλοίο"),
        ("romanian", "şi după școală în această", "școală"),
        ("turkish", "Şu nasıl gemi değil", "gemi"),
        ("hungarian", "ők előtt hajó", "hajó"),
        ("polish", "każdy statek jeśli", "statek"),
        ("arabic", "إلى سفينة أن", "سفينة"),
        ("spanish", "la cuenta de", "cuenta"),
    ],
)
def test_stop_words_are_the_function_words_as_they_are_written_today(language, text, kept):
    tokens = WordTokens().with_options(TokenOptions(language=language, stemmer="none"))
    assert tokens.tokenize([text]).alphabet == ("", kept)
