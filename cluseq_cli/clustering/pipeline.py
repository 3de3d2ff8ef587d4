"""Texts in, clusters out: what `cluster`, `build-pst` and `score` do between reading and writing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cluseq_cli.clustering.presets import choose_engine, engine_named, engine_of
from cluseq_cli.core.clustering import Clustering, kept_clusters
from cluseq_cli.core.settings import Settings
from cluseq_cli.core.workers import Workers
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.model import Model
from cluseq_cli.pst.pruning import prune_forest
from cluseq_cli.tokenizing.tokenize import tokenize


@dataclass(frozen=True)
class Families:
    """The result of `cluster_texts`."""

    clustering: Clustering  # over the records
    sequence_of: np.ndarray  # each record's rank by content, for breaking ties whatever the input order
    _learnt: Model
    _kept: np.ndarray

    @cached_property
    def model(self) -> Model:
        """The clusters' trees, under the same numbers."""
        return replace(self._learnt.take(self._kept, self.clustering.names), sizes=self.clustering.sizes())

    def marks(self) -> list[list[str]]:
        """The motifs, paths or template of each cluster."""
        return engine_named(self.model.engine).describe(self.model)


def cluster_texts(texts: Sequence[str], settings: Settings, workers: Workers) -> Families:
    corpus = tokenize(texts, settings.preset, settings.tokens, workers=workers)
    engine = choose_engine(corpus, settings, workers)
    model = _capped(engine.learn(corpus, settings, workers), settings, workers)
    placed = engine.place(model, corpus, workers).for_records(corpus)
    kept = kept_clusters(placed, engine.SMALLEST_CLUSTER, settings.clusters)
    return Families(placed.renumbered(kept), corpus.sequence_of, model, kept)


def train_texts(
    texts: Sequence[str], classes: np.ndarray, names: Sequence[str], settings: Settings, workers: Workers
) -> Model:
    """Build a tree for each name. `classes` gives each text's place in `names`, or -1 to leave it out."""
    used = np.flatnonzero(classes >= 0)
    corpus = tokenize(
        [texts[record] for record in used.tolist()], settings.preset, settings.tokens, workers=workers
    )
    pairs = np.unique(corpus.sequence_of * len(names) + classes[used])
    members = Members(pairs // len(names), pairs % len(names), len(names))
    model = choose_engine(corpus, settings, workers).train(corpus, members, settings, workers)
    model = _capped(model, settings, workers)
    return replace(model, names=tuple(names), sizes=np.bincount(classes[used], minlength=len(names)))


def _capped(model: Model, settings: Settings, workers: Workers) -> Model:
    return replace(model, forest=prune_forest(model.forest, model.estimator, settings.tree, workers))


def score_texts(
    texts: Sequence[str], model: Model, workers: Workers, *, every_pair: bool = False
) -> Clustering:
    corpus = tokenize(texts, model.preset, model.tokens, model.alphabet, workers)
    engine = engine_of(model)
    return (engine.score_all if every_pair else engine.place)(model, corpus, workers).for_records(corpus)
