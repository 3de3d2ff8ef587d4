"""JSON objects, one on each line or all in one array, with faults that name their line."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from cluseq_cli.core import limits
from cluseq_cli.reading.files import TextFile

_JSON_START = re.compile(r'\s*+(?:\[\s*+[]{]|\{\s*+["}])')
_DOCUMENT_START = re.compile(r'\s*+(?:\[\s*+\{\s*+"|\{ *+\n\s*+")')
_BETWEEN_OBJECTS = re.compile(r"(?<=\n\})(?=\s*+\{)")
_STRING_OR_BRACKET = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"?|([][{}])')
_BETWEEN_ITEMS = re.compile(r"[\s,]*+")


def looks_like_json(file: TextFile) -> bool:
    return bool(_JSON_START.match(file.head))


def is_one_document(file: TextFile) -> bool:
    """It holds an array of objects, or objects that are spread over several lines each."""
    return bool(_DOCUMENT_START.match(file.head))


def parse_json(text: str, file: TextFile, first_line: int = 1) -> Any:
    if text.count("[") + text.count("{") > limits.JSON_NESTING and _nesting(text) > limits.JSON_NESTING:
        raise file.error(first_line, f"the JSON is nested deeper than the limit of {limits.JSON_NESTING}")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg}"
        raise file.error(first_line + error.lineno - 1, cause) from error
    except ValueError as error:
        raise file.error(first_line, "the JSON holds a number too long to read") from error


def json_objects(file: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object with the line on which it starts."""
    read = _spread_items if is_one_document(file) else _line_items
    for line, value in _array_items(file) if file.head.lstrip().startswith("[") else read(file):
        if not isinstance(value, dict):
            raise file.error(line, "expected a JSON object")
        yield line, value


def _line_items(file: TextFile) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(), 1):
        if line and not line.isspace():
            yield number, parse_json(line, file, number)


def _spread_items(file: TextFile) -> Iterator[tuple[int, Any]]:
    line = 1
    for text in _BETWEEN_OBJECTS.split(file.text()):
        yield line + text.count("\n", 0, text.index("{")), parse_json(text, file, line)
        line += text.count("\n")


def _array_items(file: TextFile) -> Iterator[tuple[int, Any]]:
    """The array is parsed whole, and then walked again for the lines, which the parser does not keep."""
    text, decoder = file.text(), json.JSONDecoder()
    line, start, end = 1, 0, text.index("[") + 1
    for item in parse_json(text, file):
        gap = _BETWEEN_ITEMS.match(text, end)
        assert gap
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        _, end = decoder.raw_decode(text, start)
        yield line, item


def _nesting(text: str) -> int:
    brackets = "".join(_STRING_OR_BRACKET.findall(text))
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0)
