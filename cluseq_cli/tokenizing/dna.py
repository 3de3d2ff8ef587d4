"""Bases as symbols."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.ragged import offsets_of, spans
from cluseq_cli.runtime.workers import ONE_THREAD, Workers
from cluseq_cli.tokenizing.residues import encode_residues
from cluseq_cli.tokenizing.tokenizer import LetterTokenizer

ALPHABET = tuple("NACGT")
COMPLEMENT = np.array([ALPHABET.index(base) for base in "NTGCA"], np.uint8)


@dataclass(frozen=True)
class Bases(LetterTokenizer):
    strand: str = "both"  # or "forward"

    def tokenize(
        self, texts: Sequence[str], alphabet: Sequence[str] | None = None, workers: Workers = ONE_THREAD
    ) -> Corpus:
        """Where both strands count as one, store the one that sorts first."""
        symbols = {base: symbol for symbol, base in enumerate(ALPHABET)} | {"U": ALPHABET.index("T")}
        strands = encode_residues(texts, symbols)
        if self.strands == 1:
            return Corpus.from_encoded(strands, ALPHABET)
        flipped: list[bool] = []
        corpus = Corpus.from_encoded(_first_strands(strands, flipped), ALPHABET)
        return replace(corpus, flipped=np.array(flipped, bool))

    @property
    def strands(self) -> int:
        return 1 if self.strand == "forward" else 2

    def context(self, text: str, alphabet: Sequence[str]) -> Corpus:
        return Bases("forward").tokenize([text])


def _first_strands(strands: Iterable[bytes], flipped: list[bool]) -> Iterator[bytes]:
    table = COMPLEMENT.tobytes().ljust(256, b"\0")
    for strand in strands:
        other = strand.translate(table)[::-1]
        flipped.append(other < strand)
        yield min(strand, other)


def on_strands(sequences: Sequences, strands: int) -> Sequences:
    """Follow each sequence with its reverse complement, if `strands` is 2."""
    if strands == 1:
        return sequences
    symbols, offsets = sequences
    both = np.concatenate((symbols, COMPLEMENT[symbols[::-1]]))
    starts = np.column_stack((offsets[:-1], len(both) - offsets[1:])).ravel()
    lengths = np.repeat(sequences.lengths, 2)
    return Sequences(spans(both, starts, lengths), offsets_of(lengths))
