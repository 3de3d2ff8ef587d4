"""The inputs of a run, as records."""

import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.paths import place
from cluseq_cli.core.records import EVENT_SEPARATOR, Layout, Records
from cluseq_cli.core.settings import AUTO, STANDARD_STREAM, ReadOptions
from cluseq_cli.model.model import Model
from cluseq_cli.presets import preset_named
from cluseq_cli.presets.preset import Preset
from cluseq_cli.reading.files import TextFile, open_text
from cluseq_cli.reading.kinds import has_log_name
from cluseq_cli.reading.recognising import Recognised, Recogniser
from cluseq_cli.reading.visits import read_access_logs
from cluseq_cli.runtime.memory import trim_heaps

BATCH_SYMBOLS = 8_000_000  # `score` refills the trees for each batch, so batches are large
BATCH_RECORDS = 200_000
_BLOCKS_PER_TRIM = 64
_SHORT = 10  # letters
log = logging.getLogger(__name__)


class RecordSource(ABC):
    """Records that can be read once, whole or in batches."""

    paths: Sequence[str]
    several: bool  # an id alone may not tell where a record came from
    preset: Preset
    layout: Layout
    separator: str | None = None  # between events
    message_fields: tuple[str, ...] = ()  # of a log, if the user named them

    def read_all(self) -> Records:
        (records,) = self._noted([Records.join(self._small_batches())])
        return records

    def read_apart(self) -> tuple[Records, Iterator[str]]:
        """Return sequences' records without their texts, and the texts, which are freed as they are read."""
        blocks = deque[str]()  # a string for each record would take more, and not go back to the system

        def bare(batch: Records) -> Records:
            blocks.append("\n".join(batch.texts))
            return replace(batch, texts=[], qualities=[])

        (records,) = self._noted([Records.join(map(bare, filter(len, self._small_batches())))])
        return records, _drained(blocks)

    def batches(self, most_records: int = BATCH_RECORDS) -> Iterator[Records]:
        """Yield the records in batches of bounded size."""
        return self._noted(_rebatched(self._small_batches(), min(most_records, BATCH_RECORDS), self._is_slow))

    def size(self) -> int:
        """Return the bytes of all inputs; 0 if one is a pipe."""
        if all(path != STANDARD_STREAM and Path(path).is_file() for path in self.paths):
            return sum(Path(path).stat().st_size for path in self.paths)
        return 0

    def bytes_read(self) -> int:
        return self.size()

    @abstractmethod
    def _small_batches(self) -> Iterator[Records]: ...

    def _is_slow(self) -> bool:
        return False

    def _noted(self, batches: Iterable[Records]) -> Iterator[Records]:
        return iter(batches)


class DocumentInputs(RecordSource):
    """Documents, read as for `stc`."""

    layout = Layout.DOCUMENTS

    def __init__(self, paths: Sequence[str], preset: Preset, options: ReadOptions) -> None:
        from cluseq_cli.reading.documents import read_documents

        self.preset = preset
        self.documents = read_documents(paths, options.documents, options.encoding)
        self.paths, self.several = self.documents.files, self.documents.several

    def _small_batches(self) -> Iterator[Records]:
        yield self.documents.records


class Inputs(RecordSource):
    """Sequences, lines or sessions. One input is open at a time, and the first settles the kind of all."""

    def __init__(
        self,
        paths: Sequence[str],
        preset: str = AUTO,
        options: ReadOptions | None = None,
        *,
        separator: str | None = None,
        model: Model | None = None,
        minds_short: bool = True,
    ) -> None:
        self.paths, self.several, self._minds_short = paths, len(paths) > 1, minds_short
        self._open: TextFile | None = None
        self._bytes_closed = 0
        chosen = None if preset == AUTO else preset_named(preset)
        self._recogniser = Recogniser(chosen, options or ReadOptions(), separator, model)
        self._later = self._open_each(self._recogniser)
        self._first = next(self._later)
        self.preset, self.layout = self._first.preset, self._first.layout
        self.message_fields = self._first.message_fields
        self.separator = (
            EVENT_SEPARATOR if self.layout in (Layout.EVENT_TABLE, Layout.ACCESS_LOG) else separator
        )
        if not chosen:
            log.info("using --preset %s, judging by %s", self.preset.name, place(self._first.file.path))

    def bytes_read(self) -> int:
        return self._bytes_closed + (self._open.bytes_read() if self._open else 0)

    def _is_slow(self) -> bool:
        return bool(self._open and self._open.is_slow)

    def _noted(self, batches: Iterable[Records]) -> Iterator[Records]:
        """Ids are compared within a batch only, so that memory does not grow with the input."""
        notes = self._recogniser.notes
        for records in batches:
            if self.layout not in (Layout.LINES, Layout.LOG):
                notes.add_repeated_ids(records.ids)
            yield records
        notes.tell()

    def _note_sequences(self, texts: list[str]) -> None:
        notes = self._recogniser.notes
        has_marks = any(map("".join(texts).__contains__, "-.*"))
        marked = has_marks and sum("-" in text or "." in text or text[-1:] == "*" for text in texts)
        notes.add(logging.INFO, "ignored the gaps or the final stop in {count}", "sequence", count=marked)
        short = self._minds_short and sum(len(text) <= _SHORT for text in texts)
        warning = f"{{count}} of at most {_SHORT} letters may be too short to score"
        notes.add(logging.WARNING, warning, "sequence", count=short)

    def _small_batches(self) -> Iterator[Records]:
        inputs = chain([self._first], map(self._like_the_first, self._later))
        if self.layout == Layout.ACCESS_LOG:
            yield read_access_logs((item.file for item in inputs), self._recogniser.notes)
            return
        for item in inputs:
            count = 0
            for batch in item.batches:
                count += len(batch)
                if self.layout == Layout.SEQUENCES:
                    self._note_sequences(batch.texts)
                yield batch
            if not count:
                raise item.file.error(None, "it holds no records")

    def _like_the_first(self, item: Recognised) -> Recognised:
        for one, other in ((self.preset.name, item.preset.name), (self.layout, item.layout)):
            if one != other:
                raise CluseqError(
                    f"the inputs are of mixed kinds: {place(self._first.file.path)} looks like {one}, and "
                    f"{place(item.file.path)} like {other}; run them apart, or choose a --preset"
                )
        return item

    def _open_each(self, recogniser: Recogniser) -> Iterator[Recognised]:
        found, layouts = False, recogniser.preset.layouts if recogniser.preset else ()
        # Sequences and tables are judged by how they start, and that takes more than the first lines to come.
        live = (
            bool(recogniser.model)
            and Layout.SEQUENCES not in layouts
            and not recogniser.options.session_field
        )
        for path in self.paths:
            with open_text(path, recogniser.options.encoding, live=live) as file:
                if file.head:
                    found, self._open = True, file
                    yield recogniser.recognise(file)
                    self._bytes_closed, self._open = self.bytes_read(), None
                elif self.several and (Layout.LOG in layouts or has_log_name(path)):
                    log.warning("%s is empty", place(path))  # as a log is, just after it was rotated
                else:
                    raise file.error(None, "it is empty")
        if not found:
            raise CluseqError("all the inputs are empty")


def _drained(blocks: deque[str]) -> Iterator[str]:
    while blocks:
        yield from blocks.popleft().split("\n")
        if not len(blocks) % _BLOCKS_PER_TRIM:
            trim_heaps()


def _rebatched(
    batches: Iterator[Records], most_records: int, is_slow: Callable[[], bool]
) -> Iterator[Records]:
    """A slow input is not waited for."""
    pending, symbols, count = list[Records](), 0, 0
    for batch in batches:
        for start in range(0, len(batch), most_records):
            pending.append(batch.part(start, start + most_records))
            symbols, count = symbols + sum(map(len, pending[-1].texts)), count + len(pending[-1])
            if symbols >= BATCH_SYMBOLS or count >= most_records:
                yield Records.join(pending)
                pending, symbols, count = [], 0, 0
        if pending and is_slow():
            yield Records.join(pending)
            pending, symbols, count = [], 0, 0
    if pending:
        yield Records.join(pending)
