"""Tables of known classes."""

from dataclasses import dataclass
from itertools import compress

from cluseq_cli.core.settings import DEFAULT_ENCODING
from cluseq_cli.reading.files import open_text
from cluseq_cli.reading.tables import DelimitedFile, Row

# What headers call the two columns, best first.
_ID_NAMES = (
    *("id", "identifier", "accession", "entry", "seqid", "seq_id", "sequence_id", "protein_id", "gene_id"),
    *("session_id", "doc_id", "line_id", "lineid", "name", "record", "sequence", "protein", "gene"),
    *("session", "document", "line", "path", "file"),
)
_LABEL_NAMES = ("label", "labels", "class", "family", "category", "group", "topic", "cluster")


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
        header, places = _find_header(table.top)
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


def _find_header(top: list[Row]) -> tuple[Row | None, list[int]]:
    for row in top:
        names = row.names()
        id_place, label_place = (_first_of(known, names) for known in (_ID_NAMES, _LABEL_NAMES))
        if id_place is not None and label_place is not None:
            has_source = "source" in names and names.index("source") != label_place
            return row, [id_place, label_place, *([names.index("source")] if has_source else [])]
    first, second, *_ = [*top[0].names(), ""]
    return top[0] if (first in _ID_NAMES and second) or second == "label" else None, [0, 1]


def _first_of(known: tuple[str, ...], names: list[str]) -> int | None:
    return next((names.index(name) for name in known if name in names), None)
