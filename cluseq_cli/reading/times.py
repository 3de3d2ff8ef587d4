"""The time column of a table of events."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np

from cluseq_cli.core.wording import quoted
from cluseq_cli.reading.files import TextFile

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]+(\d\d?):|$)")
_TIME_OF_DAY = re.compile(r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?")


def read_times(file: TextFile, cells: list[str], lines: list[int]) -> np.ndarray:
    """Return numbers that order the cells. Dates such as 01/02/2024 are ambiguous, and refused."""
    for whole_or_not in (np.int64, np.float64):  # nanoseconds do not fit a float
        with suppress(ValueError, OverflowError):
            numbers = np.array(cells, whole_or_not)
            if np.isfinite(numbers).all():
                return numbers
    value_of, first_kind = {}, None
    for cell in dict.fromkeys(cells):
        try:
            kind, value_of[cell] = _read_time(cell)
        except (ValueError, OverflowError):
            cause = "is not a number, a time of day, or a date with its year first, as in 2024-01-31 14:05:00"
            raise file.error(lines[cells.index(cell)], f"the time {quoted(cell)} {cause}") from None
        first_kind = first_kind or kind
        if kind != first_kind:
            cause = f"the time {quoted(cell)} is {kind}, but {quoted(cells[0])} is {first_kind}"
            raise file.error(lines[cells.index(cell)], cause)
    return np.fromiter(map(value_of.__getitem__, cells), np.float64, len(cells))


def _read_time(cell: str) -> tuple[str, float]:
    if found := _TIME_OF_DAY.fullmatch(cell):
        hours, minutes, seconds = map(float, found.groups("0"))
        return "a time of day", timedelta(hours=hours, minutes=minutes, seconds=seconds).total_seconds()
    if re.fullmatch(r"[+-]?\d+(\.\d*)?", cell):
        return "a number", float(cell)
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        moment = datetime.fromisoformat(_YEAR_FIRST.sub(_padded, cell.replace(" UTC", "Z"), count=1))
    if moment.tzinfo:
        return "a date with a time zone", moment.timestamp()
    return "a date without a time zone", moment.replace(tzinfo=UTC).timestamp()


def _padded(found: re.Match[str]) -> str:
    year, month, day, hour = found.groups()
    return f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}:" if hour else "")
