"""Options that most commands share: where data comes from, where it goes, and how the run behaves."""

import io
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from cluseq_cli.commands.parts import INPUT_OR_FOLDER, OUTPUT, bundle, option, together
from cluseq_cli.commands.terminal import be_quiet, progress_bar
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.paths import extension
from cluseq_cli.core.settings import DEFAULT_ENCODING, STANDARD_STREAM, DocumentOptions, ReadOptions

if TYPE_CHECKING:
    from cluseq_cli.runtime.workers import Workers
    from cluseq_cli.writing.tables import Table

OUTPUTS, READING, RUNNING = "More output", "Reading", "Running"


@dataclass(frozen=True)
class Output:
    """Where a table goes."""

    path: str = STANDARD_STREAM
    chosen_format: str | None = None

    @property
    def format(self) -> str:
        return self.chosen_format or ("json" if extension(self.path) == ".json" else "tsv")

    def beside(self, path: str) -> "Output":
        """Another table of the same run. It follows --format, unless its own name says otherwise."""
        return Output(path, None if extension(path) in (".json", ".tsv") else self.chosen_format)

    def write(self, table: "Table") -> None:
        self.write_parts([table])

    def write_parts(self, parts: Iterable["Table"]) -> None:
        from cluseq_cli.writing.files import open_output
        from cluseq_cli.writing.tables import write_table

        with open_output(self.path) as stream:
            write_table(stream, parts, self.format)


@dataclass(frozen=True)
class Views:
    """What `view_options` ask for, beside the assignments."""

    summary: str | None
    html: str | None
    descriptions: bool
    run_summary: str | None


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError as error:
        raise ValueError(f"{name!r} is not a text encoding; try cp1252, latin-1 or utf-16") from error
    return name


def _read_options(
    encoding: str,
    session_field: str | None,
    event_field: str | None,
    time_field: str | None,
    documents: DocumentOptions | None = None,
) -> ReadOptions:
    if (event_field or time_field) and not (session_field and event_field):
        raise CluseqError("a table of events needs both --session-field and --event-field")
    return ReadOptions(encoding, session_field, event_field, time_field, documents or DocumentOptions())


def _workers(threads: int | None, scheduler: str | None) -> "Workers":
    from cluseq_cli.runtime.memory import KERNEL_ROOM, make_room
    from cluseq_cli.runtime.workers import Workers

    make_room(KERNEL_ROOM)
    if bar := progress_bar():
        click.get_current_context().call_on_close(bar.hide)
    if not scheduler:
        return Workers(threads, bar)
    from cluseq_cli.runtime.dask_workers import DaskWorkers

    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # faults reach the user as one message
    workers = DaskWorkers(scheduler, threads, bar)
    click.get_current_context().call_on_close(workers.close)
    return workers


inputs_argument = click.argument("paths", metavar="INPUT...", nargs=-1, required=True, type=INPUT_OR_FOLDER)

path_option = option(
    "-o", "--output", "path", type=OUTPUT, default=STANDARD_STREAM, help="Write here, not to standard output."
)
output_options = bundle(
    "output",
    Output,
    path_option,
    option(
        "--format",
        "chosen_format",
        type=click.Choice(["tsv", "json"]),
        help="Default: tsv, or json for a file named .json.",
    ),
)
descriptions_option = option(
    "--descriptions",
    is_flag=True,
    section=OUTPUTS,
    help="Add a column with each record's full header, line or title.",
)
values_option = option(
    "--values",
    is_flag=True,
    section=OUTPUTS,
    help="For logs, add a column with the text in each slot of the record's template.",
)
summary_option = option(
    "--summary",
    type=OUTPUT,
    section=OUTPUTS,
    help="Write a row per cluster: size, representative, what marks it.",
)
html_option = option(
    "--html", type=OUTPUT, section=OUTPUTS, help="Write a page for the browser, which works offline."
)
run_summary_option = option(
    "--run-summary", type=OUTPUT, section=OUTPUTS, help="Write counts, parameters, version and time as JSON."
)
view_options = together(summary_option, html_option, descriptions_option, run_summary_option)

encoding_option = option(
    "--encoding",
    type=_encoding,
    default=DEFAULT_ENCODING,
    metavar="NAME",
    section=READING,
    help="Text encoding of the inputs and labels. Default: UTF-8.",
)
reading_options = bundle(
    "reading",
    _read_options,
    encoding_option,
    option(
        "--session-field",
        metavar="NAME",
        section=READING,
        help="Read a CSV, TSV or JSON Lines table whose sessions this column names. "
        "Alone, it takes each row as a session.",
    ),
    option("--event-field", metavar="NAME", section=READING, help="The column that holds the event."),
    option(
        "--time-field",
        metavar="NAME",
        section=READING,
        help="The column that orders a session's events. Default: the order of the rows.",
    ),
)

seed_option = option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    section=RUNNING,
    help="Seed of the random choices. Default: 0.",
)
quiet_option = option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=lambda context, parameter, quiet: be_quiet() if quiet else None,
    section=RUNNING,
    help="Print only warnings and errors.",
)
threads_option = option(
    "--threads",
    type=click.IntRange(1, 4096),
    metavar="N",
    section=RUNNING,
    help="Default: the cores that this process may use.",
)
worker_options = bundle(
    "workers",
    _workers,
    threads_option,
    option(
        "--scheduler",
        metavar="ADDRESS",
        section=RUNNING,
        help="Run the batch work on this Dask cluster, such as tcp://head:8786. Needs the extra `dask`.",
    ),
)
