"""Documents as vectors over their base clusters."""

import numpy as np

from cluseq_cli.stc.base_clusters import BaseClusters
from cluseq_cli.stc.collection import Collection
from cluseq_cli.stc.repeats import originals
from cluseq_cli.stc.vectors import Vectors

_FEWEST_WITH_PHRASE = 3  # texts; two share a phrase by accident
_MOST_TERMS = 40_000  # the commonest; every topic's centroid has a number for each
_TOLERANCE = 6  # a word in half of the documents may name a topic, but one in nearly all of them is idle


def document_vectors(collection: Collection, base: BaseClusters) -> tuple[Vectors, np.ndarray]:
    """Return a vector for each group of near copies, and the group of each text.

    The terms are the base clusters of one telling word and of two; longer ones would count a passage many
    times over. Terms that no other document has only shorten a vector.
    """
    words = collection.words
    is_telling = collection.is_telling[words.terms]
    shape = words.text_count, len(words.stems)
    counts = Vectors.counting(words.text_of[is_telling], words.terms[is_telling], shape)
    original = originals(counts)
    is_original = original == np.arange(len(original))
    pairs = base.take(np.flatnonzero((base.telling_lengths == 2) & (base.sizes >= _FEWEST_WITH_PHRASE)))
    counts = counts.beside(Vectors.counting(pairs.texts, pairs.phrases, (words.text_count, len(pairs))))
    counts = counts.only_rows(is_original)

    holders = counts.column_sizes()
    share = holders / (counts.shape[0] + 0.5)  # below 1, or two texts could never share a word
    # The root of the usual inverse frequency, as topics are marked by words that are not rare.
    specificity = np.sqrt(-np.log(np.maximum(share, 1e-9))) * (1 - share**_TOLERANCE)
    values = (1 + np.log(counts.values)) * specificity[counts.columns]
    unit = counts.with_values(values / np.sqrt(counts.row_sums(values**2))[counts.rows])
    too_few = np.sort(holders)[-_MOST_TERMS] if len(holders) > _MOST_TERMS else 1
    return unit.only_columns(holders > max(too_few, 1)), (np.cumsum(is_original) - 1)[original]
