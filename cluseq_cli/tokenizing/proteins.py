"""Amino acids as symbols."""

from collections.abc import Sequence

from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.settings import TokenOptions
from cluseq_cli.core.workers import Workers
from cluseq_cli.tokenizing.residues import encode_residues

ALPHABET = tuple("XACDEFGHIKLMNPQRSTVWY")


def tokenize(
    texts: Sequence[str], options: TokenOptions, alphabet: Sequence[str] | None, workers: Workers
) -> Corpus:
    symbols = {letter: symbol for symbol, letter in enumerate(ALPHABET)}
    return Corpus.from_encoded(encode_residues(texts, symbols), ALPHABET)
