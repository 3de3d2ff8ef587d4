"""Amino acids as symbols."""

from collections.abc import Sequence
from dataclasses import dataclass

from cluseq_cli.core.corpus import Corpus
from cluseq_cli.runtime.workers import ONE_THREAD, Workers
from cluseq_cli.tokenizing.residues import encode_residues
from cluseq_cli.tokenizing.tokenizer import LetterTokenizer

ALPHABET = tuple("XACDEFGHIKLMNPQRSTVWY")


@dataclass(frozen=True)
class AminoAcids(LetterTokenizer):
    def tokenize(
        self, texts: Sequence[str], alphabet: Sequence[str] | None = None, workers: Workers = ONE_THREAD
    ) -> Corpus:
        symbols = {letter: symbol for symbol, letter in enumerate(ALPHABET)}
        return Corpus.from_encoded(encode_residues(texts, symbols), ALPHABET)
