"""What every engine is, and what it is given."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.settings import Settings
from cluseq_cli.model.model import Model
from cluseq_cli.model.rule import Rule
from cluseq_cli.pst.forest import Forest, Members
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing.tokenizer import Tokenizer


@dataclass(frozen=True)
class Job:
    corpus: Corpus
    tokenizer: Tokenizer  # which made the corpus
    settings: Settings
    workers: Workers

    def blank_model(self, rule: Rule, background: np.ndarray, parameters: TreeParameters) -> Model:
        """Make a model with no trees yet, whose estimator can count them."""
        none = np.empty(0, np.int64)
        return Model(
            preset=self.settings.preset,
            tokenizer=self.tokenizer,
            alphabet=self.corpus.alphabet,
            background=background,
            parameters=parameters,
            rule=rule,
            forest=Forest.of([]),
            names=(),
            sizes=none,
            thresholds=np.empty(0),
            representatives=self.corpus.sequences.take(none),
            owners=none,
        )


@dataclass(frozen=True)
class Engine(ABC):
    """An algorithm, with the parameters that a preset gives it. Its models carry its rule for placing."""

    smallest_cluster: ClassVar[int] = 2  # in records
    is_random: ClassVar[bool] = False  # the seed has a say

    def suited_to(self, job: Job) -> "Engine":
        """Return the engine that does this job."""
        return self

    @abstractmethod
    def learn(self, job: Job) -> Model:
        """Find the clusters, and return their trees."""

    @abstractmethod
    def train(self, job: Job, members: Members) -> Model:
        """Return the trees of known classes."""
