"""The cosine of two sequences' counts of q-grams."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.settings import Settings
from cluseq_cli.measures.table import Comparer, Tile
from cluseq_cli.measures.words import words_of


def cosine(sequences: Sequences, alphabet: tuple[str, ...], settings: Settings) -> Comparer:
    words, offsets = words_of(sequences, settings.rivals.q)
    shape = sequences.size, words.max(initial=0) + 1
    counts = csr_array(((words != UNKNOWN).astype(np.float64), words, offsets), shape)
    counts.sum_duplicates()
    return partial(_cosines, counts, counts.power(2).sum(axis=1).clip(min=1))


def _cosines(counts: csr_array, squares: np.ndarray, tile: Tile) -> np.ndarray:
    products = counts[tile.rows] @ counts[tile.columns].T
    return products.toarray() / np.sqrt(np.outer(squares[tile.rows], squares[tile.columns]))
