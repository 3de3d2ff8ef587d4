"""Bases as symbols."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.ragged import offsets_of, spans
from cluseq_cli.core.settings import TokenOptions
from cluseq_cli.core.workers import Workers
from cluseq_cli.tokenizing.residues import encode_residues

ALPHABET = tuple("NACGT")
COMPLEMENT = np.array([ALPHABET.index(base) for base in "NTGCA"], np.uint8)


def tokenize(
    texts: Sequence[str], options: TokenOptions, alphabet: Sequence[str] | None, workers: Workers
) -> Corpus:
    """Where both strands count as one, store the one that sorts first."""
    symbols = {base: symbol for symbol, base in enumerate(ALPHABET)} | {"U": ALPHABET.index("T")}
    strands = encode_residues(texts, symbols)
    if options.strand == "forward":
        return Corpus.from_encoded(strands, ALPHABET)
    flipped: list[bool] = []
    corpus = Corpus.from_encoded(_first_strands(strands, flipped), ALPHABET)
    return replace(corpus, flipped=np.array(flipped, bool))


def _first_strands(strands: Iterable[bytes], flipped: list[bool]) -> Iterator[bytes]:
    table = COMPLEMENT.tobytes().ljust(256, b"\0")
    for strand in strands:
        other = strand.translate(table)[::-1]
        flipped.append(other < strand)
        yield min(strand, other)


def strand_count(preset: str, options: TokenOptions) -> int:
    return 2 if preset == "dna" and options.strand == "both" and options.tokens is None else 1


def on_strands(sequences: Sequences, strands: int) -> Sequences:
    """Follow each sequence with its reverse complement, if `strands` is 2."""
    if strands == 1:
        return sequences
    symbols, offsets = sequences
    both = np.concatenate((symbols, COMPLEMENT[symbols[::-1]]))
    starts = np.column_stack((offsets[:-1], len(both) - offsets[1:])).ravel()
    lengths = np.repeat(sequences.lengths, 2)
    return Sequences(spans(both, starts, lengths), offsets_of(lengths))
