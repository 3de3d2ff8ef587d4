"""Texts in, clusters out: what `cluster` does between reading and writing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cluseq_cli.api.inputs import job_of
from cluseq_cli.core.clustering import Clustering, kept_clusters
from cluseq_cli.core.settings import Settings
from cluseq_cli.engines.engine import Engine, Job
from cluseq_cli.model.model import Model
from cluseq_cli.presets import preset_named
from cluseq_cli.pst.pruning import prune_forest
from cluseq_cli.runtime.workers import Workers


@dataclass(frozen=True)
class Families:
    """The result of `cluster_texts`."""

    clustering: Clustering  # over the records
    sequence_of: np.ndarray  # each record's rank by content, for breaking ties whatever the input order
    is_random: bool  # the seed had a say
    _learnt: Model
    _kept: np.ndarray

    @cached_property
    def model(self) -> Model:
        """The clusters' trees, under the same numbers."""
        return replace(self._learnt.take(self._kept, self.clustering.names), sizes=self.clustering.sizes())

    def marks(self) -> list[list[str]]:
        """The motifs, paths or template of each cluster."""
        return self.model.rule.describe(self.model)


def cluster_texts(texts: Sequence[str], settings: Settings, workers: Workers) -> Families:
    job = job_of(texts, settings, workers)
    engine = engine_for(job)
    model = capped(engine.learn(job), job)
    placed = model.rule.place(model, job.corpus, workers).for_records(job.corpus)
    kept = kept_clusters(placed, engine.smallest_cluster, settings.clusters)
    return Families(placed.renumbered(kept), job.corpus.sequence_of, engine.is_random, model, kept)


def engine_for(job: Job) -> Engine:
    if job.settings.method == "cluseq-paper":
        from cluseq_cli.engines.paper.engine import Paper

        return Paper()
    return preset_named(job.settings.preset).engine.suited_to(job)


def capped(model: Model, job: Job) -> Model:
    return replace(model, forest=prune_forest(model.forest, model.estimator, job.settings.tree, job.workers))
