"""The engine for text, events, words and DNA fragments."""

from dataclasses import replace

from cluseq_cli.clustering.composition.kinds import is_served
from cluseq_cli.clustering.composition.learning import learn
from cluseq_cli.clustering.composition.placing import whole_scores
from cluseq_cli.clustering.composition.training import train
from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.workers import Workers
from cluseq_cli.pst.contexts import telling_contexts as describe
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.model import Model
from cluseq_cli.pst.scoring import score_pairs

__all__ = ["SMALLEST_CLUSTER", "accepts", "describe", "learn", "place", "score_all", "train"]

SMALLEST_CLUSTER = 2


def place(model: Model, corpus: Corpus, workers: Workers) -> Clustering:
    rows = whole_scores(model, corpus.sequences, workers, every_pair=False)
    return _with_segments(rows, model, corpus, workers)


def score_all(model: Model, corpus: Corpus, workers: Workers) -> Clustering:
    rows = whole_scores(model, corpus.sequences, workers, every_pair=True)
    return _with_segments(rows, model, corpus, workers)


def _with_segments(rows: Clustering, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
    pairs = Members(rows.record, rows.cluster, model.forest.size)
    _, segments = score_pairs(model.forest, model.estimator, corpus.sequences, pairs, workers)
    return replace(rows, segment=segments)


def accepts(model: Model) -> bool:
    return model.rule.keys() == {"slack"} and model.rule["slack"] >= 0 and is_served(model)
