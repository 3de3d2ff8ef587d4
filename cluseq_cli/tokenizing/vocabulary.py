"""Lists of tokens as symbols, for every tokenizer whose alphabet comes from the data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from cluseq_cli.core import limits
from cluseq_cli.core.corpus import UNKNOWN, Corpus, symbol_type
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.ragged import offsets_of


class Numbered(NamedTuple):
    """Records of tokens, end to end."""

    tokens: list[str]  # distinct
    numbers: np.ndarray  # places in `tokens`
    lengths: np.ndarray  # of the records

    @classmethod
    def of(cls, records: Iterable[Sequence[str]]) -> "Numbered":
        # Numbered at first sight, a record at a time, so that millions of token strings never live at once.
        number_of: defaultdict[str, int] = defaultdict(count().__next__)
        numbers: list[int] = []
        lengths = []
        for tokens in records:
            numbers += map(number_of.__getitem__, tokens)
            lengths.append(len(tokens))
        return cls(list(number_of), np.fromiter(numbers, np.int32, len(numbers)), np.array(lengths, np.int64))


def corpus_of_tokens(records: Iterable[Sequence[str]], alphabet: Sequence[str] | None) -> Corpus:
    return corpus_of_parts([Numbered.of(records)], alphabet)


def corpus_of_parts(parts: Sequence[Numbered], alphabet: Sequence[str] | None) -> Corpus:
    """Number the tokens in sorted order, or by a model's `alphabet`. The empty token is UNKNOWN."""
    if alphabet is None:
        alphabet = sorted({""}.union(*(part.tokens for part in parts)))
    symbol_of = {token: symbol for symbol, token in enumerate(alphabet)}
    symbols = [
        np.array([symbol_of.get(token, UNKNOWN) for token in part.tokens], symbol_type(alphabet))[
            part.numbers
        ]
        for part in parts
    ]
    return corpus_of_symbols(
        np.concatenate(symbols), np.concatenate([part.lengths for part in parts]), alphabet
    )


def corpus_of_symbols(symbols: np.ndarray, lengths: np.ndarray, alphabet: Sequence[str]) -> Corpus:
    """Collect records that lie end to end in `symbols`."""
    if len(alphabet) > limits.ALPHABET:
        raise CluseqError(
            f"the input has {len(alphabet):,} distinct symbols; the limit is {limits.ALPHABET:,}"
        )
    flat = symbols.astype(symbol_type(alphabet), copy=False).data
    bounds = pairwise(offsets_of(lengths).tolist())
    return Corpus.from_encoded((flat[start:stop].tobytes() for start, stop in bounds), alphabet)
