"""Lists of tokens as symbols, for every tokenizer whose alphabet comes from the data."""

from collections.abc import Sequence
from itertools import chain, pairwise, repeat

import numpy as np

from cluseq_cli.core import limits
from cluseq_cli.core.corpus import UNKNOWN, Corpus, symbol_type
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.ragged import offsets_of


def corpus_of_tokens(records: Sequence[Sequence[str]], alphabet: Sequence[str] | None) -> Corpus:
    """Number the tokens in sorted order, or by a model's `alphabet`. The empty token is UNKNOWN."""
    if alphabet is None:
        alphabet = sorted({"", *chain.from_iterable(records)})
    symbol_of = {token: symbol for symbol, token in enumerate(alphabet)}
    found = map(symbol_of.get, chain.from_iterable(records), repeat(UNKNOWN))
    lengths = np.fromiter(map(len, records), np.int64, len(records))
    return corpus_of_symbols(np.fromiter(found, symbol_type(alphabet), lengths.sum()), lengths, alphabet)


def corpus_of_symbols(symbols: np.ndarray, lengths: np.ndarray, alphabet: Sequence[str]) -> Corpus:
    """Collect records that lie end to end in `symbols`."""
    if len(alphabet) > limits.ALPHABET:
        raise CluseqError(
            f"the input has {len(alphabet):,} distinct symbols; the limit is {limits.ALPHABET:,}"
        )
    flat = symbols.astype(symbol_type(alphabet), copy=False).data
    bounds = pairwise(offsets_of(lengths).tolist())
    return Corpus.from_encoded((flat[start:stop].tobytes() for start, stop in bounds), alphabet)
