"""`cluseq build-pst`."""

import logging
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from cluseq_cli.commands import options
from cluseq_cli.commands import settings as setting
from cluseq_cli.commands.judging import Judge, label_options
from cluseq_cli.commands.parts import OUTPUT, bundle, command, only_for, option, seconds_so_far
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import STANDARD_STREAM, ReadOptions, Settings
from cluseq_cli.core.wording import counted

if TYPE_CHECKING:
    from cluseq_cli.core.workers import Workers
    from cluseq_cli.pst.model import Model

log = logging.getLogger(__name__)


@command("build-pst")
@options.inputs_argument
@option("-o", "--output", "path", type=OUTPUT, required=True, help="The model file to write.")
@option("--name", default="all", help="The name of the tree, where there are no labels. Default: all.")
@label_options
@setting.record_options
@setting.tree_options
@bundle("settings", Settings, setting.preset_option, options.seed_option)
@options.worker_options
@options.quiet_option
def build_pst(
    paths: tuple[str, ...],
    path: str,
    name: str,
    judge: Judge,
    reading: ReadOptions,
    settings: Settings,
    workers: "Workers",
) -> None:
    """Build a tree from all records, or one for each label.

    Records with the label -, or with none, are left out. `cluseq score` places new records in the trees.

    Example: cluseq build-pst known.fasta --labels families.tsv -o families.pst
    """
    from cluseq_cli.commands.opening import open_inputs
    from cluseq_cli.evaluation.truth import Truth

    only_for("a run without labels, which name the trees", not judge.has_labels, "name")
    if name.strip() in ("", "-"):
        raise CluseqError("--name cannot be empty or -, which marks a record that fits no tree")
    if path == STANDARD_STREAM and sys.stdout.isatty():
        raise CluseqError("a model is not text; send it to a file with -o")
    inputs, fitted = open_inputs(paths, settings, reading)
    records = inputs.read_all()
    truth = judge.truth(records, reading.encoding) or Truth.from_labels([name] * len(records))
    if not truth.names:
        raise CluseqError("every label is -, so there is no tree to build")

    from cluseq_cli.clustering.pipeline import train_texts

    model = train_texts(records.texts, truth.classes, truth.names, fitted, workers)
    save_model(model, settings, path)
    trees, used = counted(len(model.names), "tree"), counted(int(model.sizes.sum()), "record")
    log.info("%s from %s, in %.1f s", trees, used, seconds_so_far())


def save_model(model: "Model", asked: Settings, path: str) -> None:
    """The model keeps the user's separator, and not that of sessions built from a table."""
    from cluseq_cli.pst.model_file import write_model
    from cluseq_cli.writing.files import open_binary_output

    with open_binary_output(path) as stream:
        write_model(replace(model, tokens=replace(model.tokens, separator=asked.tokens.separator)), stream)
