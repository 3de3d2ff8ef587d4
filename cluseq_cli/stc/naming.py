"""The phrases that name a topic, spelt as its documents spell them."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.ragged import group, span_indices
from cluseq_cli.stc.base_clusters import BaseClusters
from cluseq_cli.tokenizing.words import word_spans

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
    form = np.where(base.telling_lengths > 1, _PHRASE_BONUS, 1) * np.where(base.lengths > _LONGEST_LABEL, 0.1, 1)
    form *= 1 + 0.01 * np.minimum(base.lengths, _LONGEST_LABEL)  # of two that always go together, the longer
    names = []
    for start, stop in zip(offsets, offsets[1:], strict=False):
        members = clustering.record[rows[start:stop]]
        held = by_text[span_indices(text_offsets[members], text_offsets[members + 1] - text_offsets[members])]
        phrases, inside = np.unique(phrase_of[held], return_counts=True)
        merit = inside * (inside / sizes[phrases]) * form[phrases] * np.where(inside > 1, 1, 0.1)
        order = np.argsort(-merit, kind="stable")[:_CANDIDATES]
        chosen = _unlike_each_other(base, phrases[order[merit[order] >= _LEAST_MERIT * merit.max(initial=0)]])
        places = [base.places[held[phrase_of[held] == phrase]] for phrase in chosen]
        names.append([spelling(base, texts, *pair) for pair in zip(chosen, places, strict=True)])
    return names


def spelling(base: BaseClusters, texts: Sequence[str], phrase: int, places: np.ndarray) -> str:
    """Return the commonest way in which a phrase is written at the first few of `places`."""
    written: Counter[str] = Counter()
    for place in places[:_SPELLINGS_COMPARED]:
        text, first = texts[base.words.text_of[place]], base.words.ordinals[place]
        spans = list(islice(word_spans(text), first, first + base.lengths[phrase]))
        written[" ".join(text[spans[0][0] : spans[-1][1]].split())] += 1
    return written.most_common(1)[0][0]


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
