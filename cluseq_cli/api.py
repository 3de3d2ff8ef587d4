"""The Python interface: what `cluseq cluster` and `cluseq stc` find, as plain Python values."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import NamedTuple

import numpy as np

from cluseq_cli.clustering.pipeline import cluster_texts
from cluseq_cli.core.clustering import Clustering, numbered
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import (
    GRANULARITIES,
    LANGUAGES,
    PRESETS,
    DocumentOptions,
    Settings,
    TokenOptions,
    TopicSettings,
)
from cluseq_cli.core.wording import counted
from cluseq_cli.core.workers import Workers
from cluseq_cli.reading.documents import read_documents
from cluseq_cli.reading.inputs import Inputs
from cluseq_cli.reading.kinds import strangers
from cluseq_cli.reading.lines import without_colours
from cluseq_cli.reading.sequences import STRAY
from cluseq_cli.stc.topics import find_topics
from cluseq_cli.writing.summaries import choose_representatives

File = str | os.PathLike[str]
log = logging.getLogger(__name__)


class Member(NamedTuple):
    """A row of the command's assignments. A record in no cluster has only its id."""

    id: str
    cluster: int | None = None
    also: tuple[int, ...] = ()
    score: float | None = None
    start: int | None = None  # of the best segment, from 1 and inclusive
    end: int | None = None


class Cluster(NamedTuple):
    """A row of the command's --summary."""

    cluster: int
    size: int
    representative: str  # an id
    marks: list[str]  # motifs, paths, a template or phrases


@dataclass(frozen=True, repr=False)
class Result:
    members: list[Member]  # one for each record, in input order
    clusters: list[Cluster]  # largest first

    @property
    def labels(self) -> list[int | None]:
        """Each record's best cluster, or None."""
        return [member.cluster for member in self.members]

    def __repr__(self) -> str:
        return f"<{counted(len(self.members), 'record')} in {counted(len(self.clusters), 'cluster')}>"


def cluster(
    texts: Iterable[str] | None = None,
    *,
    files: File | Iterable[File] | None = None,
    preset: str = "auto",
    granularity: str = "normal",
    clusters: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Result:
    """Find the families among `texts`, which need a `preset`, or among the records of `files`."""
    _check_shared(texts, files, granularity, clusters, threads)
    _check_choice("preset", preset, PRESETS if files is None else ("auto", *PRESETS))
    _check_count("seed", seed, least=0)
    settings = Settings(preset, granularity=granularity, clusters=clusters, seed=seed)
    if files is None:
        return _cluster_strings(_strings(texts), settings, Workers(threads))
    inputs = Inputs(_paths(files), preset)
    records = inputs.read_all()
    settings = replace(settings, preset=inputs.preset, tokens=TokenOptions(separator=inputs.separator))
    return _families(records.ids, records.texts, settings, Workers(threads))


def topics(
    texts: Iterable[str] | None = None,
    *,
    files: File | Iterable[File] | None = None,
    language: str = "english",
    granularity: str = "normal",
    clusters: int | None = None,
    query: str = "",
    threads: int | None = None,
) -> Result:
    """Find the topics among plain `texts`, or among the documents of `files`, which may be folders."""
    _check_shared(texts, files, granularity, clusters, threads)
    _check_choice("language", language, LANGUAGES)
    if files is None:
        strings = _strings(texts)
        ids: Sequence[str] = numbered(len(strings))
    else:
        records = read_documents(_paths(files), DocumentOptions()).records
        ids, strings = records.ids, records.texts
    tokens = TokenOptions(tokens="words", language=language)
    settings = TopicSettings(granularity=granularity, clusters=clusters, query=query, tokens=tokens)
    found = find_topics(strings, settings, Workers(threads))
    return _result(ids, found.clustering, found.sequence_of, found.phrases)


def _cluster_strings(strings: list[str], settings: Settings, workers: Workers) -> Result:
    """Treat the strings as the lines of a file are treated, except that blank ones keep their rows."""
    if settings.preset in ("protein", "dna"):
        _check_sequences(strings, settings.preset)
    ids = numbered(len(strings))
    cleaned = map(without_colours, strings)
    filled = {name: text for name, text in zip(ids, cleaned, strict=True) if text.strip()}
    found = _families(list(filled), list(filled.values()), settings, workers) if filled else Result([], [])
    members = {member.id: member for member in found.members}
    return replace(found, members=[members.get(name) or Member(name) for name in ids])


def _families(ids: list[str], texts: list[str], settings: Settings, workers: Workers) -> Result:
    found = cluster_texts(texts, settings, workers)
    return _result(ids, found.clustering, found.sequence_of, found.marks())


def _check_shared(
    texts: object, files: object, granularity: str, clusters: int | None, threads: int | None
) -> None:
    if (texts is None) == (files is None):
        raise CluseqError("give either texts or files=")
    _check_choice("granularity", granularity, GRANULARITIES)
    for name, count in (("clusters", clusters), ("threads", threads)):
        if count is not None:
            _check_count(name, count, least=1)


def _check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise CluseqError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _check_count(name: str, value: object, *, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise CluseqError(f"{name} must be a whole number of at least {least}, not {value!r}")


def _check_sequences(strings: list[str], preset: str) -> None:
    for number, text in enumerate(strings, 1):
        if stray := STRAY.search(text):
            raise CluseqError(f"text {number} holds {stray[0]!r}; give the letters of each sequence alone")
    if rows := strangers(strings, preset):
        log.warning("%s may not be %s, such as text %d", counted(len(rows), "text"), preset, rows[0] + 1)


def _strings(texts: Iterable[str] | None) -> list[str]:
    if isinstance(texts, str | os.PathLike):
        raise CluseqError("texts must be a list of strings; give a path as files=")
    if hasattr(texts, "columns") or isinstance(texts, dict):  # these would yield their names
        raise CluseqError("texts must be a list of strings; give one column, or the values")
    strings = list(() if texts is None else texts)
    if not strings:
        raise CluseqError("there are no texts")
    for number, text in enumerate(strings, 1):
        if not isinstance(text, str):
            raise CluseqError(f"text {number} is of type {type(text).__name__}, not a string")
    return [text.rstrip("\r\n") for text in strings]


def _paths(files: File | Iterable[File]) -> list[str]:
    paths = [os.fspath(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths:
        raise CluseqError("there are no files")
    return paths


def _result(ids: Sequence[str], found: Clustering, ranks: np.ndarray, marks: list[list[str]]) -> Result:
    members = [Member(name) for name in ids]
    segments = [(0, 0)] * len(found.record) if found.segment is None else found.segment.tolist()
    rows = zip(
        found.record.tolist(), (found.cluster + 1).tolist(), found.score.tolist(), segments, strict=True
    )
    for record, number, score, (start, stop) in rows:
        member = members[record]
        if member.cluster is None:
            segment = (start + 1, stop) if stop > start else ()
            members[record] = Member(member.id, number, (), score, *segment)
        else:
            members[record] = member._replace(also=(*member.also, number))
    summary = zip(found.sizes().tolist(), choose_representatives(found, ranks).tolist(), marks, strict=True)
    clusters = [
        Cluster(number, size, ids[record], marked) for number, (size, record, marked) in enumerate(summary, 1)
    ]
    return Result(members, clusters)
