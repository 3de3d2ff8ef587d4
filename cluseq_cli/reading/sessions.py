"""Sessions that are put together from single events: tables of events, and access logs."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from cluseq_cli.core.paths import JSON_LINES_EXTENSIONS, extension
from cluseq_cli.core.records import EVENT_SEPARATOR, Records
from cluseq_cli.core.settings import ReadOptions
from cluseq_cli.core.wording import quoted
from cluseq_cli.reading.files import TextFile
from cluseq_cli.reading.json_lines import json_objects, looks_like_json
from cluseq_cli.reading.lines import without_colours
from cluseq_cli.reading.notes import warn_of_lookalikes
from cluseq_cli.reading.tables import Columns, DelimitedFile, column_name
from cluseq_cli.reading.times import MONTHS, read_times

IDLE_SECONDS = 30 * 60  # a longer pause starts a new session
# The common log format; the combined one adds to its end, and a virtual host may stand before it.
ACCESS_LINE = re.compile(
    r"(?>(?:[\w.-]++:\d++ )?)"
    r"(\S++) \S++ [^[]++\[(\d\d/\w{3}/\d{4}):(\d\d):(\d\d):(\d\d) ([+-]\d{4})\] "
    r'"((?>(?:[^"\\]++|\\.)*))" [\d-]'
)


def read_event_table(file: TextFile, options: ReadOptions) -> Records:
    """A session for each value of the session field, in order of first appearance."""
    fields = list(filter(None, (options.session_field, options.event_field, options.time_field)))
    is_json = looks_like_json(file) or extension(file.path) in (".json", *JSON_LINES_EXTENSIONS)
    read = _json_columns if is_json else _table_columns
    lines, columns = read(file, fields)
    for name, column in zip(fields, columns, strict=True):
        if "" in column:
            raise file.error(lines[column.index("")], f"the field {quoted(name)} is empty")
    names, events, *times = columns
    warn_of_lookalikes(file.path, "event", events, lines)
    order, starts = _sessions(names, read_times(file, times[0], lines) if times else np.zeros(len(lines)))
    firsts = np.minimum.reduceat(order, starts).tolist() if lines else []
    texts = _texts(events, order, starts)
    return _records(
        [names[row] for row in firsts], texts, [file.path] * len(texts), [lines[row] for row in firsts]
    )


def read_access_logs(files: Iterable[TextFile]) -> Records:
    """A session for each visit of a client, named `client#1`. A visit may run on into the next file."""
    clients, events, times, sources, lines = [], [], [], [], []
    for file in files:
        for number, line in enumerate(file.lines(), 1):
            if line.strip():
                client, event, time = _request(file, number, line)
                clients.append(client)
                events.append(event)
                times.append(time)
                sources.append(file.path)
                lines.append(number)
    order, starts = _sessions(clients, np.array(times), IDLE_SECONDS)
    firsts, visits, ids = order[starts].tolist(), dict[str, int](), []
    for client in map(clients.__getitem__, firsts):
        visits[client] = visits.get(client, 0) + 1
        ids.append(f"{client}#{visits[client]}")
    texts = _texts(events, order, starts)
    return _records(ids, texts, [sources[row] for row in firsts], [lines[row] for row in firsts])


def _request(file: TextFile, number: int, line: str) -> tuple[str, str, float]:
    """Return the client, the method and path without the query, and the time."""
    found = ACCESS_LINE.match(line)
    try:
        if not found:
            raise ValueError
        client, day, hours, minutes, seconds, zone, request = found.groups()
        time = _midnight(day, zone) + 3600 * int(hours) + 60 * int(minutes) + int(seconds)
    except ValueError:
        raise file.error(number, f"not in the common or combined log format: {quoted(line)}") from None
    return client, request.partition("?")[0].partition(" HTTP/")[0] or "-", time


@lru_cache(maxsize=1024)
def _midnight(day: str, zone: str) -> float:
    date, month, year = day.split("/")  # strptime would read the month in the user's language
    return datetime.fromisoformat(
        f"{year}-{MONTHS.index(month.lower()) + 1:02}-{date}T00:00{zone}"
    ).timestamp()


def _sessions(
    owners: list[str], times: np.ndarray, pause: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Order events by owner and time, ties as they came; return that order and where each session starts."""
    number = {name: index for index, name in enumerate(dict.fromkeys(owners))}
    owner = np.fromiter(map(number.__getitem__, owners), np.int64, len(owners))
    order = np.lexsort((times, owner))
    is_start = np.diff(owner[order], prepend=-1) != 0
    if pause is not None:
        is_start[1:] |= np.diff(times[order]) > pause
    return order, np.flatnonzero(is_start)


def _texts(events: list[str], order: np.ndarray, starts: np.ndarray) -> list[str]:
    one_line = {event: re.sub(r"[\t\r\n]", " ", without_colours(event)) for event in set(events)}
    ordered = [one_line[events[row]] for row in order.tolist()]
    return [
        EVENT_SEPARATOR.join(ordered[start:stop]) for start, stop in pairwise([*starts.tolist(), len(order)])
    ]


def _records(ids: list[str], texts: list[str], sources: list[str], lines: list[int]) -> Records:
    return Records(ids, texts, [text.replace(EVENT_SEPARATOR, " > ") for text in texts], sources, lines)


def _table_columns(file: TextFile, fields: Sequence[str]) -> Columns:
    """Fields are named by the header or, in a table that has none, numbered from 1."""
    table, wanted = DelimitedFile(file), list(map(column_name, fields))
    if all(field.isdecimal() and int(field) > 0 for field in fields):
        return table.columns([int(field) - 1 for field in fields], None)
    header = max(table.top, key=lambda row: (len(set(wanted) & set(row.names())), len(row.cells)))
    names = header.names()
    for field, name in zip(fields, wanted, strict=True):
        if names.count(name) != 1:
            problem = "more than one column" if name in names else "no column"
            raise file.error(
                header.line, f"{problem} is named {quoted(field)}; there are {_listed(header.cells)}"
            )
    return table.columns(list(map(names.index, wanted)), header)


def _json_columns(file: TextFile, fields: Sequence[str]) -> Columns:
    table = Columns([], [[] for _ in fields])
    for number, item in json_objects(file):
        table.lines.append(number)
        for field, column in zip(fields, table.cells, strict=True):
            value = item[field] if field in item else _nested(item, field)
            if value is None or isinstance(value, dict | list):
                raise file.error(number, f"no single value for {quoted(field)}; the keys are {_listed(item)}")
            column.append(str(value).strip())
    return table


def _nested(value: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(quoted, names))
