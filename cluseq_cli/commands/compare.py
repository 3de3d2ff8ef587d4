"""`cluseq compare`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from cluseq_cli.commands import options
from cluseq_cli.commands import settings as setting
from cluseq_cli.commands.compare_question import Question
from cluseq_cli.commands.judging import Judge, judging_options
from cluseq_cli.commands.options import Output
from cluseq_cli.commands.parts import Decorator, bundle, command, only_for, option, was_given
from cluseq_cli.commands.rival_options import check_method_options, rival_options
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.paths import extension
from cluseq_cli.core.settings import ReadOptions, Settings
from cluseq_cli.measures.table import MEASURES, RIVALS

if TYPE_CHECKING:
    from cluseq_cli.runtime.workers import Workers

METHODS = ("cluseq", "cluseq-paper", "stc", *RIVALS)
PAIRWISE = "One measure, pair by pair"
_FORMATS = {  # of each view, with the default first
    "methods": ("tsv", "json"),
    "pairs": ("tsv", "json"),
    "matrix": ("tsv", "json", "phylip"),
    "newick": ("newick",),
    "explain": ("tsv", "json", "dot"),
}
_EXTENSIONS = {".json": "json", ".phy": "phylip", ".phylip": "phylip", ".dot": "dot", ".gv": "dot"}


def _methods(text: str) -> tuple[str, ...]:
    names = [name.strip() for name in text.lower().split(",") if name.strip()]
    if names == ["all"]:
        return METHODS
    for name in names or [text]:
        if name not in METHODS:
            raise ValueError(f"{name!r} is not one of {', '.join(METHODS)}")
    return tuple(dict.fromkeys(names))


def _question(
    methods: tuple[str, ...], measure: str, sample: int | None, ids: tuple[str, ...], html: str | None
) -> Question:
    view, *others = [view for view in _FORMATS if was_given(view)] or ["methods"]
    if others:
        raise CluseqError(f"give --{view} or --{others[0]}, not both")
    only_for("--pairs, --matrix or --newick", view != "methods", "measure")
    only_for("--methods", view == "methods", "labels", "label_pattern", "clusters", "html")
    if view == "explain" and measure != "hasse":
        raise CluseqError("--explain applies only to --measure hasse")
    return Question(view, methods if view == "methods" else (measure,), sample, ids, html)


def _in_format_of(view: str, output: Output) -> Output:
    chosen = output.chosen_format or _EXTENSIONS.get(extension(output.path), _FORMATS[view][0])
    if chosen not in _FORMATS[view]:
        raise CluseqError(f"--{view} writes {' or '.join(_FORMATS[view])}, not {chosen}")
    return Output(output.path, chosen)


def _views(**helps: str) -> Sequence[Decorator]:
    return [
        option(f"--{view}", is_flag=True, expose_value=False, section=PAIRWISE, help=text)
        for view, text in helps.items()
    ]


@command()
@options.inputs_argument
@bundle(
    "question",
    _question,
    option(
        "--methods",
        type=_methods,
        default="cluseq,hasse,qgram,levenshtein",
        show_default=True,
        metavar="A,B,C",
        help=f"all, or some of {', '.join(METHODS)}.",
    ),
    option("--sample", type=click.IntRange(1), metavar="N", help="Use only N records, drawn by --seed."),
    option("--id", "ids", multiple=True, metavar="ID", help="Use only the record of this id; repeatable."),
    options.html_option,
    *_views(
        pairs="Write a row for each pair of records.",
        matrix="Write a square table of values, or of distances with --format phylip.",
        newick="Write the dendrogram.",
        explain="Write the edges and weights of the Hasse similarity of two records.",
    ),
    option(
        "--measure",
        type=click.Choice(list(MEASURES)),
        default="hasse",
        metavar="NAME",
        section=PAIRWISE,
        help=f"One of {', '.join(MEASURES)}. Default: hasse.",
    ),
)
@bundle(
    "output",
    Output,
    options.path_option,
    option(
        "--format",
        "chosen_format",
        type=click.Choice(["tsv", "json", "phylip", "dot"]),
        help="Default: tsv, or what a name in .json, .phy or .dot says.",
    ),
)
@judging_options
@setting.record_options
@rival_options
@setting.tree_options
@setting.paper_options
@setting.preset_option
@bundle(
    "settings",
    Settings,
    setting.granularity_option,
    setting.clusters_option,
    options.seed_option,
)
@options.worker_options
@options.quiet_option
def compare(
    paths: tuple[str, ...],
    question: Question,
    output: Output,
    judge: Judge,
    reading: ReadOptions,
    settings: Settings,
    workers: "Workers",
) -> None:
    """Run clustering methods side by side, or measure how alike records are.

    Writes a row for each method: its quality against the labels or, without them, its agreement with the
    others. --pairs, --matrix and --newick apply one measure to all pairs; kl and variational also take saved
    models as INPUT, and compare their trees.

    Example: cluseq compare sessions.txt --methods cluseq,hasse,hmm --labels users.tsv

    Example: cluseq compare proteins.fasta --newick --measure smith-waterman > tree.nwk
    """
    from cluseq_cli.commands import compare_views as views
    from cluseq_cli.model.file import is_model

    output = _in_format_of(question.view, output)
    check_method_options(question.methods, linking=question.view in ("methods", "newick"))
    if any(map(is_model, paths)):
        views.write_pairs(views.pairs_of_models(paths, question, workers), question, settings, output)
        return
    chosen = views.read_chosen(paths, question, judge, reading, settings)
    if question.view == "methods":
        views.write_methods(chosen, question, judge, output, workers)
    elif question.view == "explain":
        views.write_explanation(chosen, output)
    else:
        views.write_pairs(views.pairs_of_records(chosen, question, workers), question, settings, output)
