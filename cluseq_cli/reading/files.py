"""The one place where input is opened and bytes become text."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, NamedTuple

from xopen import xopen

from cluseq_cli.core import limits
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import DEFAULT_ENCODING, STANDARD_STREAM

_WIDE_OR_BINARY = re.compile(r"(?:[^\0\n]*+\0++){3}")  # a log may be padded with one run of NULs
_ZIP = b"PK\x03\x04"
_BINARY = getattr(os, "O_BINARY", 0)
BLOCK_CHARACTERS = 1 << 20  # enough to judge a file by and to work in bulk, yet it stays in the cache


class Block(NamedTuple):
    """Whole lines, each with its newline."""

    first_line: int
    text: str

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]


def place(path: str, line: int | None = None) -> str:
    name = "standard input" if path == STANDARD_STREAM else path
    return name if line is None else f"{name}, line {line}"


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
        try:
            return self._stream.read(BLOCK_CHARACTERS)
        except UnicodeError as error:
            advice = "save it as UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16"
            raise self.error(None, f"not valid {getattr(error, 'encoding', 'text')}; {advice}") from error
        except MemoryError:
            raise
        except Exception as error:  # each decompressor raises a type of its own
            raise self.error(None, f"cut short or damaged ({error})") from error


@contextmanager
def open_text(path: str, encoding: str = DEFAULT_ENCODING) -> Iterator[TextFile]:
    """Open a file, a pipe or `-`, compressed or not."""
    try:
        descriptor = os.dup(0) if path == STANDARD_STREAM else os.open(path, os.O_RDONLY | _BINARY)
        # Opened by descriptor, it has no name, so xopen goes by the content and not by the extension.
        handle = io.BufferedReader(io.FileIO(descriptor))
    except OSError as error:
        raise CluseqError(f"{place(path)}: {error.strerror}") from error
    with handle:
        if handle.peek(len(_ZIP)).startswith(_ZIP):
            raise CluseqError(f"{place(path)}: a zip archive or an office file; unzip it or save it as text")
        with xopen(handle, "rt", threads=0, encoding=encoding) as stream:
            yield TextFile(path, stream, handle)
