"""Log lines as symbols: the words of each message, with one symbol for every run of values.

A compiled pass turns lines into *shapes*, in which each word with a digit and each path is `0`. Most lines
share their shape with many others, so the finer rules of `log_messages` run only once for each.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from string import ascii_letters, digits

import numpy as np

from cluseq_cli.core.corpus import Corpus, distinct
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.ragged import offsets_of
from cluseq_cli.runtime.interpreters import map_in_shares
from cluseq_cli.runtime.kernels import kernel
from cluseq_cli.runtime.workers import ONE_THREAD, Workers
from cluseq_cli.tokenizing.log_messages import UNIX_TIME, VALUE, Patterns
from cluseq_cli.tokenizing.tokenizer import Tokenizer
from cluseq_cli.tokenizing.vocabulary import corpus_of_parts

_BATCH_LINES = 4096  # small enough to stay in the processor's cache
_FEWEST_SHAPES = 15_000  # are worth starting a process for
_TIME_DIGITS = 10  # of a Unix time, of which the first is 1 from 2001 to 2033
_END = b"\xff"  # between records: UTF-8 never uses this byte
# JSON writers spell letters beyond ASCII so. Control characters and quotes stay as they are.
_ESCAPES = re.compile(rb"\\u(?!00[0-2])[0-9a-fA-F]{4}(?:\\u(?!00)[0-9a-fA-F]{4})*")

# What a byte can be, as bits. A joiner belongs to a word only if a letter follows it.
_LETTER, _JOINER, _DIGIT, _SLASH, _NO_DIGIT = 1, 2, 4, 8, 16
_ROLES = np.full(256, _NO_DIGIT, np.uint8)
_ROLES[list(f"{ascii_letters}_-+$@%~/".encode())] |= _LETTER
_ROLES[list(b".\\")] |= _JOINER
_ROLES[list(digits.encode())] = _LETTER | _DIGIT
_ROLES[list(b"/\\")] |= _SLASH


@dataclass(frozen=True)
class LogTokens(Tokenizer):
    patterns: Patterns
    masks: tuple[str, ...] = ()  # the user's own patterns for values

    def tokenize(
        self, texts: Sequence[str], alphabet: Sequence[str] | None = None, workers: Workers = ONE_THREAD
    ) -> Corpus:
        masks = [_compile_mask(pattern) for pattern in self.masks]
        batches = (texts[start : start + _BATCH_LINES] for start in range(0, len(texts), _BATCH_LINES))
        shapes, shape_of = distinct(chain.from_iterable(shapes_of(batch, masks) for batch in batches))
        parts, places = zip(
            *map_in_shares(workers, self.patterns.numbered_messages, shapes, _FEWEST_SHAPES), strict=True
        )
        corpus = corpus_of_parts(parts, alphabet)
        firsts = offsets_of(np.array([len(part.lengths) for part in parts]))
        message_of_shape = np.concatenate(
            [first + place for first, place in zip(firsts, places, strict=False)]
        )
        sequence_of = corpus.sequence_of[message_of_shape[shape_of]]
        return replace(
            corpus, sequence_of=sequence_of, weights=np.bincount(sequence_of, minlength=len(corpus))
        )


def shapes_of(texts: Iterable[str], masks: Sequence[re.Pattern[str]] = ()) -> list[bytes]:
    for mask in masks:
        texts = _masked(texts, mask)
    joined = _END.join(chain(map(str.encode, texts), [b""]))
    text = np.frombuffer(_ESCAPES.sub(_unescaped, joined) if b"\\" in joined else joined, np.uint8)
    return _mask_values(text, _ROLES, ord(VALUE), ord(UNIX_TIME)).tobytes().split(_END)[:-1]


def _compile_mask(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise CluseqError(f"--mask {pattern!r} is not a regular expression: {error}") from None


def _masked(texts: Iterable[str], mask: re.Pattern[str]) -> Iterator[str]:
    def stand_in(match: re.Match[str]) -> str:
        return VALUE if match[0] else ""

    return (mask.sub(stand_in, text) for text in texts)


def _unescaped(escapes: re.Match[bytes]) -> bytes:
    return str(json.loads(b'"%s"' % escapes[0])).encode(errors="backslashreplace")


@kernel
def _mask_values(text: np.ndarray, roles: np.ndarray, value: int, unix_time: int) -> np.ndarray:
    """Put `value` for each word with a digit, a leading slash or two slashes. The last byte is in no word."""
    shape = np.empty(len(text), np.uint8)
    one = np.uint64(1)  # unsigned indices spare the check for negative ones
    read = written = np.uint64(0)
    while read < len(text):
        start, seen, slashes = written, 0, 0
        role = first_role = roles[text[read]]
        while role & _LETTER or (role & _JOINER and roles[text[read + one]] & _LETTER):
            seen |= role
            slashes += role & _SLASH
            shape[written] = text[read]
            read += one
            written += one
            role = roles[text[read]]
        if seen & _DIGIT or slashes > _SLASH or seen & first_role & _SLASH:
            is_time = written - start == _TIME_DIGITS and not seen & _NO_DIGIT and shape[start] == unix_time
            shape[start] = unix_time if is_time else value
            written = start + one
        shape[written] = text[read]
        read += one
        written += one
    return shape[:written]
