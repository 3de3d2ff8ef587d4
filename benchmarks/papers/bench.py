"""What the papers' experiments share: labelled data, and the form of a result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.workers import Workers
from cluseq_cli.evaluation.quality import Evaluation, evaluate
from cluseq_cli.evaluation.trials import sample_of
from cluseq_cli.evaluation.truth import Truth
from cluseq_cli.reading.inputs import Inputs
from cluseq_cli.reading.labels import read_labels

SAMPLES = Path(__file__).parents[2] / "sample_data"


class Bench(NamedTuple):
    data: Path | None
    quick: bool
    sequences: int  # in a synthetic set
    length: int
    workers: Workers

    def path(self, in_data: str, sample: str) -> Path:
        return self.data / in_data if self.data else SAMPLES / sample


@dataclass(frozen=True, eq=False)
class Labelled:
    name: str
    preset: str
    texts: Sequence[str]
    truth: Truth

    @classmethod
    def read(cls, path: Path, preset: str) -> "Labelled":
        records = Inputs([str(path)], preset).read_all()
        table = read_labels(str(path.with_suffix(".labels.tsv")))
        label_of = dict(zip(table.ids, table.labels, strict=True))
        return cls(
            f"`{path.name}`", preset, records.texts, Truth.from_labels(list(map(label_of.get, records.ids)))
        )

    def drawn(self, classes: int, each: int) -> "Labelled":
        """Draw up to `each` records from each of the largest classes."""
        numbers = self.truth.classes
        kept = []
        for number in np.argsort(-np.bincount(numbers[numbers >= 0]), kind="stable")[:classes]:
            members = np.flatnonzero(numbers == number).tolist()
            kept += [
                members[row] for row in sample_of([self.texts[record] for record in members], each, seed=0)
            ]
        kept.sort()
        truth = self.truth.take(kept)
        name = f"{self.name}, up to {each} from each of its {len(truth.names)} largest classes"
        return Labelled(name, self.preset, [self.texts[record] for record in kept], truth)

    def judge(self, clustering: Clustering) -> Evaluation:
        return evaluate(self.truth, clustering.labels(), clustering.names)

    def __str__(self) -> str:
        return f"{self.name} ({len(self.texts):,} records)"


def section(title: str, setting: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Write a Markdown table under a heading. Floats get two decimals."""
    cells = [[f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)]
    return "\n".join([f"### {title}", "", setting, "", *lines, ""])
