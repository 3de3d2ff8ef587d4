"""GenBank, EMBL and UniProt flat files, through Biopython."""

import io
import re
import warnings
from collections.abc import Iterator

from Bio import BiopythonWarning, SeqIO

from cluseq_cli.core.records import Records
from cluseq_cli.reading.files import TextFile

_END = "//"
_STATED_LENGTH = re.compile(r"\s(\d+) (?:aa|bp)\b", re.IGNORECASE)  # in an entry's first line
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
        raise file.error(start, f"the entry is cut short: it does not end with {_END}")


def _parse_entry(file: TextFile, start: int, lines: list[str], file_format: str) -> tuple[str, str, str]:
    try:
        with warnings.catch_warnings(category=BiopythonWarning, action="ignore"):  # mostly about features
            entry = SeqIO.read(io.StringIO("\n".join([*lines, ""])), file_format)
        if not entry.seq.defined:
            raise ValueError("it holds no sequence")
        if (stated := _STATED_LENGTH.search(lines[0])) and int(stated[1]) != len(entry):
            raise ValueError(f"it states {int(stated[1]):,} letters, but holds {len(entry):,}")
        return entry.id, entry.description, str(entry.seq)
    except (ValueError, AssertionError, LookupError, AttributeError, StopIteration) as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise file.error(start, f"cannot read this {_NAMES[file_format]} entry: {cause}") from error
