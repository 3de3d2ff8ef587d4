"""The tokenizer of each preset."""

from collections.abc import Sequence
from importlib import import_module

from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.settings import TokenOptions
from cluseq_cli.core.workers import ONE_THREAD, Workers

# Modules of this package, imported on use. Each has `tokenize(texts, options, alphabet, workers)`.
_TOKENIZERS = {"protein": "proteins", "dna": "dna", "text": "characters", "events": "events", "log": "logs"}


def tokenize(
    texts: Sequence[str],
    preset: str,
    options: TokenOptions,
    alphabet: Sequence[str] | None = None,
    workers: Workers = ONE_THREAD,
) -> Corpus:
    """Turn texts into symbols, of a model's `alphabet` if one is given and else of their own."""
    module = import_module(f"{__package__}.{'words' if options.tokens == 'words' else _TOKENIZERS[preset]}")
    return module.tokenize(texts, options, alphabet, workers)
