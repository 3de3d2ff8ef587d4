import unicodedata

import pytest
from families import tokenize
from hypothesis import given
from hypothesis import strategies as st

from cluseq_cli.core.settings import TokenOptions


def spelt(corpus):
    return [[corpus.alphabet[symbol] for symbol in corpus.sequences.at(i)] for i in corpus.sequence_of]


@given(st.lists(st.text()))
def test_characters_spell_the_text(texts):
    expected = [list(unicodedata.normalize("NFC", text.rstrip().replace("\xa0", " "))) for text in texts]
    assert spelt(tokenize(texts, "text", TokenOptions())) == expected


def test_more_characters_than_fit_a_byte():
    text = "".join(map(chr, range(0x4E00, 0x5000)))
    assert spelt(tokenize([text], "text", TokenOptions())) == [list(text)]


@pytest.mark.parametrize("preset", ["text", "events"])
def test_accents_and_spaces_count_the_same_in_any_form(preset):
    assert len(tokenize(["caf\u00e9 noir", "cafe\u0301\xa0noir "], preset, TokenOptions())) == 1


@pytest.mark.parametrize(("preset", "text"), [("text", "b?a"), ("events", "b new a")])
def test_what_a_model_has_not_seen_is_unknown(preset, text):
    assert spelt(tokenize([text], preset, TokenOptions(), ("", "a", "b"))) == [["b", "", "a"]]


@pytest.mark.parametrize(
    ("text", "separator", "events"),
    [
        ("5 22\t11  9 ", None, ["5", "22", "11", "9"]),
        ("log in, pay,,log out,", ",", ["log in", "pay", "log out"]),
        ("a -> b", "->", ["a", "b"]),
        ("", ",", []),
    ],
)
def test_events_are_split(text, separator, events):
    assert spelt(tokenize([text], "events", TokenOptions(separator=separator))) == [events]
