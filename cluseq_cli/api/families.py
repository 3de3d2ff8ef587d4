"""Texts in, clusters out: what `cluster` does between reading and writing."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cluseq_cli.api.inputs import job_of
from cluseq_cli.core.abundance import reads_of
from cluseq_cli.core.clustering import UNCLUSTERED, Clustering, kept_clusters
from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.records import Records
from cluseq_cli.core.settings import Settings
from cluseq_cli.core.wording import counted, percent
from cluseq_cli.engines.engine import Engine, Job
from cluseq_cli.model.model import Model
from cluseq_cli.presets import preset_named
from cluseq_cli.runtime.memory import trim_heaps
from cluseq_cli.runtime.workers import Workers

if TYPE_CHECKING:
    from cluseq_cli.engines.levels import Levels

_NEARLY_ALL = 0.8
_CHEAP_TO_PART = 20_000  # sequences; advice must not cost much more than the run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Families:
    """The result of `cluster_texts`."""

    clustering: Clustering  # over the records
    corpus: Corpus
    is_random: bool  # the seed had a say
    _learnt: Model
    _kept: np.ndarray
    levels: Mapping[str, Clustering]  # for each granularity, if asked for
    preference: np.ndarray | None  # for each record, as a representative
    hierarchy: "Levels | None" = None

    @property
    def sequence_of(self) -> np.ndarray:
        """Each record's rank by content, for breaking ties whatever the input order."""
        return self.corpus.sequence_of

    @cached_property
    def model(self) -> Model:
        """The clusters' trees, under the same numbers."""
        model, sizes = self._learnt.take(self._kept, self.clustering.names), self.clustering.sizes()
        model = replace(model, sizes=sizes, unclustered=self.clustering.record_count - int(sizes.sum()))
        if not self.hierarchy:
            return model
        labels = np.full(len(self.corpus), UNCLUSTERED)
        labels[self.sequence_of] = self.clustering.labels()
        return replace(model, marks=self.hierarchy.motifs(labels, model.rule.methods(model)))

    @property
    def whole_model(self) -> Model:
        """The model to save, which may have more clusters than these records are in."""
        return self.model

    @property
    def score_column(self) -> str | None:
        return self._learnt.rule.score_column

    def marks(self) -> list[list[str]]:
        """The motifs, paths or template of each cluster."""
        return self.model.rule.describe(self.model)


def cluster_texts(
    texts: Sequence[str], settings: Settings, workers: Workers, records: Records | None = None
) -> Families:
    """Where the texts are those of `records`, engines also see their sources and headers."""
    sources, reads = (records.sources, reads_of(records.descriptions)) if records else ((), None)
    is_bare = bool(records and not records.texts)  # no output needs the texts, nor a model
    with records.packed() if records and is_bare else nullcontext():
        job = replace(job_of(texts, settings, workers), sources=sources, reads=reads, will_place=not is_bare)
        trim_heaps()
        return _families(job)


def _families(job: Job) -> Families:
    settings, engine, corpus = job.settings, engine_for(job), job.corpus
    if not engine.has_hierarchy and settings.levels and not settings.wants_dendrogram:
        raise CluseqError("--levels applies only to proteins, related DNA and topics")
    if not engine.has_hierarchy and (settings.cut is not None or settings.wants_dendrogram):
        raise CluseqError("--cut, --newick and --explain apply only to proteins and related DNA")
    found = engine.find(job)
    placed = found.members.for_records(corpus)
    kept = kept_clusters(placed, engine.smallest_cluster, settings.clusters)
    is_told = settings.clusters or settings.identity or settings.cut is not None or settings.levels
    if len(kept) and len(corpus) > 1 and not is_told and log.isEnabledFor(logging.INFO):
        best = found.members.best()
        _advise(np.bincount(best.cluster, job.abundances[best.record])[kept], found.hierarchy, settings)
    levels = {}
    for name, labels in found.levels.items():
        level = Clustering.from_labels(labels, np.zeros(len(labels))).spread(corpus.sequence_of)
        levels[name] = level.renumbered(kept_clusters(level, engine.smallest_cluster, None))
    preference = None if found.preference is None else found.preference[corpus.sequence_of]
    placed, model = placed.renumbered(kept), found.model
    if model.rule.can_grow:
        loners = corpus.sequences.take(np.sort(corpus.sequence_of[placed.labels() == UNCLUSTERED]))
        model = replace(
            model,
            loners=loners,
            cut=settings.cut,
            granularity=None if settings.clusters else settings.granularity,
        )
    return Families(placed, corpus, engine.is_random, model, kept, levels, preference, found.hierarchy)


def _advise(sizes: np.ndarray, hierarchy: "Levels | None", settings: Settings) -> None:
    """Where one cluster holds nearly everything, say what would part it."""
    if hierarchy and settings.granularity == "normal" and len(hierarchy.weights) <= _CHEAP_TO_PART:
        if sizes.max() >= _NEARLY_ALL * hierarchy.weights.sum():
            count = int(hierarchy.kept(hierarchy.labels("fine")).max()) + 1
            finer = (
                f"--granularity fine would give {counted(count, 'cluster')}"
                if count > len(sizes)
                else "--clusters K would part it"
            )
            log.info(
                "one cluster holds %s of the records; %s",
                percent(min(sizes.max() / hierarchy.weights.sum(), 1)),
                finer,
            )
    elif len(sizes) == 1:
        finer = "" if settings.granularity == "fine" else "--granularity fine or "
        log.info("there is only one cluster; %s--clusters K would part it", finer)


def engine_for(job: Job) -> Engine:
    if job.settings.method == "cluseq-paper":
        from cluseq_cli.engines.paper.engine import Paper

        return Paper()
    preset = preset_named(job.settings.preset)
    if job.settings.by and not preset.are_bases:
        raise CluseqError(f"--by applies only to DNA, and the input is read as {preset.name}")
    if job.settings.identity is not None:
        if preset.identity is None:
            raise CluseqError(
                f"--identity applies only to proteins and DNA, and the input is read as {preset.name}"
            )
        return preset.identity
    return preset.engine.suited_to(job)
