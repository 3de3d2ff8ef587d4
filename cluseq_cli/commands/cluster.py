"""`cluseq cluster`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import click

from cluseq_cli.commands import options
from cluseq_cli.commands import settings as setting
from cluseq_cli.commands.closing import Tally, close_run, parameters_in_force
from cluseq_cli.commands.judging import Judge, judging_options
from cluseq_cli.commands.options import OUTPUTS, Output
from cluseq_cli.commands.parts import (
    INPUT,
    INPUT_OR_FOLDER,
    OUTPUT,
    bundle,
    command,
    only_for,
    option,
    paths_of,
)
from cluseq_cli.commands.rival_options import check_method_options, rival_options
from cluseq_cli.core.records import Layout
from cluseq_cli.core.settings import ReadOptions, Settings
from cluseq_cli.measures.table import RIVALS

if TYPE_CHECKING:
    from cluseq_cli.api.summary import Summary
    from cluseq_cli.core.records import Records
    from cluseq_cli.reading.inputs import RecordSource
    from cluseq_cli.runtime.workers import Workers
    from cluseq_cli.writing.page import ClusterPage


@dataclass(frozen=True)
class Extras(options.Views):
    """The outputs beside the assignments."""

    values: bool
    representatives: str | None
    split: str | None
    save_model: str | None


@command()
@options.inputs_argument
@option(
    "--from-model",
    type=click.Path(exists=True, dir_okay=False),
    help="Grow a saved model: its clusters keep their numbers and take new members, and the rest form more.",
)
@options.output_options
@bundle(
    "extras",
    Extras,
    options.view_options,
    options.values_option,
    option(
        "--representatives",
        type=OUTPUT,
        section=OUTPUTS,
        help="Write each cluster's representative, then the unclustered ones.",
    ),
    option(
        "--split",
        type=click.Path(file_okay=False),
        section=OUTPUTS,
        help="Write a file of records for each cluster into this folder.",
    ),
    option(
        "--save-model",
        type=OUTPUT,
        section=OUTPUTS,
        help="Save the clusters' trees, for `cluseq score` and --from-model.",
    ),
)
@judging_options
@setting.record_options
@setting.tree_options
@setting.paper_options
@rival_options
@setting.preset_option
@bundle(
    "settings",
    Settings,
    setting.granularity_option,
    setting.levels_option,
    setting.by_option,
    setting.clusters_option,
    setting.identity_options,
    option(
        "--method",
        type=click.Choice(["cluseq", "cluseq-paper", *RIVALS]),
        default="cluseq",
        metavar="NAME",
        help=f"cluseq (the default) or cluseq-paper; or, with --clusters, one of {', '.join(RIVALS)}.",
    ),
    options.seed_option,
)
@options.worker_options
@options.quiet_option
@setting.trace_option
def cluster(
    paths: tuple[str, ...],
    from_model: str | None,
    output: Output,
    extras: Extras,
    judge: Judge,
    reading: ReadOptions,
    settings: Settings,
    workers: "Workers",
) -> None:
    """Find the families among proteins, DNA, sentences, sessions or log lines.

    Writes a row for each record, with its cluster or - for none. An INPUT may be compressed, a pipe, or - for
    standard input.

    Example: cluseq cluster proteins.fasta --summary families.tsv > members.tsv
    """
    from cluseq_cli.commands.opening import open_for_growing, open_inputs
    from cluseq_cli.writing.assignments import assignment_table, level_columns, value_column
    from cluseq_cli.writing.records import check_split

    if not from_model:
        setting.check_identity_options(settings)
    check_method_options([settings.method])
    only_for("--method cluseq or cluseq-paper", settings.method not in RIVALS, "save_model")
    if extras.split is not None:
        check_split(extras.split, paths_of(INPUT, INPUT_OR_FOLDER, OUTPUT))
    if from_model:
        inputs, fitted, earlier = open_for_growing(from_model, extras.save_model, paths, settings, reading)
    else:
        (inputs, fitted), earlier = open_inputs(paths, settings, reading), None
    only_for("the templates of logs", inputs.layout == Layout.LOG and settings.method == "cluseq", "values")
    records = inputs.read_all()
    truth = judge.truth(records, reading.encoding)

    from cluseq_cli.api.families import Families
    from cluseq_cli.api.growing import grow_texts
    from cluseq_cli.api.models import save_model, with_separator
    from cluseq_cli.api.rivals import cluster_by_method
    from cluseq_cli.api.summary import Summary
    from cluseq_cli.api.values import values_of

    families = (
        grow_texts(records.texts, earlier, fitted, workers, records)
        if earlier
        else cluster_by_method(records.texts, fitted, workers, records)
    )
    evaluation = judge.evaluate(truth, families.clustering)
    summary = Summary(families, records.texts, records.descriptions, fitted, workers)
    # Files come first, so that they are there even if a reader of standard output leaves early.
    _write_members(extras, output, inputs, records, summary)
    if extras.html:
        from cluseq_cli.writing.page import write_cluster_page

        write_cluster_page(
            extras.html, paths, _page(records, summary, inputs.preset.letters), truth, evaluation
        )
    if extras.save_model and isinstance(families, Families):
        separator = None if inputs.layout != Layout.LINES else fitted.tokens.separator
        save_model(with_separator(families.whole_model, separator), extras.save_model)
    more = level_columns(families.levels)
    if extras.values and isinstance(families, Families):
        more |= value_column(values_of(records.texts, families.clustering.labels(), families.model))
    judge.write_report(evaluation, output)
    output.write(
        assignment_table(
            records,
            families.clustering,
            sources=inputs.several,
            descriptions=extras.descriptions,
            more=more,
            score_column=families.score_column,
        )
    )
    parameters = parameters_in_force(fitted, families.is_random) | {"from_model": from_model}
    close_run(Tally.of(families.clustering), parameters, evaluation, extras.run_summary)
    judge.conclude(evaluation)


def _page(records: "Records", summary: "Summary", letters: str | None) -> "ClusterPage":
    from cluseq_cli.api.rivals import Groups
    from cluseq_cli.writing.page import ClusterPage

    found = summary.found
    page = ClusterPage(records, found.clustering, summary.marks, about=summary.columns)
    if isinstance(found, Groups):
        return page
    rule = found.model.rule
    page = replace(page, thresholds=rule.thresholds(found.model), rule=rule.admission, letters=letters)
    return replace(page, levels=found.levels, level_names=summary.level_names())


def _write_members(
    extras: Extras, output: Output, inputs: "RecordSource", records: "Records", summary: "Summary"
) -> None:
    from cluseq_cli.writing import records as written
    from cluseq_cli.writing.summaries import summary_table

    clustering = summary.found.clustering
    record_format = written.record_format_of(records, inputs.layout, inputs.preset.extension)
    if extras.summary:
        chosen, marks = summary.representatives, {"marks": summary.marks}
        table = summary_table(
            records, clustering, chosen, marks, sources=inputs.several, more=summary.columns
        )
        output.beside(extras.summary).write(table)
    if extras.representatives:
        chosen = summary.representatives
        written.write_representatives(extras.representatives, records, clustering, chosen, record_format)
    if extras.split:
        written.write_split(extras.split, records, clustering, record_format)
