"""Records: what the readers yield."""

import marshal
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import NamedTuple

EVENT_SEPARATOR = "\t"  # in the text of a session that was built from single events, which may hold spaces


class Layout(StrEnum):
    """How records lie in their files."""

    SEQUENCES = "sequences"
    LINES = "lines"
    LOG = "a log"  # lines, of which a record may have several
    EVENT_TABLE = "a table of events"
    ACCESS_LOG = "an access log"
    DOCUMENTS = "documents"


class Framing(NamedTuple):
    """What one record of a log is."""

    record: re.Pattern[str]  # from the start of a line to the end of one
    exports: bool  # a row of a table, an XML event or an item of a JSON array is one too
    directives: bool  # even of a table whose header is a `#fields` line


@dataclass
class Records:
    """A batch of records as parallel columns, in input order and as the user wrote them."""

    ids: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)  # the whole header, line or title
    sources: list[str] = field(default_factory=list)  # the input that each came from
    lines: list[int] = field(default_factory=list)  # where in that input each starts
    qualities: list[str] = field(default_factory=list)  # from FASTQ alone, so it may be shorter than the rest

    def __len__(self) -> int:
        return len(self.ids)

    def part(self, start: int, stop: int) -> "Records":
        return Records(*(getattr(self, column.name)[start:stop] for column in fields(self)))

    def take(self, rows: list[int]) -> "Records":
        """Leave out the qualities, which only some records may have."""
        columns = self.ids, self.texts, self.descriptions, self.sources, self.lines
        return Records(*(list(map(column.__getitem__, rows)) for column in columns))  # type: ignore[arg-type]

    @contextmanager
    def packed(self) -> Iterator[None]:
        """Meanwhile, hold the headers and their lines in a fraction of the memory, and out of reach."""
        packed = marshal.dumps((self.ids, self.descriptions, self.lines))
        self.ids, self.descriptions, self.lines = [], [], []
        yield
        self.ids, self.descriptions, self.lines = marshal.loads(packed)

    @classmethod
    def join(cls, batches: Iterable["Records"]) -> "Records":
        joined = cls()
        for batch in batches:
            for column in fields(cls):
                getattr(joined, column.name).extend(getattr(batch, column.name))
        return joined
