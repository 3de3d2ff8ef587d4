"""What repeats without being a topic: the fixed parts of a site's pages, and near copies of a document."""

import numpy as np

from cluseq_cli.core.hashing import scrambled
from cluseq_cli.stc.vectors import Vectors
from cluseq_cli.tokenizing.words import Words

_FEWEST_REPEATS = 3
# The shares of the documents that repeat a sentence. The site's frame goes first, so that it also leaves
# pages made of shared passages. A rarer sentence than the last is a quotation, and makes no false topic.
_BOILERPLATE_SHARES = (0.5, 0.01)
_CHANGED_PAIRS = 3  # what changing two neighbouring words makes new
_OWN_WORDS = 8  # what a document needs of its own to do without its repeated sentences
_SNIPPET_WORDS = 50  # up to this length, what repeats is a title or a name, and tells the topic
_BANDS, _BAND_WIDTH = 8, 2  # of the MinHash signature
# The share of their signatures on which near copies agree, by distinct words. In the shortest texts one word
# can change the topic, so they are near copies only when many fill in the same form.
_LENGTHS, _AGREEMENTS = (8, 60), (0.8, 0.55)
_FEWEST_FILLINGS, _FORM_WORDS = 20, 3


def without_boilerplate(words: Words) -> Words:
    """Drop the sentences that many documents repeat, from the documents that say enough besides.

    That condition spares near copies and short texts, whose repeated sentences are their content.
    """
    if not len(words.terms):
        return words
    starts = np.flatnonzero(words.opens)
    lengths, text_of = np.diff(starts, append=len(words.terms)), words.text_of[starts]
    in_sentence = words.ordinals - np.repeat(words.ordinals[starts], lengths)
    hashes = np.add.reduceat(scrambled(in_sentence.astype(np.int64) << 32 | words.terms), starts)
    sentence = np.unique(hashes, return_inverse=True)[1]
    spread = Vectors.counting(text_of, sentence, (words.text_count, len(starts))).column_sizes()[sentence]
    repeats = np.repeat(spread, lengths) * (np.bincount(words.text_of) > _SNIPPET_WORDS)[words.text_of]
    is_dropped = np.zeros(len(repeats), bool)
    for share in _BOILERPLATE_SHARES:
        is_repeated = repeats >= max(_FEWEST_REPEATS, share * words.text_count)
        if (is_repeated & ~is_dropped).any():
            is_dropped |= is_repeated & _says_enough(words, is_repeated)[words.text_of]
    return words.only(~is_dropped) if is_dropped.any() else words


def _says_enough(words: Words, is_repeated: np.ndarray) -> np.ndarray:
    """Count runs of new pairs of words, so that a repeated sentence with a word changed adds nothing."""
    pairs = np.roll(words.terms, 1).astype(np.int64) * ~words.opens << 32 | words.terms
    known = np.sort(pairs[is_repeated])
    in_question = np.bincount(words.text_of[is_repeated], minlength=words.text_count) > 0
    others = np.flatnonzero(in_question[words.text_of] & ~is_repeated)
    new = others[known.take(np.searchsorted(known, pairs[others]), mode="clip") != pairs[others]]
    own = new[_CHANGED_PAIRS:][new[_CHANGED_PAIRS:] - new[:-_CHANGED_PAIRS] == _CHANGED_PAIRS]
    return np.bincount(words.text_of[own], minlength=words.text_count) >= _OWN_WORDS


def _first_of_form(counts: Vectors) -> np.ndarray:
    """Return for each short row the first of the many that have the same words, or the same but for one."""
    sizes = counts.row_sizes
    short = counts.entries((sizes <= _LENGTHS[0])[counts.rows])
    hashes, sums = scrambled(short.columns), np.zeros(len(sizes), np.uint64)
    np.add.at(sums, short.rows, hashes)
    has_blank = sizes[short.rows] > _FORM_WORDS
    whole = np.flatnonzero(short.row_sizes)
    rows = np.append(whole, short.rows[has_blank])
    forms = np.append(sums[whole], (sums[short.rows] - hashes)[has_blank])
    _, form, fillings = np.unique(forms, return_inverse=True, return_counts=True)
    is_common = fillings[form] >= _FEWEST_FILLINGS
    original, first = np.arange(len(sizes)), np.full(len(fillings), len(sizes))
    np.minimum.at(first, form, rows)
    np.minimum.at(original, rows[is_common], first[form[is_common]])
    return original


def originals(counts: Vectors) -> np.ndarray:
    """Return for each row the first row of which it is a near copy, or else itself."""
    original = _first_of_form(counts)
    sizes = counts.row_sizes
    rows = np.flatnonzero(sizes)
    if not len(rows):
        return original
    width = _BANDS * _BAND_WIDTH
    hashes = scrambled(np.arange(width * counts.shape[1])).astype(np.uint32).reshape(width, -1)
    starts = counts.offsets[rows]
    signatures = np.array([np.minimum.reduceat(of_column[counts.columns], starts) for of_column in hashes])
    is_long = sizes[rows] >= _LENGTHS[0]
    rows, signatures = rows[is_long], signatures[:, is_long]
    needed = np.interp(sizes[rows], _LENGTHS, _AGREEMENTS)
    for band in np.split(signatures, _BANDS):
        _, first, group = np.unique(scrambled(band).sum(axis=0), return_index=True, return_inverse=True)
        is_close = (signatures == signatures[:, first[group]]).mean(axis=0) >= needed
        original[rows] = np.minimum(
            original[rows], rows[np.where(is_close, first[group], np.arange(len(rows)))]
        )
    while (original[original] != original).any():
        original = original[original]
    return original
