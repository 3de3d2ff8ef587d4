"""The one place where an input is opened: a file, a pipe or `-`, compressed or not."""

import bz2
import io
import lzma
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from xopen import xopen

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.paths import place
from cluseq_cli.core.settings import STANDARD_STREAM

_ZIP = b"PK\x03\x04"
_XZ = b"\xfd7zXZ\x00"
_BZIP2 = b"BZh"
_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")  # of zstd; pzstd starts with one
_CHUNK_BYTES = 1 << 16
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
        if stored.peek().startswith(_ZIP):
            raise CluseqError(f"{place(path)}: a zip archive or an office file; unzip it or save it as text")
        with _decompressed(stored) as content:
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


def _decompressed(stored: "io.BufferedReader[io.FileIO]") -> IO[bytes]:
    start = stored.peek()
    if start.startswith((_XZ, _BZIP2)):
        decompressor = lzma.LZMADecompressor if start.startswith(_XZ) else bz2.BZ2Decompressor
        return io.BufferedReader(_EveryStream(stored, decompressor), _CHUNK_BYTES)
    return xopen(stored, "rb", threads=0, format="zst" if _SKIPPABLE_FRAME.match(start) else None)


class _EveryStream(io.RawIOBase):
    """Python's own xz and bzip2 files end in silence at padding, or at a later stream that starts badly."""

    def __init__(self, stored: IO[bytes], decompressor: Callable[[], Any]) -> None:
        self._stored, self._new_stream = stored, decompressor
        self._stream = decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = b""
        while not content:
            chunk = b""
            if self._stream.eof:
                if not (chunk := self._past_padding(self._stream.unused_data)):
                    return 0
                self._stream = self._new_stream()
            elif self._stream.needs_input and not (chunk := self._stored.read(_CHUNK_BYTES)):
                raise EOFError("it ends within a compressed stream")
            content = self._stream.decompress(chunk, len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def _past_padding(self, chunk: bytes) -> bytes:
        while not chunk.lstrip(b"\0") and (chunk := self._stored.read(_CHUNK_BYTES)):
            pass
        return chunk.lstrip(b"\0")
