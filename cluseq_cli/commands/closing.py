"""The end of a run: its counts, on the terminal and as JSON."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import click

from cluseq_cli import __version__
from cluseq_cli.commands.parts import INPUT, INPUT_OR_FOLDER, paths_of, seconds_so_far
from cluseq_cli.core.settings import Settings
from cluseq_cli.core.wording import counted, percent
from cluseq_cli.measures.table import MEASURES

if TYPE_CHECKING:
    from cluseq_cli.core.clustering import Clustering
    from cluseq_cli.evaluation.quality import Evaluation

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tally:
    records: int
    names: Sequence[str]  # of the clusters
    sizes: Sequence[int]

    @classmethod
    def of(cls, clustering: "Clustering") -> "Tally":
        return cls(clustering.record_count, clustering.names, clustering.sizes().tolist())


def parameters_in_force(settings: Settings, is_random: bool) -> dict[str, Any]:
    """Leave out the options of other methods and presets, whose defaults would seem to have had a say."""
    from cluseq_cli.presets import preset_named

    method = settings.method
    parameters = {name: getattr(settings, name) for name in ("preset", "method", "clusters")}
    parameters |= {"seed": settings.seed} if is_random else {}
    if method in MEASURES or method == "hmm":
        names = ("linkage", *MEASURES[method].options) if method in MEASURES else ("states",)
        parameters |= {name: getattr(settings.rivals, name) for name in names}
    elif settings.identity is not None:
        parameters |= {"identity": settings.identity, "coverage": settings.coverage}
    else:
        parameters |= {"granularity": settings.granularity} if method == "cluseq" else asdict(settings.paper)
        parameters |= asdict(settings.tree) | ({} if settings.tree.max_bytes else {"pruning": None})
    return parameters | {
        name: getattr(settings.tokens, name) for name in preset_named(settings.preset).tokenizer.options
    }


def close_run(
    tally: Tally, parameters: Mapping[str, Any], evaluation: "Evaluation | None", run_summary: str | None
) -> None:
    """Print the closing summary, and write --run-summary if it was asked for."""
    unclustered = tally.records - sum(tally.sizes)
    share, clusters = unclustered / max(tally.records, 1), sum(map(bool, tally.sizes))
    if run_summary:
        from cluseq_cli.writing.files import open_output
        from cluseq_cli.writing.summaries import quality_document
        from cluseq_cli.writing.tables import write_json

        document = {
            "version": __version__,
            "command": click.get_current_context().info_name,
            "inputs": list(paths_of(INPUT, INPUT_OR_FOLDER)),
            "parameters": {name: value for name, value in parameters.items() if value is not None},
            "seconds": round(seconds_so_far(), 3),
            "records": tally.records,
            "clusters": clusters,
            "unclustered": unclustered,
            "unclustered_share": share,
            "quality": evaluation and quality_document(evaluation),
            "cluster_sizes": dict(zip(tally.names, tally.sizes, strict=True)),
        }
        with open_output(run_summary) as stream:
            write_json(stream, document)
    used = counted(clusters, "cluster")
    if clusters < len(tally.names):
        used = f"{clusters:,} of {counted(len(tally.names), 'cluster')}"
    counts = f"{counted(tally.records, 'record')}, {used}, {unclustered:,} unclustered"
    log.info("%s (%s), in %.1f s", counts, percent(share), seconds_so_far())
