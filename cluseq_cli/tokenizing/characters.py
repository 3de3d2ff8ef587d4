"""Characters as symbols."""

import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cluseq_cli.core.corpus import Corpus, symbol_type
from cluseq_cli.core.ragged import batches_by_cost
from cluseq_cli.runtime.workers import ONE_THREAD, Workers
from cluseq_cli.tokenizing.tokenizer import LetterTokenizer
from cluseq_cli.tokenizing.vocabulary import corpus_of_symbols

_BATCH_CHARACTERS = 100_000  # small enough to stay in the processor's cache


@dataclass(frozen=True)
class Characters(LetterTokenizer):
    def tokenize(
        self, texts: Sequence[str], alphabet: Sequence[str] | None = None, workers: Workers = ONE_THREAD
    ) -> Corpus:
        """Keep case. An accent counts the same whether composed or not, and white space at the end is none.

        A no-break space is a space.
        """
        lines = [unicodedata.normalize("NFC", text.rstrip().replace("\xa0", " ")) for text in texts]
        lengths = np.fromiter(map(len, lines), np.int64, len(lines))
        if alphabet is None:
            seen = np.zeros(sys.maxunicode + 1, bool)
            for points in _code_points(lines, lengths):
                seen[points] = True
            alphabet = ["", *map(chr, np.flatnonzero(seen).tolist())]
        symbol_of = np.zeros(sys.maxunicode + 1, symbol_type(alphabet))
        symbol_of[[ord(character) for character in alphabet[1:]]] = np.arange(1, len(alphabet))
        symbols = np.concatenate([symbol_of[:0], *map(symbol_of.take, _code_points(lines, lengths))])
        return corpus_of_symbols(symbols, lengths, alphabet)

    def context(self, text: str, alphabet: Sequence[str]) -> Corpus:
        """Keep the spaces at its end, which a last letter protects."""
        symbols = self.tokenize([f"{text}x"], alphabet).sequences.symbols[:-1]
        return Corpus.from_encoded([symbols.tobytes()], alphabet)


def _code_points(lines: list[str], lengths: np.ndarray) -> Iterator[np.ndarray]:
    for start, stop in batches_by_cost(lengths, _BATCH_CHARACTERS):
        encoded = "".join(lines[start:stop]).encode("utf-32-le", "surrogatepass")
        yield np.frombuffer(encoded, "<u4").astype(np.intp)
