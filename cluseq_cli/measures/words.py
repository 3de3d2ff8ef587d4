"""Runs of symbols as symbols of their own, for the measures that count them."""

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.ragged import offsets_of, spans


def words_of(sequences: Sequences, length: int) -> Sequences:
    """Number the word that starts at each position, from 1. One with an unknown symbol is UNKNOWN."""
    counts = (sequences.lengths - length + 1).clip(min=0)
    base = int(sequences.symbols.max(initial=0)) + 1
    codes, known = np.zeros(counts.sum(), np.int64), np.ones(counts.sum(), bool)
    for shift in range(length if len(codes) else 0):
        if (int(codes.max()) + 1) * base > np.iinfo(np.int64).max:
            codes = np.unique(codes, return_inverse=True)[1]
        symbols = spans(sequences.symbols, sequences.offsets[:-1] + shift, counts)
        codes = codes * base + symbols
        known &= symbols != UNKNOWN
    words = np.full(len(codes), UNKNOWN, np.int32)
    words[known] = np.unique(codes[known], return_inverse=True)[1] + 1
    return Sequences(words, offsets_of(counts))
