"""What every tokenizer is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.records import Framing
from cluseq_cli.core.settings import TokenOptions
from cluseq_cli.runtime.workers import ONE_THREAD, Workers


@dataclass(frozen=True)
class Tokenizer(ABC):
    """Its fields hold every option and pattern that decides a text's symbols. A model stores them all."""

    @abstractmethod
    def tokenize(
        self, texts: Sequence[str], alphabet: Sequence[str] | None = None, workers: Workers = ONE_THREAD
    ) -> Corpus:
        """Turn texts into symbols, of a model's `alphabet` if one is given and else of their own."""

    def fit(self, texts: Sequence[str], workers: Workers = ONE_THREAD) -> tuple[Self, Corpus]:
        """Return the tokenizer with what it learns from these texts, and their symbols."""
        return self, self.tokenize(texts, workers=workers)

    @property
    def strands(self) -> int:
        """2 if a sequence and its reverse complement count as one."""
        return 1

    @property
    def record_framing(self) -> Framing | None:
        """What one record is, where a reader has a choice."""
        return None

    @property
    def options(self) -> dict[str, Any]:
        """The fields that a user can set."""
        offered = {field.name for field in fields(TokenOptions)}
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name in offered}

    def with_options(self, options: TokenOptions) -> Self:
        return replace(self, **{name: getattr(options, name) for name in self.options})

    def context(self, text: str, alphabet: Sequence[str]) -> Corpus:
        """Read `text` as the start of a record."""
        return self.tokenize([text], alphabet)

    def spell(self, tokens: Sequence[str]) -> str:
        """Write a few tokens for people to read."""
        return (" > " if any(" " in token.strip() for token in tokens) else " ").join(tokens)


@dataclass(frozen=True)
class LetterTokenizer(Tokenizer):
    """Each symbol is one letter of the text."""

    def spell(self, tokens: Sequence[str]) -> str:
        return "".join(tokens).replace(" ", "␣")
