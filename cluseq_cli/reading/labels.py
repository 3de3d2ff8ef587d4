"""Tables of known classes."""

import unicodedata
from dataclasses import dataclass
from itertools import compress

from cluseq_cli.core.settings import DEFAULT_ENCODING
from cluseq_cli.reading.files import open_text
from cluseq_cli.reading.headers import LABEL_NAMES, find_header
from cluseq_cli.reading.lines import without_colours
from cluseq_cli.reading.notes import warn_of_lookalikes
from cluseq_cli.reading.tables import DelimitedFile


@dataclass(frozen=True)
class LabelTable:
    path: str
    ids: list[str]
    labels: list[str]
    sources: list[str] | None
    lines: list[int]


def read_labels(path: str, encoding: str = DEFAULT_ENCODING) -> LabelTable:
    """Read the columns that the header names, or else the first two. An empty label is no label."""
    with open_text(path, encoding) as file:
        table = DelimitedFile(file)
        header, places = find_header(table, LABEL_NAMES)
        names = header.names() if header else []
        if "source" in names and names.index("source") not in places:
            places.append(names.index("source"))
        lines, (ids, labels, *sources) = table.columns(places, header)
    if "" in ids:
        raise file.error(lines[ids.index("")], "the row has no id")
    labels = _spelt_alike(labels)
    if not any(labels):
        raise file.error(None, "the table holds no labels")
    ids, *sources = (list(compress(column, labels)) for column in (ids, *sources))
    lines, labels = list(compress(lines, labels)), list(filter(None, labels))
    warn_of_lookalikes(path, "class", labels, lines)
    return LabelTable(path, ids, labels, sources[0] if sources else None, lines)


def _spelt_alike(labels: list[str]) -> list[str]:
    """Labels name one class if they differ only in white space, colour codes or how accents are encoded."""
    first: dict[tuple[str, ...], str] = {}
    spelling = {}
    for label in sorted(set(labels)):
        shown = without_colours(label).strip()
        spelling[label] = first.setdefault(tuple(unicodedata.normalize("NFC", shown).split()), shown)
    return [spelling[label] for label in labels]
