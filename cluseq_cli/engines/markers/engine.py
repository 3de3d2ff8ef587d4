"""Samples are linked into clusters, and the other sequences join the cluster of their nearest sample."""

from dataclasses import dataclass

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, without_gaps
from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.settings import Settings
from cluseq_cli.engines.engine import FlatEngine, Job
from cluseq_cli.engines.loop import State, Steps, run_loop
from cluseq_cli.engines.markers.rule import Rule
from cluseq_cli.engines.markers.sketches import Sizing, Sketching, distances_within, nearest, sketch
from cluseq_cli.model.model import Model
from cluseq_cli.pst.counting import background_of, count_forest
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing import dna

# The mean distance at which clusters part. In 16S these are about species, genera and families.
_DISTANCES = {"fine": 0.015, "normal": 0.045, "coarse": 0.075}
_NEIGHBOUR_MARGIN = 1.5  # where even nearest neighbours are far apart, clusters part this much farther out
_RELATED = 0.25  # chance accounts for any greater distance
_RELATED_SHARE = 0.9  # of the pairs, in versions of one gene
_PROBE_SIZE = 60
_SAMPLE_SIZE = 2000


@dataclass
class _Linking(State):
    """A cluster's label is one of its samples. The threshold is a distance, and NaN until it is known."""

    sequences: Sequences
    settings: Settings
    sketching: Sketching
    workers: Workers
    sampled: np.ndarray  # for each sequence
    newest: np.ndarray  # the last samples


def holds_one_gene(corpus: Corpus, workers: Workers) -> bool:
    sample = corpus.sequences.take(np.arange(min(len(corpus), _PROBE_SIZE)))
    sketching = Sizing().sketching(sample, strands=2)
    related = distances_within(sketching, sketch(sketching, sample, workers), workers) < _RELATED
    return len(related) > 0 and related.mean() >= _RELATED_SHARE


@dataclass(frozen=True)
class Markers(FlatEngine):
    tree: TreeParameters

    def learn(self, job: Job) -> Model:
        corpus, settings = job.corpus, job.settings
        sketching = Sizing().sketching(corpus.sequences, job.tokenizer.strands)
        labels, sampled = np.full(len(corpus), UNCLUSTERED), np.zeros(len(corpus), bool)
        state = _Linking(
            labels, np.nan, corpus.sequences, settings, sketching, job.workers, sampled, labels[:0]
        )
        run_loop(state, Steps(1 if settings.clusters else len(corpus), seed=_seed, reassign=_reassign))
        clustered = np.flatnonzero(labels != UNCLUSTERED)
        kept = np.bincount(labels[clustered], corpus.weights[clustered], len(corpus)) >= self.smallest_cluster
        tree = without_gaps(np.where(sampled & kept[labels], labels, UNCLUSTERED))
        return self._model(job, Members.from_labels(tree), state.threshold)

    def train(self, job: Job, members: Members) -> Model:
        return self._model(job, members, _RELATED)

    def _model(self, job: Job, members: Members, distance: float) -> Model:
        corpus, strands = job.corpus, job.tokenizer.strands
        representatives = corpus.sequences.take(members.sequence)
        counted = dna.on_strands(representatives, strands)
        background = background_of(counted, len(corpus.alphabet))
        on_strands = members._replace(sequence=np.arange(len(members.tree))).on_strands(strands)
        parameters = self.tree.changed(job.settings.tree, corpus.alphabet)
        blank = job.blank_model(Rule(distance, Sizing()), background, parameters)
        model = blank.with_trees(count_forest(blank.estimator, counted, on_strands, job.workers))
        return model.with_representatives(representatives, members.tree)


def _seed(state: _Linking) -> None:
    samples = state.newest = np.flatnonzero(state.labels == UNCLUSTERED)[:_SAMPLE_SIZE]
    state.sampled[samples], state.labels[samples] = True, samples
    if len(samples) < 2:
        return
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    sketches = sketch(state.sketching, state.sequences.take(samples), state.workers)
    distances = squareform(distances_within(state.sketching, sketches, state.workers))
    to_neighbour = (distances + np.eye(len(samples))).min(axis=1)
    related = to_neighbour < _RELATED
    samples, distances = samples[related], squareform(distances[np.ix_(related, related)], checks=False)
    if np.isnan(state.threshold):
        usual = max(_DISTANCES[state.settings.granularity], _NEIGHBOUR_MARGIN * np.median(to_neighbour))
        state.threshold = _RELATED if state.settings.clusters else min(float(usual), _RELATED)
    if not len(samples):
        return
    if state.settings.clusters:
        # Ward's rule spends the clusters on large groups, where a cut by distance would spend them on strays.
        groups = hierarchy.fcluster(hierarchy.ward(np.sqrt(distances)), state.settings.clusters, "maxclust")
    else:
        groups = hierarchy.fcluster(hierarchy.average(distances), state.threshold, "distance")
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    state.labels[samples] = samples[first][group]


def _reassign(state: _Linking) -> None:
    waiting = np.flatnonzero(state.labels == UNCLUSTERED)
    if len(waiting):
        sketches = sketch(state.sketching, state.sequences.take(state.newest), state.workers)
        neighbour, distance = nearest(state.sketching, state.sequences.take(waiting), sketches, state.workers)
        near = distance <= state.threshold
        state.labels[waiting[near]] = state.labels[state.newest[neighbour[near]]]
