"""What every engine is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.settings import Settings
from cluseq_cli.model.model import Model
from cluseq_cli.model.rule import Rule
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.pst.pruning import prune_forest
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing.tokenizer import Tokenizer

if TYPE_CHECKING:
    from cluseq_cli.engines.levels import Levels


@dataclass(frozen=True)
class Job:
    corpus: Corpus
    tokenizer: Tokenizer  # which made the corpus
    settings: Settings
    workers: Workers
    sources: Sequence[str] = ()  # for each record, where they come from files
    reads: np.ndarray | None = None  # that each record stands for, as a `;size=N` in its header says
    earlier: Model | None = None  # the model that the new trees will join; it has the corpus's alphabet
    will_place: bool = True  # or else the model only describes the clusters

    @cached_property
    def abundances(self) -> np.ndarray:
        """For each sequence: its copies, each counted by its reads."""
        if self.reads is None:
            return self.corpus.weights
        return np.bincount(self.corpus.sequence_of, self.reads, len(self.corpus)).astype(np.int64)

    def capped(self, model: Model) -> Model:
        """Prune the trees to the user's --max-memory."""
        return replace(
            model, forest=prune_forest(model.forest, model.estimator, self.settings.tree, self.workers)
        )

    def blank_model(self, rule: Rule, background: np.ndarray, parameters: TreeParameters) -> Model:
        """Make a model with no trees yet, whose estimator can count them.

        Trees that will join an earlier model take its background and parameters.
        """
        if self.earlier:
            background, parameters = self.earlier.background, self.earlier.tree_parameters
        return replace(self.model_without_trees(rule), background=background, parameters=parameters)

    def model_without_trees(self, rule: Rule) -> Model:
        none = self.corpus.sequences.take(np.empty(0, np.int64))
        return Model(self.settings.preset, self.tokenizer, self.corpus.alphabet, rule, representatives=none)


@dataclass(frozen=True)
class Found:
    """What an engine finds in a corpus. All of it is over the distinct sequences."""

    model: Model
    members: Clustering
    levels: Mapping[str, np.ndarray] = field(default_factory=dict)  # for each granularity, if asked for
    preference: np.ndarray | None = None  # the member with the most stands for a cluster; then scores decide
    hierarchy: "Levels | None" = None


@dataclass(frozen=True)
class Engine(ABC):
    """An algorithm, with the parameters that a preset gives it. Its models carry its rule for placing."""

    smallest_cluster: ClassVar[int] = 2  # in records
    is_random: ClassVar[bool] = False  # the seed has a say
    has_hierarchy: ClassVar[bool] = False

    def suited_to(self, job: Job) -> "Engine":
        """Return the engine that does this job."""
        return self

    @abstractmethod
    def find(self, job: Job) -> Found:
        """Find the clusters and their members."""

    def admit(self, job: Job, model: Model) -> Clustering:
        """Choose the sequences that join the clusters of a model that is to grow."""
        return model.rule.place(model, job.corpus, job.workers)

    def admit_together(self, job: Job, model: Model) -> np.ndarray | None:
        """Label each sequence with the old cluster that a fresh run would put it in, if that is known."""
        return None

    @abstractmethod
    def train(self, job: Job, members: Members) -> Model:
        """Return the trees of known classes."""


@dataclass(frozen=True)
class FlatEngine(Engine):
    """Has no hierarchy. It learns a model, whose rule then places every record."""

    @abstractmethod
    def learn(self, job: Job) -> Model:
        """Find the clusters, and return their trees."""

    def find(self, job: Job) -> Found:
        model = job.capped(self.learn(job))
        return Found(model, model.rule.place(model, job.corpus, job.workers))
