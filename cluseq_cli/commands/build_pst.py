"""`cluseq build-pst`."""

import logging
import sys
from typing import TYPE_CHECKING

from cluseq_cli.commands import options
from cluseq_cli.commands import settings as setting
from cluseq_cli.commands.judging import Judge, label_options
from cluseq_cli.commands.parts import OUTPUT, bundle, command, only_for, option, seconds_so_far
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import STANDARD_STREAM, ReadOptions, Settings
from cluseq_cli.core.wording import counted

if TYPE_CHECKING:
    from cluseq_cli.runtime.workers import Workers

log = logging.getLogger(__name__)


@command("build-pst")
@options.inputs_argument
@option("-o", "--output", "path", type=OUTPUT, required=True, help="The model file to write.")
@option("--name", default="all", help="The name of the tree, where there are no labels. Default: all.")
@label_options
@setting.record_options
@setting.tree_options
@setting.preset_option
@bundle("settings", Settings, setting.by_option, options.seed_option)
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

    from cluseq_cli.api.models import save_model, train_texts, with_separator

    model = train_texts(records.texts, truth.classes, truth.names, fitted, workers)
    save_model(with_separator(model, settings.tokens.separator), path)
    trees, used = counted(len(model.names), "tree"), counted(int(model.sizes.sum()), "record")
    log.info("%s from %s, in %.1f s", trees, used, seconds_so_far())
