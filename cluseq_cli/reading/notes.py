"""What a user should hear about the records, said once and with a count."""

import logging
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from cluseq_cli.core.paths import place
from cluseq_cli.core.records import Records
from cluseq_cli.core.wording import counted, quoted

_SHORT = 10  # letters
log = logging.getLogger(__name__)


class Notes:
    """Ids are compared within a batch only, so that memory does not grow with the input."""

    def __init__(self, are_sequences: bool, are_lines: bool, minds_short: bool = True) -> None:
        self._are_sequences, self._are_lines, self._minds_short = are_sequences, are_lines, minds_short
        self._short = self._marked = self._repeats = 0
        self._repeated_id = ""

    def add(self, records: Records) -> None:
        if self._are_sequences:
            self._short += sum(len(text) <= _SHORT for text in records.texts)
            self._marked += sum("-" in text or "." in text or text[-1:] == "*" for text in records.texts)
        if not self._are_lines and (repeats := len(records) - len(set(records.ids))):
            self._repeats += repeats
            self._repeated_id = Counter(records.ids).most_common(1)[0][0]

    def tell(self) -> None:
        if self._marked:
            log.info("ignored the gaps or the final stop in %s", counted(self._marked, "sequence"))
        if self._short and self._minds_short:
            log.warning(
                "%s of at most %d letters may be too short to score", counted(self._short, "sequence"), _SHORT
            )
        if self._repeats:
            example = quoted(self._repeated_id)
            log.warning("%s, such as %s; each keeps its row", counted(self._repeats, "repeated id"), example)


@dataclass
class Tally:
    count: int = 0
    first: str = ""

    def add(self, example: str) -> None:
        self.count, self.first = self.count + 1, self.first or example


@dataclass
class FlatFileNotes:
    """What the flat files of a run held, but their records do not."""

    annotated: str = ""  # the first input whose genes were not asked for
    untranslated: Tally = field(default_factory=Tally)
    without_genes: Tally = field(default_factory=Tally)
    without_sequence: Tally = field(default_factory=Tally)

    def tell(self, preset_is_open: bool) -> None:
        if self.annotated and preset_is_open:
            log.info("%s is read as DNA; --preset protein reads its translated genes instead", self.annotated)
        if (found := self.untranslated).count:
            log.info(
                "left out %s without a translation, such as %s", counted(found.count, "gene"), found.first
            )
        if (found := self.without_genes).count:
            log.info(
                "found no translated gene in %s, such as %s", counted(found.count, "sequence"), found.first
            )
        if (found := self.without_sequence).count:
            log.warning("found no sequence in %s, such as %s", counted(found.count, "record"), found.first)


def warn_of_lookalikes(path: str, noun: str, names: list[str], lines: list[int]) -> None:
    """Names that differ only in case, width or a final stop may be slips, but the genes dl and Dl are two."""
    usual: dict[str, str] = {}
    for name, _ in Counter(names).most_common():
        other = usual.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if unicodedata.normalize("NFC", other) != unicodedata.normalize("NFC", name):
            where = place(path, lines[names.index(name)])
            log.warning("%s: the %s %s is kept apart from %s", where, noun, quoted(name), quoted(other))
            return
