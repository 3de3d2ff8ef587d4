"""Where a phrase stands in the documents."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.wording import quoted
from cluseq_cli.stc.suffix_tree import SuffixTree
from cluseq_cli.tokenizing.words import DEBRIS, WordTokens, split_words, word_spans


class Hit(NamedTuple):
    phrase: str
    document: int
    start: int  # in the document's text, as a slice
    stop: int


def search(documents: Sequence[str], phrases: Sequence[str], tokens: WordTokens) -> Iterator[Hit]:
    """Find each phrase, in any form with the same stems. Stop words and addresses match like any others."""
    tokens = replace(tokens, stop_words=(), debris=DEBRIS)
    words = split_words([*documents, *phrases], tokens)
    end = np.searchsorted(words.text_of, len(documents))
    tree = SuffixTree.build(words.terms[:end], words.opens[:end])
    for number, phrase in enumerate(phrases, len(documents)):
        sought = np.flatnonzero(words.text_of == number)
        if not len(sought):
            raise CluseqError(f"the phrase {quoted(phrase)} holds no word to search for")
        places = tree.find(words.terms[sought], words.opens[sought])
        places = places[words.text_of[places] == words.text_of[places + len(sought) - 1]]
        for document, its_places in groupby(places.tolist(), lambda place: int(words.text_of[place])):
            spans = list(word_spans(documents[document], tokens))
            for first in words.ordinals[list(its_places)]:
                yield Hit(phrase, document, spans[first][0], spans[first + len(sought) - 1][1])
