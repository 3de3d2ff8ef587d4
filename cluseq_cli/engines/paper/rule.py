"""A record is in every tree to which its similarity reaches t."""

from dataclasses import dataclass

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.corpus import Corpus
from cluseq_cli.model import rule
from cluseq_cli.model.contexts import telling_contexts
from cluseq_cli.model.model import Model
from cluseq_cli.runtime.workers import Workers


@dataclass(frozen=True)
class Rule(rule.Rule):
    engine = "paper"
    admission = "A member needs the threshold."

    def suits(self, model: Model) -> bool:
        return True

    def place(self, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
        pairs = self.score_all(model, corpus, workers)
        return pairs.rows(pairs.score >= model.thresholds[pairs.cluster])

    def describe(self, model: Model) -> list[list[str]]:
        return telling_contexts(model)
