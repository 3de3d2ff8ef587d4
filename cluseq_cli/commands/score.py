"""`cluseq score`."""

import logging
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import click

from cluseq_cli.commands import options
from cluseq_cli.commands import settings as setting
from cluseq_cli.commands.closing import Tally, close_run
from cluseq_cli.commands.documents import document_options
from cluseq_cli.commands.judging import Judge, judging_options
from cluseq_cli.commands.options import OUTPUTS, Output
from cluseq_cli.commands.parts import INPUT, OUTPUT, bundle, command, only_for, option, seconds_so_far
from cluseq_cli.commands.terminal import progress_bar
from cluseq_cli.core.settings import STANDARD_STREAM, ReadOptions, Settings
from cluseq_cli.core.wording import counted

if TYPE_CHECKING:
    import numpy as np

    from cluseq_cli.api.changes import Census, Change
    from cluseq_cli.evaluation.truth import Labeller, Truth
    from cluseq_cli.model.model import Model
    from cluseq_cli.reading.inputs import RecordSource
    from cluseq_cli.runtime.workers import Workers
    from cluseq_cli.writing.tables import Table

_ROWS_IN_MEMORY = 1_000_000  # with --all, batches are cut to about this many pairs
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rows:
    """What the table shows."""

    every_pair: bool
    descriptions: bool
    values: bool


@dataclass
class _Stream:
    """Scores batch by batch. It keeps only counts, unless there are labels to compare with."""

    model: "Model"
    census: "Census | None"
    labeller: "Labeller | None"
    places: bool  # --all has no use for each record's best fit, unless something is to be counted
    records: int = 0
    sizes: "np.ndarray | int" = 0
    placed: list["np.ndarray"] = field(default_factory=list)
    truth: "Truth | None" = None

    def tables(self, inputs: "RecordSource", rows: Rows, workers: "Workers") -> Iterator["Table"]:
        from cluseq_cli.api.models import score_texts
        from cluseq_cli.api.values import values_of
        from cluseq_cli.writing.assignments import assignment_table, value_column

        rows_per_record = max(len(self.model.names), 1) if rows.every_pair else 1
        for records in inputs.batches(_ROWS_IN_MEMORY // rows_per_record + 1):
            self.records += len(records)
            if self.places:
                clustering = score_texts(records.texts, self.model, workers)
                self.sizes += clustering.sizes()
            if self.census:
                self.census.add(records.texts, clustering)
            values = values_of(records.texts, clustering.labels(), self.model) if rows.values else None
            if self.labeller:
                self.labeller.add(records)
                self.placed.append(clustering.labels())
            if rows.every_pair:
                clustering = score_texts(records.texts, self.model, workers, every_pair=True)
            yield assignment_table(
                records,
                clustering,
                sources=inputs.several,
                descriptions=rows.descriptions,
                every_row=rows.every_pair,
                more=None if values is None else value_column(values),
                score_column=self.model.rule.score_column,
            )
        # Before the table is complete, so that labels that fit nothing leave no output file.
        self.truth = self.labeller.truth() if self.labeller else None


@command()
@click.argument("model_path", metavar="MODEL", type=INPUT)
@options.inputs_argument
@options.output_options
@bundle(
    "rows",
    Rows,
    option(
        "--all", "every_pair", is_flag=True, help="Write a row for every pair of record and tree, best first."
    ),
    options.descriptions_option,
    options.values_option,
)
@option(
    "--summary",
    type=OUTPUT,
    section=OUTPUTS,
    help="Write a row per cluster: whether it is new, up, down or gone, the most surprising first.",
)
@options.run_summary_option
@judging_options
@document_options
@options.reading_options
@setting.separator_option
@options.worker_options
@options.quiet_option
def score(
    model_path: str,
    paths: tuple[str, ...],
    output: Output,
    rows: Rows,
    summary: str | None,
    run_summary: str | None,
    judge: Judge,
    reading: ReadOptions,
    separator: str | None,
    workers: "Workers",
) -> None:
    """Place new records in the trees of a saved model.

    Gives each record its best tree, score and best segment, or - where no tree fits. MODEL comes from
    `cluseq build-pst` or from --save-model, and says how the records are read. Lines from a pipe get their
    rows as they come.

    Example: cluseq score families.pst new.fasta > placed.tsv
    """
    import numpy as np

    from cluseq_cli.api.changes import Census
    from cluseq_cli.api.models import load_model, open_for
    from cluseq_cli.commands.opening import check_opened, check_reading_options
    from cluseq_cli.core.clustering import Clustering

    model = load_model(model_path)
    only_for(
        "the templates of logs, and not with --all",
        model.rule.has_templates and not rows.every_pair,
        "values",
    )
    check_reading_options(Settings(model.preset))
    inputs, model = open_for(model, paths, reading, separator)
    check_opened(inputs)
    if (bar := progress_bar()) and not (output.path == STANDARD_STREAM and sys.stdout.isatty()):
        bar.follow("scoring", inputs.bytes_read, inputs.size())
    labeller = judge.labeller(inputs.paths, reading.encoding)
    places = bool(labeller or summary or run_summary or not rows.every_pair)
    stream = _Stream(model, Census(model) if summary else None, labeller, places)
    output.write_parts(stream.tables(inputs, rows, workers))
    if not places:
        records, trees = counted(stream.records, "record"), counted(len(model.names), "tree")
        log.info("%s against %s, in %.1f s", records, trees, seconds_so_far())
        return
    if summary and stream.census:
        output.beside(summary).write(_change_table(stream.census.changes(workers)))
    evaluation = None
    if stream.truth:
        labels = np.concatenate(stream.placed)
        placed = replace(Clustering.from_labels(labels, np.zeros(len(labels))), names=model.names)
        evaluation = judge.evaluate(stream.truth, placed, by_name=True)
    judge.write_report(evaluation, output)
    parameters = {"model": model_path, "preset": model.preset, **model.tokenizer.options}
    parameters.pop("stop_words", None)  # the model's own, and hundreds
    tally = Tally(stream.records, model.names, np.array(stream.sizes).tolist())
    close_run(tally, parameters, evaluation, run_summary)
    judge.conclude(evaluation)


def _change_table(changes: "list[Change]") -> "Table":
    import numpy as np

    from cluseq_cli.writing.tables import Text

    return {
        "cluster": [str(change.cluster or "-") for change in changes],
        "size": np.array([change.size for change in changes], np.int64),
        "expected": np.array([change.expected for change in changes]),
        "status": [change.status for change in changes],
        "marks": Text([change.marks for change in changes], joiner="; "),
    }
