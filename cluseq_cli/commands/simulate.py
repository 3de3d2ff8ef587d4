"""`cluseq simulate`."""

import logging

import click

from cluseq_cli.commands import options
from cluseq_cli.commands.options import Output
from cluseq_cli.commands.parts import OUTPUT, command, only_for, option
from cluseq_cli.commands.settings import Number
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.wording import counted

TREES = "With trees"
_USUAL_SHAPE = {"trees": (1_000, 1_000), "sessions": (60, 11)}  # count and length
_MOST_SYMBOLS = 2 * 10**9  # ten times the paper's largest set; all are held in memory to be shuffled
log = logging.getLogger(__name__)


@command()
@click.argument("kind", metavar="KIND", type=click.Choice(list(_USUAL_SHAPE)))
@options.output_options
@option("--labels", "labels_path", type=OUTPUT, help="Write each line's source here, as an id/label table.")
@option("--count", type=click.IntRange(1), metavar="N", help="Lines. Default: 1000, or 60 sessions.")
@option(
    "--length", type=click.IntRange(1), metavar="N", help="Mean symbols a line. Default: 1000, or 11 visits."
)
@option(
    "--alphabet", type=int, default=100, metavar="N", section=TREES, help="Distinct symbols. Default: 100."
)
@option(
    "--clusters", type=click.IntRange(1), default=5, metavar="K", section=TREES, help="Trees. Default: 5."
)
@option(
    "--outliers",
    type=Number(0, 1, max_open=True),
    default=0.05,
    metavar="SHARE",
    section=TREES,
    help="The share of lines that follow no tree. Default: 0.05.",
)
@options.seed_option
@options.quiet_option
def simulate(
    kind: str,
    output: Output,
    labels_path: str | None,
    count: int | None,
    length: int | None,
    alphabet: int,
    clusters: int,
    outliers: float,
    seed: int,
) -> None:
    """Write labelled synthetic data, a record on each line.

    KIND is `trees`, for sequences from random suffix trees as in the CLUSEQ paper, or `sessions`, for web
    sessions from the three models of the Hasse paper. In JSON, each record has its id, label and text.

    Example: cluseq simulate trees --clusters 10 --labels truth.tsv > data.txt
    """
    from cluseq_cli.runtime.memory import ARRAY_ROOM, KERNEL_ROOM, make_room
    from cluseq_cli.writing.files import open_output

    make_room(KERNEL_ROOM if kind == "trees" else ARRAY_ROOM)
    only_for("`simulate trees`", kind == "trees", "alphabet", "clusters", "outliers")
    count, length = count or _USUAL_SHAPE[kind][0], length or _USUAL_SHAPE[kind][1]
    if count * length > _MOST_SYMBOLS:
        raise CluseqError(f"--count times --length can be at most {_MOST_SYMBOLS:,}")
    if kind == "trees":
        from cluseq_cli.simulation.trees import simulate_trees

        texts, labels = simulate_trees(
            count=count,
            length=length,
            alphabet_size=alphabet,
            clusters=clusters,
            outliers=outliers,
            seed=seed,
        )
    else:
        from cluseq_cli.simulation.sessions import simulate_sessions

        texts, labels = simulate_sessions(count=count, length=length, seed=seed)
    from cluseq_cli.core.clustering import numbered

    truth = {"id": numbered(count), "label": labels}
    if labels_path:
        Output(labels_path, "tsv").write(truth)
    if output.format == "json":
        output.write(truth | {"text": texts})
    else:
        with open_output(output.path) as stream:
            stream.writelines(f"{text}\n" for text in texts)
    log.info("wrote %s", counted(count, "record"))
