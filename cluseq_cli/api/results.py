"""What the Python interface returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cluseq_cli.api.changes import Change
from cluseq_cli.api.models import save_model
from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.wording import counted
from cluseq_cli.model import model
from cluseq_cli.writing.summaries import choose_representatives
from cluseq_cli.writing.tables import Table, cells_of

File = str | os.PathLike[str]
Name = int | str  # a cluster's number, or the label that it was trained under


def path_of(file: object) -> str:
    if not isinstance(file, str | os.PathLike):
        raise CluseqError(f"a file must be given by its path, not as {type(file).__name__}")
    return os.fspath(file)


class Member(NamedTuple):
    """A row of the command's assignments. A record in no cluster has only its id."""

    id: str
    cluster: Name | None = None
    also: tuple[Name, ...] = ()
    score: float | None = None
    start: int | None = None  # of the best segment, from 1 and inclusive
    end: int | None = None


class Cluster(NamedTuple):
    """A row of the command's --summary."""

    cluster: Name
    size: int
    representative: str  # an id
    marks: list[str]  # motifs, paths, a template or phrases
    name: str | None = None  # these four are not from `score`
    identity: float | None = None  # these three are for proteins and DNA
    shortest: int | None = None
    longest: int | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Clusters in which `score` can place new records."""

    inner: model.Model  # internal

    @property
    def preset(self) -> str:
        return self.inner.preset

    @property
    def names(self) -> list[Name]:
        return _names(self.inner.names)

    @cached_property
    def marks(self) -> list[list[str]]:
        return self.inner.rule.describe(self.inner)

    def save(self, path: File) -> None:
        """Write the file that `load` and the commands read."""
        save_model(self.inner, path_of(path))

    def __repr__(self) -> str:
        return f"<{self.preset} model of {counted(len(self.inner.names), 'cluster')}>"


@dataclass(frozen=True, repr=False)
class Result:
    members: list[Member]  # one for each record, in input order
    clusters: list[Cluster]  # largest first; from `score`, in the model's order
    model: Model | None = field(default=None, compare=False)
    levels: dict[str, list[int | None]] = field(
        default_factory=dict
    )  # labels for each granularity, if asked for
    values: list[list[str]] | None = None  # these two if asked for
    changes: list[Change] | None = None

    @property
    def labels(self) -> list[Name | None]:
        """Each record's best cluster, or None."""
        return [member.cluster for member in self.members]

    def __repr__(self) -> str:
        return f"<{counted(len(self.members), 'record')} in {counted(len(self.clusters), 'cluster')}>"


def result_of(
    ids: Sequence[str],
    kept: Sequence[int],
    found: Clustering,
    ranks: np.ndarray | None,
    marks: list[list[str]],
    preference: np.ndarray | None = None,
    about: Table | None = None,
    beside: Sequence[str] = (),
) -> Result:
    """`found` is over the `kept` ids. Among equals, the record of lowest rank stands for a cluster.

    `about` has the summary's further columns. The names are spelt like those `beside` them in a model.
    """
    members, names = [Member(name) for name in ids], _names([*found.names, *beside])
    segments = [(0, 0)] * len(found.record) if found.segment is None else found.segment.tolist()
    rows = zip(found.record.tolist(), found.cluster.tolist(), found.score.tolist(), segments, strict=True)
    for record, cluster, score, (start, stop) in rows:
        member = members[kept[record]]
        if member.cluster is None:
            segment = (start + 1, stop) if stop > start else ()
            members[kept[record]] = Member(member.id, names[cluster], (), score, *segment)
        else:
            members[kept[record]] = member._replace(also=(*member.also, names[cluster]))
    chosen = choose_representatives(
        found, np.arange(len(kept)) if ranks is None else ranks, preference
    ).tolist()
    sizes = found.sizes().tolist()
    more = {name: cells_of(column) for name, column in (about or {}).items()}
    clusters = [
        Cluster(
            names[cluster],
            sizes[cluster],
            ids[kept[record]],
            marks[cluster],
            **{name: cells[cluster] for name, cells in more.items()},
        )
        for cluster, record in zip(np.unique(found.cluster).tolist(), chosen, strict=True)
    ]
    return Result(members, clusters)


def _names(names: Sequence[str]) -> list[Name]:
    """Numbers come as numbers, if all the names are."""
    are_numbers = all(name.isdecimal() and len(name) < 20 and str(int(name)) == name for name in names)
    return [int(name) if are_numbers else name for name in names]
