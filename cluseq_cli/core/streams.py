"""The one place where an input is opened: a file, a pipe or `-`, compressed or not."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from xopen import xopen

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.paths import place
from cluseq_cli.core.settings import STANDARD_STREAM

_ZIP = b"PK\x03\x04"
_BINARY = getattr(os, "O_BINARY", 0)


@contextmanager
def open_bytes(path: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield the content, and the file as it is stored."""
    try:
        descriptor = os.dup(0) if path == STANDARD_STREAM else os.open(path, os.O_RDONLY | _BINARY)
        # Opened by descriptor, it has no name, so xopen goes by the content and not by the extension.
        stored = io.BufferedReader(io.FileIO(descriptor))
    except OSError as error:
        raise CluseqError(f"{place(path)}: {error.strerror}") from error
    with stored:
        if stored.peek(len(_ZIP)).startswith(_ZIP):
            raise CluseqError(f"{place(path)}: a zip archive or an office file; unzip it or save it as text")
        with xopen(stored, "rb", threads=0) as content:
            yield content, stored


@contextmanager
def damage_reported(path: str) -> Iterator[None]:
    """Wrap the reading of such content."""
    try:
        yield
    except (CluseqError, MemoryError):
        raise
    except Exception as error:  # each decompressor raises a type of its own
        raise CluseqError(f"{place(path)}: cut short or damaged ({error})") from error
