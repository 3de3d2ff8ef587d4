"""A model: trees, and all that it takes to place new records in them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cluseq_cli.core.clustering import Clustering, numbered
from cluseq_cli.core.corpus import Sequences, symbol_type
from cluseq_cli.core.ragged import group, span_indices
from cluseq_cli.model.rule import Rule
from cluseq_cli.pst.forest import Forest, Members
from cluseq_cli.pst.nodes import translated
from cluseq_cli.pst.parameters import Estimator, TreeParameters
from cluseq_cli.pst.scoring import score_pairs
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing.tokenizer import Tokenizer


@dataclass(frozen=True)
class Model:
    preset: str  # its name
    tokenizer: Tokenizer
    alphabet: tuple[str, ...]
    background: np.ndarray  # for each symbol
    parameters: TreeParameters
    rule: Rule
    forest: Forest
    names: tuple[str, ...]  # for each tree, as are the next two
    sizes: np.ndarray  # the records that it was made from
    thresholds: np.ndarray  # the score that a member needs
    representatives: Sequences  # members or templates that the rule compares records with; may be none
    owners: np.ndarray  # the tree of each representative
    unclustered: int = 0  # the records beside those of `sizes`
    # The sequences of those records, in case relatives come later. Placing does not read them.
    loners: Sequences = field(default_factory=lambda: Sequences(np.empty(0, np.uint8), np.zeros(1, np.int64)))
    granularity: str | None = None  # at which the clusters were found, if that is known
    # What an engine works out from the above once, such as its candidate index. Never saved.
    derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def with_trees(self, forest: Forest, thresholds: np.ndarray | float = 0.0) -> "Model":
        """Number the trees. The pipeline gives them their final names, and their sizes."""
        return replace(
            self,
            forest=forest,
            names=numbered(forest.size),
            sizes=np.zeros(forest.size, np.int64),
            thresholds=np.full(forest.size, thresholds, np.float64),
        )

    def with_representatives(self, representatives: Sequences, owners: np.ndarray) -> "Model":
        return replace(self, representatives=representatives, owners=owners)

    def score_every_pair(self, sequences: Sequences, workers: Workers) -> Clustering:
        sequence, tree = np.indices((sequences.size, self.forest.size)).reshape(2, -1)
        return self.score_pairs(sequences, sequence, tree, workers).best_first()

    def score_pairs(
        self, sequences: Sequences, sequence: np.ndarray, tree: np.ndarray, workers: Workers
    ) -> Clustering:
        """Give each pair a row, in the order given."""
        scored = score_pairs(
            self.forest, self.estimator, sequences, Members(sequence, tree, self.forest.size), workers
        )
        return Clustering(sequences.size, self.names, sequence, tree, *scored)

    @cached_property
    def estimator(self) -> Estimator:
        return self.parameters.estimator(self.alphabet, self.background)

    def with_more(self, other: "Model") -> "Model":
        """Add the trees of a model with the same alphabet and shape of tree, and number them all."""
        trees = [model.forest.at(tree) for model in (self, other) for tree in range(model.forest.size)]
        joined = self.with_trees(Forest.of(trees), np.append(self.thresholds, other.thresholds))
        return replace(joined, sizes=np.append(self.sizes, other.sizes)).with_representatives(
            self.representatives.followed_by(other.representatives),
            np.append(self.owners, self.forest.size + other.owners),
        )

    def widened(self, symbols: tuple[str, ...], shares: np.ndarray) -> "Model":
        """Append symbols to the alphabet, with their background. The known ones keep their scores."""
        if not symbols:
            return self
        alphabet = self.alphabet + symbols
        representatives, loners = (
            some._replace(symbols=some.symbols.astype(symbol_type(alphabet)))
            for some in (self.representatives, self.loners)
        )
        wider = replace(self, alphabet=alphabet, background=np.append(self.background, shares))
        same = np.arange(len(self.alphabet))
        grams = translated(self.forest.grams, self.estimator, wider.estimator, same)
        return replace(
            wider, forest=self.forest._replace(grams=grams), representatives=representatives, loners=loners
        )

    def take(self, trees: np.ndarray, names: tuple[str, ...]) -> "Model":
        """Keep the listed trees, in that order and under new names."""
        order, offsets = group(self.owners, self.forest.size)
        counts = np.diff(offsets)[trees]
        return replace(
            self,
            rule=self.rule.take(trees),
            forest=self.forest.take(trees),
            names=names,
            sizes=self.sizes[trees],
            thresholds=self.thresholds[trees],
            representatives=self.representatives.take(order[span_indices(offsets[trees], counts)]),
            owners=np.repeat(np.arange(len(trees)), counts),
        )
