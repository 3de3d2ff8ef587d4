"""A record on each line: sentences, sessions and logs."""

import re
from collections.abc import Iterator
from itertools import compress, pairwise

from cluseq_cli.core import limits
from cluseq_cli.core.records import Records
from cluseq_cli.reading.files import Block, TextFile

_COLOUR = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\(B)")
_INDENTED = re.compile(r"\n[ \t]")
_RECORD_START = re.compile(r"\n(?=[^ \t\n])")


def read_lines(file: TextFile) -> Iterator[Records]:
    for block in file.blocks():
        yield _records(file, *_filled_lines(block))


def read_log(file: TextFile) -> Iterator[Records]:
    """Drop colour codes, and join indented lines to the record above."""
    for block in _whole_records(file):
        lines, numbers = _filled_lines(block)
        if _INDENTED.search(block.text):
            starts = [index for index, line in enumerate(lines) if not index or line[0] not in " \t"]
            lines = ["\n".join(lines[start:stop]) for start, stop in pairwise([*starts, len(lines)])]
            numbers = [numbers[start] for start in starts]
        yield _records(file, lines, numbers)


def without_colours(text: str) -> str:
    """Also drop the NULs that pad a log that was truncated while open."""
    return (_COLOUR.sub("", text) if "\x1b" in text else text).replace("\0", "")


def _whole_records(file: TextFile) -> Iterator[Block]:
    """Move each cut forward to a line that is not indented."""
    line, parts = 1, list[str]()
    for block in file.blocks():
        text = without_colours(block.text)
        if start := _RECORD_START.search(f"\n{text}"):
            cut = start.start()
            yield Block(line, "".join([*parts, text[:cut]]))
            line, parts = block.first_line + text.count("\n", 0, cut), [text[cut:]]
        else:
            parts.append(text)
            if sum(map(len, parts)) > limits.LINE_CHARACTERS:
                cause = f"longer than the limit of {limits.LINE_CHARACTERS:,} characters"
                raise file.error(line, f"a record with its indented lines is {cause}")
    yield Block(line, "".join(parts))


def _filled_lines(block: Block) -> tuple[list[str], list[int]]:
    """Return the lines that are not blank, and their numbers."""
    lines = block.lines()
    filled = list(map(str.strip, lines))
    numbers = range(block.first_line, block.first_line + len(lines))
    return list(compress(lines, filled)), list(compress(numbers, filled))


def _records(file: TextFile, texts: list[str], numbers: list[int]) -> Records:
    return Records(list(map(str, numbers)), texts, texts, [file.path] * len(texts), numbers)
