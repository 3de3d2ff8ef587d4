"""The engine for text, events, words and DNA fragments."""

from dataclasses import dataclass

from cluseq_cli.engines.composition import learning, training
from cluseq_cli.engines.composition.kinds import Kind
from cluseq_cli.engines.engine import FlatEngine, Job
from cluseq_cli.model.model import Model
from cluseq_cli.pst.forest import Members


@dataclass(frozen=True)
class Composition(FlatEngine):
    is_random = True

    kind: Kind

    def learn(self, job: Job) -> Model:
        return learning.learn(job, self.kind)

    def train(self, job: Job, members: Members) -> Model:
        return training.train(job, self.kind, members)
