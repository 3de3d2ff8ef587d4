"""The function words of the other languages that a collection holds."""

import numpy as np

from cluseq_cli.core.hashing import places_in
from cluseq_cli.stc.sparse import column_sizes, counting, row_sizes
from cluseq_cli.tokenizing import languages
from cluseq_cli.tokenizing.words import Words, word_keys

_FEWEST_SIGNS = 3  # distinct function words, which show that a text is in their language
_FEWEST_TEXTS = 3
_NATIVE_SHARE = 0.25  # of a text's distinct words; with more stop words of the run's language, it is in that
_FOREIGN_SHARE = 0.15  # likewise, with fewer of another's it is not in that
_IDLE_SHARE = 0.3  # of the texts that hold a word; many are too short to show their language


def foreign_function_words(words: Words) -> np.ndarray:
    """Return the keys of the words that this collection uses as another language's function words.

    So "die" and "war" go where German texts abound, and stay where English ones use them more.
    """
    if not words.tokens.stop_words:
        return words.keys[:0]
    held = counting(words.text_of, words.terms, (words.text_count, len(words.stems))).sign()
    native = held @ words.is_stop.astype(np.float32)
    doubtful = held[native < _NATIVE_SHARE * row_sizes(held)]
    if doubtful.shape[0] < _FEWEST_TEXTS:
        return words.keys[:0]
    native, is_idle = doubtful @ words.is_stop.astype(np.float32), np.zeros(len(words.stems), bool)
    holders = column_sizes(held)
    for listed in languages.other_stop_words(words.tokens.language):
        is_listed = places_in(np.sort(word_keys(listed, words.tokens)), words.keys) >= 0
        signs = doubtful @ (is_listed & words.is_telling).astype(np.float32)
        is_foreign = (
            (signs >= _FEWEST_SIGNS) & (signs > native) & (signs >= _FOREIGN_SHARE * row_sizes(doubtful))
        )
        if np.count_nonzero(is_foreign) >= _FEWEST_TEXTS:
            is_idle |= is_listed & (column_sizes(doubtful[is_foreign]) >= _IDLE_SHARE * holders)
    return words.keys[is_idle]
