"""Times: those in a column of a table of events, and those in an access log."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

import numpy as np

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.wording import quoted
from cluseq_cli.reading.files import TextFile

_SECOND = 10**9  # times are counted in nanoseconds
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_YEAR = datetime(4, 1, 1)
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")
_CLOCK = re.compile(
    r"[T:]?(?<![\d+-])([01]?\d|2[0-4]):([0-5]\d)(?::([0-6]\d)(?:[.,](\d++))?)?(?!\d)\s?(?:([AaPp])\.?[Mm]\b\.?)?"
)
_AROUND_OFFSET = re.compile(
    r"(?:GMT|UTC)?(\s?[+-]\d\d:?\d\d) .*|(?:GMT|UTC)(?=[+-])"
)  # as Go and JavaScript add
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ]+\d\d?[-/. ]+\d")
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
        if not any(map(_YEAR_LAST.match, distinct)):
            break
    if not readings:
        raise faults[0]
    if len(differing := np.flatnonzero(readings[0] != readings[-1])):
        cell = distinct[differing[0]]
        raise file.error(line_of[cell], f"{quoted(cell)} may have its day or its month first; {_ADVICE}")
    rank_of = dict(zip(distinct, readings[0].tolist(), strict=True))
    return np.fromiter(map(rank_of.__getitem__, cells), np.int64, len(cells))


def seconds_of(day: str, zone: str) -> int:
    """Return when a day with a named month starts. Raise ValueError for anything else."""
    return _midnight(day, zone, True)[1] // _SECOND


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


def _read_time(cell: str, day_first: bool) -> tuple[str, float]:
    """The clock is read apart from the day: the library knows no nanoseconds, and days repeat."""
    if _NUMBER.fullmatch(cell):
        return "a number", float(cell)
    if not (clock := _CLOCK.search(cell)):
        return _midnight(cell, None, day_first)
    hours, minutes, seconds, fraction, half = clock.groups("0")
    hour = int(hours) if half == "0" else int(hours) % 12 + 12 * (half in "Pp")
    passed = ((hour * 60 + int(minutes)) * 60 + int(seconds)) * _SECOND + int(fraction[:9].ljust(9, "0"))
    if len(clock[0]) == len(cell):
        return "a time of day", passed
    after = cell[clock.end() :].partition(" m=")[0]  # Go's second clock
    kind, start = _midnight(cell[: clock.start()], after, day_first)
    return kind, start + passed


@lru_cache(maxsize=1 << 14)
def _midnight(day: str, after_clock: str | None, day_first: bool) -> tuple[str, int]:
    from dateutil import parser

    text = day if after_clock is None else f"{day} 00:00 " + _AROUND_OFFSET.sub(r"\1", after_clock)
    numbers = _YEAR_LAST.match(day)
    moment = parser.parse(text, default=_NO_YEAR, dayfirst=day_first and bool(numbers), tzinfos=_zone)
    # The library swaps the two where they do not fit, but all of a column is in one order.
    if moment.year == _NO_YEAR.year or (
        numbers and int(numbers[1]) != (moment.day if day_first else moment.month)
    ):
        raise ValueError(text)
    kind = "a date with a time zone" if moment.tzinfo else "a date without a time zone"
    return kind, (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(seconds=1) * _SECOND


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """A name such as CST means different offsets, and the zone of this machine must have no say."""
    return None if offset is None else timezone(timedelta(seconds=offset))
