"""A model: trees, and all that it takes to place new records in them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cluseq_cli.core.clustering import numbered
from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.ragged import group, span_indices
from cluseq_cli.core.settings import Settings, TokenOptions
from cluseq_cli.pst.forest import Forest
from cluseq_cli.pst.parameters import Estimator, TreeParameters


@dataclass(frozen=True)
class Model:
    preset: str
    tokens: TokenOptions
    alphabet: tuple[str, ...]
    background: np.ndarray  # for each symbol
    parameters: TreeParameters
    engine: str  # whose rule places records
    rule: dict[str, float]  # that rule's constants
    forest: Forest
    names: tuple[str, ...]  # for each tree, as are the next two
    sizes: np.ndarray  # the records that it was made from
    thresholds: np.ndarray  # the score that a member needs
    representatives: Sequences  # members or templates that the rule compares records with; may be none
    owners: np.ndarray  # the tree of each representative
    # What an engine works out from the above once, such as its candidate index. Never saved.
    derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def blank(
        cls,
        engine: str,
        corpus: Corpus,
        settings: Settings,
        background: np.ndarray,
        parameters: TreeParameters,
    ) -> "Model":
        """Make a model with no trees yet, whose estimator can count them."""
        none = np.empty(0, np.int64)
        return cls(
            preset=settings.preset,
            tokens=settings.tokens,
            alphabet=corpus.alphabet,
            background=background,
            parameters=parameters,
            engine=engine,
            rule={},
            forest=Forest.of([]),
            names=(),
            sizes=none,
            thresholds=np.empty(0),
            representatives=corpus.sequences.take(none),
            owners=none,
        )

    def with_trees(self, forest: Forest, thresholds: np.ndarray | float = 0.0, **rule: float) -> "Model":
        """Number the trees. The pipeline gives them their final names, and their sizes."""
        return replace(
            self,
            forest=forest,
            names=numbered(forest.size),
            sizes=np.zeros(forest.size, np.int64),
            thresholds=np.full(forest.size, thresholds, np.float64),
            rule=rule,
        )

    def with_representatives(self, representatives: Sequences, owners: np.ndarray) -> "Model":
        return replace(self, representatives=representatives, owners=owners)

    @cached_property
    def estimator(self) -> Estimator:
        return self.parameters.estimator(self.alphabet, self.background)

    def take(self, trees: np.ndarray, names: tuple[str, ...]) -> "Model":
        """Keep the listed trees, in that order and under new names."""
        order, offsets = group(self.owners, self.forest.size)
        counts = np.diff(offsets)[trees]
        return replace(
            self,
            forest=self.forest.take(trees),
            names=names,
            sizes=self.sizes[trees],
            thresholds=self.thresholds[trees],
            representatives=self.representatives.take(order[span_indices(offsets[trees], counts)]),
            owners=np.repeat(np.arange(len(trees)), counts),
        )
