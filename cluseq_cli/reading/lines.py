"""A record on each line: sentences, sessions and logs."""

import logging
import re
from collections.abc import Iterator
from itertools import compress, pairwise

from cluseq_cli.core import limits
from cluseq_cli.core.paths import place
from cluseq_cli.core.records import Records
from cluseq_cli.core.wording import counted
from cluseq_cli.reading.files import Block, TextFile

_COLOUR = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\(B)")
_BEFORE_LAST_RECORD = re.compile(r"(?s:.*\n)?(?=[^ \t\n])")
log = logging.getLogger(__name__)


def read_lines(file: TextFile) -> Iterator[Records]:
    blocks = (Block(line, without_colours(text)) for line, text in file.blocks())
    for lines, numbers in _filled_lines(file, blocks):
        yield _records(file, lines, numbers)


def read_log(file: TextFile) -> Iterator[Records]:
    """Join indented lines to the record above."""
    for lines, numbers in _filled_lines(file, _whole_records(file)):
        starts = [index for index, line in enumerate(lines) if line[0] not in " \t"]
        if 0 < len(starts) < len(lines):
            starts[:0] = range(starts[0])  # at the top of a file there is no record above
            lines = ["\n".join(lines[start:stop]) for start, stop in pairwise([*starts, len(lines)])]
            numbers = [numbers[start] for start in starts]
        yield _records(file, lines, numbers)


def without_colours(text: str) -> str:
    """Also drop the NULs that pad a log that was truncated while open."""
    return (_COLOUR.sub("", text) if "\x1b" in text else text).replace("\0", "")


def _whole_records(file: TextFile) -> Iterator[Block]:
    """Cut the file just before lines that are not indented."""
    line, parts = 1, list[str]()
    for block in file.blocks():
        text = without_colours(block.text)
        if before := _BEFORE_LAST_RECORD.match(text):
            cut = before.end()
            yield Block(line if parts else block.first_line, "".join([*parts, text[:cut]]))
            line, parts = block.first_line + text.count("\n", 0, cut), [text[cut:]]
        elif not parts:
            yield Block(block.first_line, text)
        else:
            parts.append(text)
            if sum(map(len, parts)) > limits.LINE_CHARACTERS:
                cause = f"longer than the limit of {limits.LINE_CHARACTERS:,} characters"
                raise file.error(line, f"a record with its indented lines is {cause}")
    yield Block(line, "".join(parts))


def _filled_lines(file: TextFile, blocks: Iterator[Block]) -> Iterator[tuple[list[str], list[int]]]:
    """Yield the lines of each block that are not blank, and their numbers."""
    blanks = 0
    for block in blocks:
        lines = block.lines()
        filled = list(map(str.strip, lines))
        blanks += filled.count("")
        numbers = range(block.first_line, block.first_line + len(lines))
        yield list(compress(lines, filled)), list(compress(numbers, filled))
    if blanks:
        log.info("skipped %s in %s", counted(blanks, "blank line"), place(file.path))


def _records(file: TextFile, texts: list[str], numbers: list[int]) -> Records:
    return Records(list(map(str, numbers)), texts, texts, [file.path] * len(texts), numbers)
