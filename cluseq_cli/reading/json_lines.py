"""JSON, with faults that name their line."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from cluseq_cli.core import limits
from cluseq_cli.reading.files import TextFile

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([][{}])')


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
    """Yield the line number and the object of each line that is not blank."""
    for number, line in enumerate(file.lines(), 1):
        if line and not line.isspace():
            value = parse_json(line, file, number)
            if not isinstance(value, dict):
                raise file.error(number, "expected one JSON object on each line")
            yield number, value


def _nesting(text: str) -> int:
    brackets = "".join(_STRING_OR_BRACKET.findall(text))
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0)
