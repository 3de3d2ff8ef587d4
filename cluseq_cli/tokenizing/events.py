"""Events as symbols."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from cluseq_cli.core.corpus import Corpus
from cluseq_cli.runtime.workers import ONE_THREAD, Workers
from cluseq_cli.tokenizing.tokenizer import Tokenizer
from cluseq_cli.tokenizing.vocabulary import corpus_of_tokens


@dataclass(frozen=True)
class Events(Tokenizer):
    separator: str | None = None  # None is any white space

    def tokenize(
        self, texts: Sequence[str], alphabet: Sequence[str] | None = None, workers: Workers = ONE_THREAD
    ) -> Corpus:
        return corpus_of_tokens((split_events(text, self.separator) for text in texts), alphabet)


def split_events(session: str, separator: str | None) -> list[str]:
    """White space around an event is no part of it, and nothing between two separators is no event."""
    events = unicodedata.normalize("NFC", session).split(separator)
    return events if separator is None else list(filter(None, map(str.strip, events)))
