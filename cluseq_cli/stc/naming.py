"""The phrases that name a topic, spelt as its documents spell them."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

import numpy as np

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.ragged import group, span_indices
from cluseq_cli.stc.base_clusters import BaseClusters
from cluseq_cli.tokenizing.words import Words, word_spans

_PHRASES_SHOWN = 5
_CANDIDATES = 40
_LONGEST_LABEL = 8  # words; more is a sentence, and only used for want of a name
_PHRASE_BONUS = 1.6  # a phrase says more than its commonest word, if it comes nearly as often
_LEAST_MERIT = 0.08  # of the first label's
_SPELLINGS_COMPARED = 9


def name_topics(base: BaseClusters, texts: Sequence[str], clustering: Clustering) -> list[list[str]]:
    """Rank phrases for each topic: those that many of its texts hold, and few others."""
    rows, offsets = group(clustering.cluster, len(clustering.names))
    by_text, text_offsets = group(base.texts, len(texts))
    phrase_of, sizes = base.phrases, base.sizes
    form = np.where(base.telling_lengths > 1, _PHRASE_BONUS, 1) * np.where(
        base.lengths > _LONGEST_LABEL, 0.1, 1
    )
    form *= 1 + 0.01 * np.minimum(base.lengths, _LONGEST_LABEL)  # of two that always go together, the longer
    names, speller = [], Speller(base.words, texts)
    for start, stop in pairwise(offsets):
        members = clustering.record[rows[start:stop]]
        held = by_text[span_indices(text_offsets[members], text_offsets[members + 1] - text_offsets[members])]
        phrases, inside = np.unique(phrase_of[held], return_counts=True)
        merit = inside * (inside / sizes[phrases]) * form[phrases] * np.where(inside > 1, 1, 0.1)
        order = np.argsort(-merit, kind="stable")[:_CANDIDATES]
        chosen = _unlike_each_other(base, phrases[order[merit[order] >= _LEAST_MERIT * merit.max(initial=0)]])
        places = [base.places[held[phrase_of[held] == phrase]] for phrase in chosen]
        names.append(list(map(speller.commonest, places, base.lengths[chosen])))
    return names


class Speller:
    """Looks up how phrases are written. It locates the words of a text once, on demand."""

    def __init__(self, words: Words, texts: Sequence[str]) -> None:
        self._words, self._texts = words, texts
        self._bounds: dict[int, tuple[Iterator[tuple[int, int]], array[int]]] = {}

    def commonest(self, places: np.ndarray, length: int) -> str:
        """Return the usual spelling of the `length` words at the first few of `places`."""
        places = places[:_SPELLINGS_COMPARED]
        found = zip(self._words.text_of[places].tolist(), self._words.ordinals[places].tolist(), strict=True)
        spellings = [self._spell(text, first, first + int(length)) for text, first in found]
        return max(spellings, key=spellings.count)

    def _spell(self, text: int, first: int, stop: int) -> str:
        if text not in self._bounds:
            self._bounds[text] = word_spans(self._texts[text]), array("q")
        spans, bounds = self._bounds[text]
        bounds.extend(chain.from_iterable(islice(spans, max(stop - len(bounds) // 2, 0))))
        return " ".join(self._texts[text][bounds[2 * first] : bounds[2 * stop - 1]].split())


def _unlike_each_other(base: BaseClusters, ranked: np.ndarray) -> list[int]:
    """Take phrases in turn, unless half of their words or more have been said."""
    chosen: list[int] = []
    said: set[int] = set()
    for phrase in ranked.tolist():
        terms = base.terms_of(phrase)
        content = set(terms[~base.words.is_stop[terms]].tolist())
        if 2 * len(content & said) < len(content) and len(chosen) < _PHRASES_SHOWN:
            chosen.append(phrase)
            said |= content
    return chosen
