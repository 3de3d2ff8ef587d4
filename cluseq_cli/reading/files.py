"""The one place where bytes become text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, NamedTuple

from cluseq_cli.core import limits
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.paths import place
from cluseq_cli.core.settings import DEFAULT_ENCODING
from cluseq_cli.core.streams import damage_reported, open_bytes

_WIDE_OR_BINARY = re.compile(r"(?:[^\0\n]*+\0++){3}")  # a log may be padded with one run of NULs
BLOCK_CHARACTERS = 1 << 20  # enough to judge a file by and to work in bulk, yet it stays in the cache


class Block(NamedTuple):
    """Whole lines, each with its newline."""

    first_line: int
    text: str

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]


class TextFile:
    """An input that is read once, from start to end. `head` shows how it starts and uses nothing up."""

    def __init__(self, path: str, stream: IO[str], raw: IO[bytes]) -> None:
        self.path, self._stream, self._raw = path, stream, raw
        self.head = self._read().removeprefix("\ufeff")
        if _WIDE_OR_BINARY.match(self.head):
            raise self.error(1, "this is not text, or it needs an --encoding such as utf-16-le")

    def error(self, line: int | None, cause: str) -> CluseqError:
        return CluseqError(f"{place(self.path, line)}: {cause}")

    def bytes_read(self) -> int:
        """Say how far the file has been read, before decompression; 0 for a pipe."""
        return self._raw.tell() if self._raw.seekable() else 0

    def blocks(self, longest_line: int = limits.LINE_CHARACTERS) -> Iterator[Block]:
        line, unfinished, length = 1, list[str](), 0
        for text in chain([self.head], iter(self._read, "")):
            whole, newline, rest = text.rpartition("\n")
            if length + (text.find("\n") if newline else len(text)) > longest_line:
                raise self.error(line, f"the line is longer than the limit of {longest_line:,} characters")
            if newline:
                block = Block(line, "".join([*unfinished, whole, newline]))
                line, unfinished, length = line + text.count("\n"), [], 0
                yield block
            unfinished.append(rest)
            length += len(rest)
        if length:
            yield Block(line, "".join([*unfinished, "\n"]))

    def lines(self, longest_line: int = limits.LINE_CHARACTERS) -> Iterator[str]:
        """Yield every line, without its newline."""
        return chain.from_iterable(map(Block.lines, self.blocks(longest_line)))

    def text(self) -> str:
        """Return all of a file that has no use for lines."""
        return "".join(chain([self.head], iter(self._read, "")))

    def _read(self) -> str:
        with damage_reported(self.path):
            try:
                return self._stream.read(BLOCK_CHARACTERS)
            except UnicodeError as error:
                advice = "save it as UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16"
                raise self.error(None, f"not valid {getattr(error, 'encoding', 'text')}; {advice}") from error


@contextmanager
def open_text(path: str, encoding: str = DEFAULT_ENCODING) -> Iterator[TextFile]:
    with open_bytes(path) as (content, stored):
        yield TextFile(path, io.TextIOWrapper(content, encoding), stored)
