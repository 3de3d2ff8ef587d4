"""The header of a table that pairs ids with labels or clusters."""

import logging
import re

from cluseq_cli.core.paths import place
from cluseq_cli.core.wording import quoted
from cluseq_cli.reading.tables import DelimitedFile, Row

# What headers call the columns, best first.
_ID_NAMES = (
    *("id", "identifier", "accession", "entry", "seqid", "seq_id", "sequence_id", "protein_id", "gene_id"),
    *("session_id", "doc_id", "line_id", "lineid", "locus_tag", "member", "name", "record", "sequence"),
    *("protein", "gene", "session", "document", "line", "path", "file"),
)
CLUSTER_NAMES = ("cluster", "cluster_id", "centroid", "representative")
LABEL_NAMES = (
    *("label", "labels", "class", "family", "protein_family", "protein_families", "orthogroup", "category"),
    *("group", "topic", "cluster"),
)
_DIGIT = re.compile(r"\d")  # in nearly every id, and in few names of columns
log = logging.getLogger(__name__)


def find_header(table: DelimitedFile, group_names: tuple[str, ...]) -> tuple[Row | None, list[int]]:
    """Return the header, and the places of the id and the group. Without a header those are the first two."""
    rows = [_past_row_numbers(row, table.top[at + 1 :]) for at, row in enumerate(table.top)]
    for row in rows:
        id_place, group_place = (_first_of(known, row.names()) for known in (_ID_NAMES, group_names))
        if id_place is not None and group_place is not None:
            return row, [id_place, group_place]
    # One known name is enough where a header is expected: in the first row that is no title.
    row = next((row for row in rows if any(row.cells[1:])), rows[0])
    names = row.names()
    id_place, group_place = (_first_of(known, names) for known in (_ID_NAMES, group_names))
    known = group_place if id_place is None else id_place
    if len(names) < 2 or known is None:
        return None, [0, 1]
    recurs = sum(other.cells[known : known + 1] == [row.cells[known]] for other in rows) > 1
    starts_like_header = names[0] in ("", *_ID_NAMES) or names[1] == group_names[0]
    if not starts_like_header and (recurs or _DIGIT.search("".join(names))):
        return None, [0, 1]
    others = [at for at, name in enumerate(names) if name and at != known] or [int(known == 0)]
    if len(others) > 1:
        missing = "id" if id_place is None else group_names[0]
        where, taken = place(table.file.path, row.line), quoted(row.cells[others[0]])
        log.warning("%s: no column is called %s, so %s is taken for it", where, missing, taken)
    return row, [others[0], known] if id_place is None else [known, others[0]]


def _past_row_numbers(header: Row, below: list[Row]) -> Row:
    """R numbers the rows, but gives that column no cell in the header."""
    width = len(header.cells) + 1
    numbered = all(len(row.cells) == width > 2 and row.cells[0].isdigit() and row.cells[-1] for row in below)
    has_ids = numbered and 0 < len(below) == len({row.cells[1] for row in below})
    return Row(header.line, ["", *header.cells]) if has_ids else header


def _first_of(known: tuple[str, ...], names: list[str]) -> int | None:
    return next((names.index(name) for name in known if name in names), None)
