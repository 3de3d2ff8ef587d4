"""GenBank, EMBL and UniProt flat files, through Biopython."""

import io
import re
import warnings
from collections.abc import Iterator

from Bio import BiopythonWarning, SeqIO

from cluseq_cli.core.records import Records
from cluseq_cli.reading.files import TextFile

_STARTS = ("LOCUS ", "ID   ")
_END = "//"
_CUT_SHORT = f"the entry is cut short: it does not end with {_END}"
_STATED_LENGTH = re.compile(r"(?<!\d)(\d+) (?:aa|bp|AA|BP)\b")  # in an entry's first line
_FEATURES = re.compile(r"^FEATURES .*?\n(?=\S)|^FT [^\n]*\n", re.MULTILINE | re.DOTALL)
_NO_ACCESSION = re.compile(r"(?:\.?|unknown|XXX)(?:\.\d*)?")  # as editors and annotators fill it in
_NAMES = {"genbank": "GenBank", "embl": "EMBL", "swiss": "UniProt"}


def read_flat_file(file: TextFile, file_format: str) -> Iterator[Records]:
    """Hand Biopython one entry at a time, so that a fault has a line and a cut entry cannot pass."""
    entry: list[str] = []
    start = 1
    for block in file.blocks():
        records = Records()
        for number, line in enumerate(block.lines(), block.first_line):
            if not line.strip():
                continue
            if line.startswith(_STARTS) and entry:
                if entry[0].startswith(_STARTS):
                    raise file.error(start, _CUT_SHORT)
                if any(text.startswith((">", "ORIGIN", "SQ ")) for text in entry):
                    raise file.error(start, f"not the start of a {_NAMES[file_format]} entry")
                entry = []  # the title of a release
            if not entry:
                start = number
            entry.append(line)
            if line.rstrip() == _END:
                name, description, sequence = _parse_entry(file, start, entry, file_format)
                records.ids.append(name)
                records.descriptions.append(f"{name} {description}".strip())
                records.texts.append(sequence)
                records.sources.append(file.path)
                records.lines.append(start)
                entry = []
        yield records
    if entry:
        raise file.error(start, _CUT_SHORT)


def _parse_entry(file: TextFile, start: int, lines: list[str], file_format: str) -> tuple[str, str, str]:
    """Biopython is spared the features and the columns of LOCUS, which many programs write loosely."""
    first, *rest = lines
    opening = "LOCUS       unknown" if first.startswith("LOCUS ") else first
    text = _FEATURES.sub("", "\n".join([opening, *rest, ""]))
    try:
        with warnings.catch_warnings(category=BiopythonWarning, action="ignore"):
            entry = SeqIO.read(io.StringIO(text), file_format)
        if not (entry.seq.defined and len(entry)):
            raise ValueError("it holds no sequence")
        name = _checked_name(first, len(entry))
        return name if _NO_ACCESSION.fullmatch(entry.id) else entry.id, entry.description, str(entry.seq)
    except (ValueError, AssertionError, LookupError, AttributeError, StopIteration) as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        if isinstance(error, UnicodeError):
            cause = f"{error.object[error.start]!r} in its sequence"  # type: ignore[attr-defined]
        raise file.error(start, f"cannot read this {_NAMES[file_format]} entry: {cause}") from error


def _checked_name(first_line: str, length: int) -> str:
    """Return the name in an entry's first line, and hold the length that follows it against the real one."""
    stated = _STATED_LENGTH.search(first_line)
    if not stated:
        return first_line.split()[1]
    before, digits = first_line[: stated.start()], stated[1]
    if not before[-1].isspace() and digits.endswith(str(length)):  # a long name runs into the length
        before += digits.removesuffix(str(length))
    elif int(digits) != length:
        raise ValueError(f"it states {int(digits):,} letters, but holds {length:,}")
    return "_".join(before.partition(";")[0].split()[1:]) or "unknown"
