"""The documents of a run, cleaned and indexed."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cluseq_cli.core.ragged import rank_in_run
from cluseq_cli.stc.base_clusters import BaseClusters, find_base_clusters
from cluseq_cli.stc.repeats import without_boilerplate
from cluseq_cli.tokenizing.words import Words, WordTokens, split_words, terms_of

# The default method takes phrases from the opening of each document, which says what it is about. Small
# collections can afford more.
_OPENING_WORDS, _WORD_BUDGET = 60, 100_000


@dataclass(frozen=True)
class Collection:
    """Distinct texts in the order of a hash of their content, so that no step can depend on input order."""

    texts: list[str]
    text_of: np.ndarray  # for each document
    words: Words

    @classmethod
    def of(cls, documents: Sequence[str], tokens: WordTokens, query: str = "") -> "Collection":
        """The words of the query, which all documents may hold, count as stop words."""
        texts = sorted(
            sorted(set(documents)), key=lambda text: zlib.crc32(text.encode(errors="surrogatepass"))
        )
        rank = {text: number for number, text in enumerate(texts)}
        words = without_boilerplate(split_words(texts, tokens))
        if query:
            is_stop = words.is_stop.copy()
            is_stop[terms_of(query, words, tokens)] = True
            words = replace(words, is_stop=is_stop)
        return cls(texts, np.array([rank[text] for text in documents], np.int64), words)

    @cached_property
    def copies(self) -> np.ndarray:
        """How many documents have each text."""
        return np.bincount(self.text_of, minlength=len(self.texts))

    @cached_property
    def is_telling(self) -> np.ndarray:
        """For each term: it can mark a topic. Numbers and lone letters can only be part of a phrase."""
        is_slight = [stem.isdigit() or (len(stem) == 1 and stem.isascii()) for stem in self.words.stems]
        return ~self.words.is_stop & ~np.array(is_slight, bool)

    def base_clusters(self) -> BaseClusters:
        return find_base_clusters(self.words, self.is_telling, self.copies)

    def opening_base_clusters(self) -> BaseClusters:
        opening = max(_OPENING_WORDS, _WORD_BUDGET // max(len(self.texts), 1))
        position = rank_in_run(self.words.text_of)
        return find_base_clusters(self.words.only(position < opening), self.is_telling, self.copies)
