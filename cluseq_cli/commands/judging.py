"""Known classes, the quality report and the gates, for every command that takes them."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import click

from cluseq_cli.commands.options import Output
from cluseq_cli.commands.parts import INPUT, OUTPUT, bundle, only_for, option, regex, together
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import QUALITY_MEASURES

if TYPE_CHECKING:
    from cluseq_cli.core.clustering import Clustering
    from cluseq_cli.core.records import Records
    from cluseq_cli.evaluation.quality import Evaluation
    from cluseq_cli.evaluation.truth import Labeller, Truth

GATE_FAILED = 1
SECTION = "Known classes"
log = logging.getLogger(__name__)


@dataclass
class Judge:
    """Without labels, every method does nothing and returns None."""

    labels: str | None = None
    label_pattern: str | None = None
    report: str | None = None
    minimums: tuple[tuple[str, float], ...] = ()
    _failures: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if self.labels and self.label_pattern:
            raise CluseqError("give --labels or --label-pattern, not both")
        only_for("a run with --labels or --label-pattern", self.has_labels, "report", "minimums")

    @property
    def has_labels(self) -> bool:
        return bool(self.labels or self.label_pattern)

    def labeller(
        self, sources: Iterable[str], encoding: str, *, short_ids: bool = False
    ) -> "Labeller | None":
        if not self.has_labels:
            return None
        from cluseq_cli.evaluation.truth import PatternLabeller, TableLabeller
        from cluseq_cli.reading.labels import read_labels

        if self.labels:
            return TableLabeller(read_labels(self.labels, encoding), sources, short_ids=short_ids)
        return PatternLabeller(self.label_pattern or "")

    def truth(self, records: "Records", encoding: str, *, short_ids: bool = False) -> "Truth | None":
        """Join the labels to the records. Called before the long work, so that a bad table stops it."""
        labeller = self.labeller(records.sources, encoding, short_ids=short_ids)
        if labeller is None:
            return None
        labeller.add(records)
        return labeller.truth()

    def evaluate(
        self, truth: "Truth | None", clustering: "Clustering", *, by_name: bool = False, method: str = ""
    ) -> "Evaluation | None":
        """Measure the clusters, and hold them against the gates."""
        if truth is None:
            return None
        from cluseq_cli.evaluation.gates import failed_gates
        from cluseq_cli.evaluation.quality import evaluate

        if by_name and truth.names and set(truth.names).isdisjoint(clustering.names):
            log.warning(
                "no cluster is named like a class, so precision and recall are 0; "
                "`cluseq evaluate` without --by-name matches them by their members"
            )
        evaluation = evaluate(truth, clustering.labels(), clustering.names, by_name=by_name)
        reasons = failed_gates(evaluation, dict(sorted(self.minimums)))  # of two minimums, the higher holds
        self._failures += [f"{method}: {reason}" if method else reason for reason in reasons]
        return evaluation

    def write_report(self, evaluation: "Evaluation | None", beside: Output) -> None:
        if evaluation and self.report:
            write_report(evaluation, beside.beside(self.report))

    def conclude(self, evaluation: "Evaluation | None" = None) -> None:
        """State the measures, and exit if a gate failed. Called last, when all outputs are written."""
        if evaluation:
            defined = {name: value for name, value in evaluation.overall.items() if not math.isnan(value)}
            log.info("%s", ", ".join(f"{name} {value:.3f}" for name, value in defined.items()))
        for reason in self._failures:
            log.error("gate failed: %s", reason)
        if self._failures:
            click.get_current_context().exit(GATE_FAILED)


def write_report(evaluation: "Evaluation", output: Output) -> None:
    from cluseq_cli.writing import summaries
    from cluseq_cli.writing.files import open_output

    with open_output(output.path) as stream:
        summaries.write_report(stream, evaluation, output.format)


def _minimum(text: str) -> tuple[str, float]:
    measure, _, number = (part.strip() for part in text.lower().partition("="))
    if measure not in QUALITY_MEASURES:
        raise ValueError(f"{measure!r} is not one of {', '.join(QUALITY_MEASURES)}")
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not (-1 if measure == "ari" else 0) <= value <= 1:
        raise ValueError(f"{text!r} needs a value from 0 to 1, as in {measure}=0.95")
    return measure, value


_label_options = together(
    option(
        "--labels", type=INPUT, section=SECTION, help="A table of id and label; the label - marks an outlier."
    ),
    option(
        "--label-pattern",
        type=regex,
        metavar="REGEX",
        section=SECTION,
        help="Take the label from the header or path: what the first group matches.",
    ),
)
label_options = bundle("judge", Judge, _label_options)
judging_options = bundle(
    "judge",
    Judge,
    _label_options,
    option("--report", type=OUTPUT, section=SECTION, help="Write the quality, overall and for each class."),
    option(
        "--min",
        "minimums",
        type=_minimum,
        multiple=True,
        metavar="MEASURE=VALUE",
        section=SECTION,
        help=f"Exit with 1 below this quality; repeatable. Measures: {', '.join(QUALITY_MEASURES)}.",
    ),
)
