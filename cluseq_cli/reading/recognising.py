"""Which reader serves an input, and which preset."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from cluseq_cli.core.paths import place
from cluseq_cli.core.records import Layout, Records
from cluseq_cli.core.settings import ReadOptions
from cluseq_cli.core.wording import counted, quoted
from cluseq_cli.presets import preset_named
from cluseq_cli.presets.preset import Preset
from cluseq_cli.reading import kinds, sessions
from cluseq_cli.reading.files import TextFile
from cluseq_cli.reading.json_lines import looks_like_json
from cluseq_cli.reading.lines import read_lines, read_log
from cluseq_cli.reading.notes import FlatFileNotes
from cluseq_cli.reading.sequences import read_fasta, read_fastq

_MIXED_SHARE = 0.1  # fewer records of the other kind are strays, and get a warning
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recognised:
    file: TextFile
    layout: Layout
    preset: Preset
    batches: Iterator[Records]  # none for an access log, as those are read together


@dataclass(frozen=True)
class Recogniser:
    """A preset that the user chose wins over the content, with a warning. That of a model must fit it."""

    preset: Preset | None  # None goes by the content
    options: ReadOptions
    separator: str | None
    of_model: bool
    notes: FlatFileNotes = field(default_factory=FlatFileNotes)

    def recognise(self, file: TextFile) -> Recognised:
        if self.options.session_field:
            table = map(sessions.read_event_table, [file], [self.options])
            return Recognised(file, Layout.EVENT_TABLE, self.preset or preset_named("events"), table)
        file_format, is_named = kinds.sequence_format(file), kinds.has_sequence_name(file.path)
        if self.preset and Layout.SEQUENCES not in self.preset.layouts:
            if file_format and (is_named or kinds.starts_with_residues(file)):
                self._object(file, "sequences", self.preset)
        elif unread := kinds.unread_format(file):
            raise file.error(None, f"it is {unread}; give its sequences as FASTA, or choose --preset text")
        elif self.preset or file_format or is_named:
            return self._sequences(file, file_format or ("fastq" if file.head.startswith("@") else "fasta"))
        return self._lines(file, self.preset or self._guessed(file))

    def _guessed(self, file: TextFile) -> Preset:
        preset = preset_named("events" if self.separator else kinds.line_kind(file))
        if preset.layouts == (Layout.LINES,) and looks_like_json(file):
            advice = "see --tokens words for documents, or --session-field for events"
            log.warning("%s looks like JSON, but is read as plain lines; %s", place(file.path), advice)
        if Layout.LOG in preset.layouts and kinds.most_match(sessions.ACCESS_LINE, kinds.sample_lines(file)):
            log.info("%s is an access log; --preset events groups its visits instead", place(file.path))
        return preset

    def _lines(self, file: TextFile, preset: Preset) -> Recognised:
        if Layout.LOG in preset.layouts:
            return Recognised(file, Layout.LOG, preset, read_log(file))
        if Layout.ACCESS_LOG in preset.layouts:
            sample = kinds.sample_lines(file)
            if kinds.most_match(sessions.ACCESS_LINE, sample):
                return Recognised(file, Layout.ACCESS_LOG, preset, iter(()))
            if not self.separator and kinds.most_match(kinds.TABLE_ROW, sample):
                advice = "see --separator, or --session-field for a table"
                log.warning("%s looks delimited, but is split at spaces; %s", place(file.path), advice)
        return Recognised(file, Layout.LINES, preset, read_lines(file))

    def _sequences(self, file: TextFile, file_format: str) -> Recognised:
        batches: Iterator[Records] = filter(None, self._read_sequences(file, file_format))
        first = list(islice(batches, 2))  # the reader holds back the record in which its first block ends
        sample = Records.join(first).texts
        are_bases = kinds.are_bases(sample)
        seeming = "dna" if are_bases else "protein"
        preset, batches = self.preset or preset_named(seeming), chain(first, batches)
        if are_bases in (preset.are_bases, None):
            batches = self._watched(file, batches, preset)
        elif sum(map(len, sample)) >= kinds.TELLING_LENGTH:
            self._object(file, seeming, preset)
        return Recognised(file, Layout.SEQUENCES, preset, batches)

    def _watched(self, file: TextFile, batches: Iterator[Records], preset: Preset) -> Iterator[Records]:
        """Look for the other kind all through the file, as `cat` puts it at the end."""
        total, count, example = 0, 0, ""
        for records in batches:
            rows = kinds.strangers(records.texts, preset.are_bases)
            if rows and not example:
                example = f"{quoted(records.ids[rows[0]])} at line {records.lines[rows[0]]}"
            total, count = total + len(records), count + len(rows)
            yield records
        if not count:
            return
        other = "protein" if preset.are_bases else "DNA"
        found = f"{other} in {count:,} of its {counted(total, 'record')}, such as {example}"
        if not self.preset and count >= _MIXED_SHARE * total:
            raise file.error(
                None, f"it holds both proteins and DNA ({found}); run them apart, or choose a --preset"
            )
        log.warning("%s is read as %s, but seems to hold %s", place(file.path), preset.name, found)

    def _object(self, file: TextFile, kind: str, preset: Preset) -> None:
        if self.of_model:
            raise file.error(None, f"it looks like {kind}, but the model was made from {preset.name}")
        log.warning("%s looks like %s, but is read as %s", place(file.path), kind, preset.name)

    def _read_sequences(self, file: TextFile, file_format: str) -> Iterator[Records]:
        if file_format in ("fasta", "fastq"):
            return read_fasta(file) if file_format == "fasta" else read_fastq(file)
        from cluseq_cli.reading.flat_files import read_flat_file

        as_proteins = self.preset is not None and not self.preset.are_bases
        return read_flat_file(file, file_format, as_proteins, self.notes)
