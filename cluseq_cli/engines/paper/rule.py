"""A record is in every tree to which its similarity reaches t."""

from dataclasses import dataclass, replace

import numpy as np

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.model import rule
from cluseq_cli.model.contexts import telling_contexts
from cluseq_cli.model.model import Model
from cluseq_cli.runtime.workers import Workers


@dataclass(frozen=True)
class Rule(rule.Rule):
    engine = "paper"
    can_grow = False
    admission = "A member needs the threshold."

    per_symbol: bool = False

    def divisors(self, sequences: Sequences) -> np.ndarray:
        """Return what turns each sequence's log similarities into scores, on the scale of ln t."""
        return np.maximum(sequences.lengths, 1) if self.per_symbol else np.ones(sequences.size, np.int64)

    def suits(self, model: Model) -> bool:
        return True

    def place(self, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
        pairs = self.score_all(model, corpus, workers)
        return pairs.rows(pairs.score >= model.thresholds[pairs.cluster])

    def score_all(self, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
        pairs = super().score_all(model, corpus, workers)
        return replace(pairs, score=pairs.score / self.divisors(corpus.sequences)[pairs.record])

    def describe(self, model: Model) -> list[list[str]]:
        return telling_contexts(model)
