"""The inputs of a run: which reader serves them, and which preset."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.records import EVENT_SEPARATOR, Records
from cluseq_cli.core.settings import STANDARD_STREAM, ReadOptions
from cluseq_cli.reading import kinds, sessions
from cluseq_cli.reading.files import TextFile, open_text, place
from cluseq_cli.reading.lines import read_lines, read_log
from cluseq_cli.reading.notes import Notes
from cluseq_cli.reading.sequences import read_fasta, read_fastq

# How records lie in a file.
SEQUENCES, LINES, EVENT_TABLE, ACCESS_LOG = "sequences", "lines", "a table of events", "an access log"
BATCH_SYMBOLS = 8_000_000  # `score` refills the trees for each batch, so batches are large
BATCH_RECORDS = 200_000
_RESIDUE_PRESETS = ("protein", "dna")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Input:
    file: TextFile
    layout: str
    preset: str
    batches: Iterator[Records]


class Inputs:
    """Opens one input at a time and reads it once. The first settles `preset`, `layout` and `separator`.

    A preset that the user chose wins over the content, with a warning. That of a model must fit it.
    """

    def __init__(
        self,
        paths: Sequence[str],
        preset: str = "auto",
        options: ReadOptions | None = None,
        *,
        separator: str | None = None,
        of_model: bool = False,
    ) -> None:
        self.paths, self.several, self.separator = paths, len(paths) > 1, separator
        self._asked, self._options, self._of_model = preset, options or ReadOptions(), of_model
        if self._options.session_field and preset not in ("auto", "events"):
            raise CluseqError(f"--session-field applies only to events, not to {preset}")
        self._open: TextFile | None = None
        self._bytes_closed = 0
        self._later = self._open_each()
        self._first = next(self._later)
        self.preset, self.layout = self._first.preset, self._first.layout
        self.from_events = self.layout in (EVENT_TABLE, ACCESS_LOG)
        if self.from_events:
            self.separator = EVENT_SEPARATOR
        if preset == "auto":
            log.info("using --preset %s, judging by %s", self.preset, place(self._first.file.path))

    def size(self) -> int:
        """Return the bytes of all inputs; 0 if one is a pipe."""
        if all(path != STANDARD_STREAM and Path(path).is_file() for path in self.paths):
            return sum(Path(path).stat().st_size for path in self.paths)
        return 0

    def bytes_read(self) -> int:
        return self._bytes_closed + (self._open.bytes_read() if self._open else 0)

    def read_all(self) -> Records:
        (records,) = self._noted([Records.join(self._small_batches())])
        return records

    def batches(self, most_records: int | None = None) -> Iterator[Records]:
        """Yield the records in batches of bounded size."""
        return self._noted(
            _rebatched(self._small_batches(), min(most_records or BATCH_RECORDS, BATCH_RECORDS))
        )

    def _noted(self, batches: Iterable[Records]) -> Iterator[Records]:
        notes = Notes(self.layout == SEQUENCES, self.layout == LINES)
        for records in batches:
            notes.add(records)
            yield records
        notes.tell()

    def _small_batches(self) -> Iterator[Records]:
        inputs = chain([self._first], map(self._like_the_first, self._later))
        if self.layout == ACCESS_LOG:
            yield sessions.read_access_logs(item.file for item in inputs)
            return
        for item in inputs:
            count = 0
            for batch in item.batches:
                count += len(batch)
                yield batch
            if not count:
                raise item.file.error(None, "it holds no records")

    def _like_the_first(self, item: _Input) -> _Input:
        if (item.preset, item.layout) != (self.preset, self.layout):
            one, other = (
                (self.preset, item.preset) if item.preset != self.preset else (self.layout, item.layout)
            )
            raise CluseqError(
                f"the inputs are of mixed kinds: {place(self._first.file.path)} looks like {one}, and "
                f"{place(item.file.path)} like {other}; run them apart, or choose a --preset"
            )
        return item

    def _open_each(self) -> Iterator[_Input]:
        found = False
        for path in self.paths:
            with open_text(path, self._options.encoding) as file:
                if file.head:
                    found, self._open = True, file
                    yield self._recognise(file)
                    self._bytes_closed, self._open = self.bytes_read(), None
                elif self.several and (self._asked == "log" or kinds.has_log_name(path)):
                    log.warning("%s is empty", place(path))  # as a log is, just after it was rotated
                else:
                    raise file.error(None, "it is empty")
        if not found:
            raise CluseqError("all the inputs are empty")

    def _recognise(self, file: TextFile) -> _Input:
        if self._options.session_field:
            return _Input(
                file, EVENT_TABLE, "events", map(sessions.read_event_table, [file], [self._options])
            )
        file_format = kinds.sequence_format(file)
        if self._asked in _RESIDUE_PRESETS or (
            self._asked == "auto" and (file_format or kinds.has_sequence_name(file.path))
        ):
            return self._sequences(file, file_format or ("fastq" if file.head.startswith("@") else "fasta"))
        if file_format and (kinds.has_sequence_name(file.path) or kinds.starts_with_residues(file)):
            self._object(file, "sequences")
        return self._lines(file)

    def _lines(self, file: TextFile) -> _Input:
        preset = (
            self._asked if self._asked != "auto" else "events" if self.separator else kinds.line_kind(file)
        )
        if preset == "events":
            sample = kinds.sample_lines(file)
            if kinds.most_match(sessions.ACCESS_LINE, sample):
                return _Input(file, ACCESS_LOG, preset, iter(()))
            if not self.separator and kinds.most_match(kinds.TABLE_ROW, sample):
                advice = "see --separator, or --session-field for a table"
                log.warning(
                    "%s holds commas or the like, but is split at spaces; %s", place(file.path), advice
                )
        return _Input(file, LINES, preset, read_log(file) if preset == "log" else read_lines(file))

    def _sequences(self, file: TextFile, file_format: str) -> _Input:
        batches = filter(None, _read_sequences(file, file_format))
        first = list(islice(batches, 2))  # the reader holds back the record in which its first block ends
        sample = Records.join(first).texts
        found = kinds.residue_kinds(sample)
        if self._asked != "auto":
            if found and self._asked not in found and sum(map(len, sample)) >= kinds.TELLING_LENGTH:
                self._object(file, found[0])
            return _Input(file, SEQUENCES, self._asked, chain(first, batches))
        if len(found) > 1:
            raise file.error(None, "it holds both proteins and DNA; run them apart, or choose a --preset")
        return _Input(file, SEQUENCES, found[0] if found else "protein", chain(first, batches))

    def _object(self, file: TextFile, kind: str) -> None:
        if self._of_model:
            raise file.error(None, f"it looks like {kind}, but the model was made from {self._asked}")
        log.warning("%s looks like %s, but is read as %s", place(file.path), kind, self._asked)


def _read_sequences(file: TextFile, file_format: str) -> Iterator[Records]:
    if file_format in ("fasta", "fastq"):
        return read_fasta(file) if file_format == "fasta" else read_fastq(file)
    from cluseq_cli.reading.flat_files import read_flat_file

    return read_flat_file(file, file_format)


def _rebatched(batches: Iterator[Records], most_records: int) -> Iterator[Records]:
    pending, symbols, count = list[Records](), 0, 0
    for batch in batches:
        for start in range(0, len(batch), most_records):
            pending.append(batch.part(start, start + most_records))
            symbols, count = symbols + sum(map(len, pending[-1].texts)), count + len(pending[-1])
            if symbols >= BATCH_SYMBOLS or count >= most_records:
                yield Records.join(pending)
                pending, symbols, count = [], 0, 0
    if pending:
        yield Records.join(pending)
