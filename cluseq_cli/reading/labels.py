"""Tables of known classes."""

from dataclasses import dataclass
from itertools import compress

from cluseq_cli.core.settings import DEFAULT_ENCODING
from cluseq_cli.reading.files import open_text
from cluseq_cli.reading.headers import LABEL_NAMES, find_header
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
    if not any(labels):
        raise file.error(None, "the table holds no labels")
    ids, *sources = (list(compress(column, labels)) for column in (ids, *sources))
    source = sources[0] if sources else None
    return LabelTable(path, ids, _spelt_alike(labels), source, list(compress(lines, labels)))


def _spelt_alike(labels: list[str]) -> list[str]:
    """Labels that differ only in white space, such as a pasted no-break space, name one class."""
    first: dict[tuple[str, ...], str] = {}
    spelling = {label: first.setdefault(tuple(label.split()), label) for label in sorted(set(labels))}
    return [spelling[label] for label in labels if label]
