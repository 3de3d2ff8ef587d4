"""Which engine serves which preset.

An engine is a set of steps for the loop, with the rule that places records in the trees that they leave.
"""

import logging
from importlib import import_module
from typing import Protocol, cast

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.corpus import Corpus
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import Settings
from cluseq_cli.core.wording import quoted
from cluseq_cli.core.workers import Workers
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.model import Model
from cluseq_cli.pst.model_checks import require

ENGINES = ("homology", "markers", "composition", "templates", "paper")
_ENGINE_OF_PRESET = {
    "protein": "homology",
    "text": "composition",
    "events": "composition",
    "log": "templates",
}
log = logging.getLogger(__name__)


class Engine(Protocol):
    """What `clustering.NAME.engine` offers. Clusterings here are over a corpus's distinct sequences."""

    SMALLEST_CLUSTER: int  # in records

    def learn(self, corpus: Corpus, settings: Settings, workers: Workers) -> Model:
        """Run the loop, and return the trees of the clusters that it found."""

    def train(self, corpus: Corpus, members: Members, settings: Settings, workers: Workers) -> Model:
        """Return the trees of known classes."""

    def accepts(self, model: Model) -> bool:
        """Say whether the rule can follow a model from a file. Its arrays are known to fit together."""

    def place(self, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
        """Put each sequence in every tree that it fits. Its result does not depend on the others."""

    def score_all(self, model: Model, corpus: Corpus, workers: Workers) -> Clustering:
        """Score each sequence against every tree, fitting or not."""

    def describe(self, model: Model) -> list[list[str]]:
        """Say what marks each tree, in terms that its user can read."""


def engine_named(name: str) -> Engine:
    return cast(Engine, import_module(f"{__package__}.{name}.engine"))


def engine_of(model: Model) -> Engine:
    """Return the engine that places records in `model`, once it has accepted the model."""
    if model.engine not in ENGINES:
        raise CluseqError(f"the model names an unknown engine, {quoted(model.engine)}; upgrade cluseq")
    engine = engine_named(model.engine)
    require(engine.accepts(model), f"its rule does not suit the {model.engine} engine")
    return engine


def choose_engine(corpus: Corpus, settings: Settings, workers: Workers) -> Engine:
    if settings.method == "cluseq-paper":
        return engine_named("paper")
    if settings.tokens.tokens == "words":
        return engine_named("composition")
    if settings.preset == "dna":
        return engine_named(_engine_for_dna(corpus, workers))
    return engine_named(_ENGINE_OF_PRESET[settings.preset])


def _engine_for_dna(corpus: Corpus, workers: Workers) -> str:
    from cluseq_cli.clustering.homology.probe import holds_gene_families
    from cluseq_cli.clustering.markers.engine import holds_one_gene

    if holds_one_gene(corpus, workers):
        log.info("the sequences are versions of one gene or genome: comparing them by distance")
        return "markers"
    if holds_gene_families(corpus, workers):
        log.info("most sequences have relatives: comparing them by alignment")
        return "homology"
    log.info("few sequences have relatives: comparing them by composition")
    return "composition"
