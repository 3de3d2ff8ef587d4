"""The least number of insertions, deletions and substitutions."""

from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.settings import Settings
from cluseq_cli.measures.table import Comparer, Tile


def levenshtein(sequences: Sequences, alphabet: tuple[str, ...], settings: Settings) -> Comparer:
    texts = sequences.strings()
    # Spelt differently on the two sides, unknown symbols match nothing.
    return partial(_distances, texts, [text.replace(chr(UNKNOWN), chr(len(alphabet))) for text in texts])


def _distances(firsts: list[str], seconds: list[str], tile: Tile) -> np.ndarray:
    return cdist(firsts[tile.rows], seconds[tile.columns], scorer=Levenshtein.distance, dtype=np.int32)
