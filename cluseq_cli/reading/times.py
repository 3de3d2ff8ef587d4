"""The time column of a table of events."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.wording import quoted
from cluseq_cli.reading.files import TextFile

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")
_CLOCK = r"(?P<hour>\d+):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?\s?(?P<half>[ap]m)?"
_TIME_OF_DAY = re.compile(_CLOCK)
_DATE = re.compile(rf"(\w+)[-/. ]+(\w+)[-/., ]+(\d+)(?:[t, ]+{_CLOCK})?\s?(?P<zone>z|utc|gmt|[+-][\d:]+)?")
_ADVICE = "write dates as in 2024-01-31 14:05:00"


def read_times(file: TextFile, cells: list[str], lines: list[int]) -> np.ndarray:
    """Return numbers that order the cells. Whether day or month comes first must show, where it matters."""
    for number_type in (np.int64, np.float64):  # nanoseconds do not fit a float
        with suppress(ValueError, OverflowError):
            numbers = np.array(cells, number_type)
            if np.isfinite(numbers).all():
                return numbers
    line_of = dict(zip(reversed(cells), reversed(lines), strict=True))
    distinct = list(dict.fromkeys(cells))
    readings, faults = [], []
    for day_first in (True, False):
        try:
            readings.append(_ranks(file, distinct, line_of, day_first))
        except CluseqError as fault:
            faults.append(fault)
        if not any(map(_is_year_last, distinct)):
            break
    if not readings:
        raise faults[0]
    if len(differing := np.flatnonzero(readings[0] != readings[-1])):
        cell = distinct[differing[0]]
        raise file.error(line_of[cell], f"{quoted(cell)} may have its day or its month first; {_ADVICE}")
    rank_of = dict(zip(distinct, readings[0].tolist(), strict=True))
    return np.fromiter(map(rank_of.__getitem__, cells), np.int64, len(cells))


def _ranks(file: TextFile, cells: list[str], line_of: dict[str, int], day_first: bool) -> np.ndarray:
    values, first_kind = [], None
    for cell in cells:
        try:
            kind, value = _read_time(cell, day_first)
        except (ValueError, OverflowError):
            raise file.error(
                line_of[cell], f"the time {quoted(cell)} is no number or date; {_ADVICE}"
            ) from None
        first_kind = first_kind or kind
        if kind != first_kind:
            cause = f"the time {quoted(cell)} is {kind}, but {quoted(cells[0])} is {first_kind}"
            raise file.error(line_of[cell], cause)
        values.append(value)
    return np.unique(values, return_inverse=True)[1]


def _is_year_last(cell: str) -> bool:
    return not cell[:4].isdigit()


def _read_time(cell: str, day_first: bool) -> tuple[str, float]:
    if _NUMBER.fullmatch(cell):
        return "a number", float(cell)
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        if clock := _TIME_OF_DAY.fullmatch(cell.lower()):
            return "a time of day", _since_midnight(clock).total_seconds()
        moment = _read_date(cell.lower(), day_first)
    if moment.tzinfo:
        return "a date with a time zone", moment.timestamp()
    return "a date without a time zone", moment.replace(tzinfo=UTC).timestamp()


def _read_date(text: str, day_first: bool) -> datetime:
    """Read the forms that spreadsheets and databases write, with a year of four digits."""
    found = _DATE.fullmatch(text)
    if not found:
        raise ValueError(text)
    year, month, day = found.groups()[:3]
    if _is_year_last(text):
        first, second, year = year, month, day
        is_day_first = second.isalpha() or (day_first and not first.isalpha())
        day, month = (first, second) if is_day_first else (second, first)
    number = MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
    zone = "Z" if (found["zone"] or "").isalpha() else found["zone"] or ""
    return datetime.fromisoformat(f"{year}-{number:02}-{day:0>2}T00:00{zone}") + _since_midnight(found)


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hours, minutes, seconds = (float(clock[name] or 0) for name in ("hour", "minute", "second"))
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"] == "pm")
    return timedelta(hours=hours, minutes=minutes, seconds=seconds)
