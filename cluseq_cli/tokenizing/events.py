"""Events as symbols."""

import unicodedata
from collections.abc import Sequence

from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.settings import TokenOptions
from cluseq_cli.core.workers import Workers
from cluseq_cli.tokenizing.vocabulary import corpus_of_tokens


def tokenize(
    texts: Sequence[str], options: TokenOptions, alphabet: Sequence[str] | None, workers: Workers
) -> Corpus:
    return corpus_of_tokens((split_events(text, options.separator) for text in texts), alphabet)


def split_events(session: str, separator: str | None) -> list[str]:
    """White space around an event is no part of it, and nothing between two separators is no event."""
    events = unicodedata.normalize("NFC", session).split(separator)
    return events if separator is None else list(filter(None, map(str.strip, events)))
