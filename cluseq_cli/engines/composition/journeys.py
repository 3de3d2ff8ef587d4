"""The engine for sessions. Where whole paths say more than the odds of the next event do, they decide.

Trees cannot tell a case that stops early from one that goes on, and a long spell is to them many copies of
one dull step. So clusters that consist of a few common paths, or of spells, are parted into *journeys*, each
around one or more leading paths.
"""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import cast

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED, without_gaps
from cluseq_cli.core.corpus import Corpus, distinct
from cluseq_cli.core.ragged import offsets_of, rank_in_run
from cluseq_cli.engines.composition.engine import Composition
from cluseq_cli.engines.composition.medoids import typical_sessions
from cluseq_cli.engines.composition.paths import distances
from cluseq_cli.engines.composition.rule import Path, Rule
from cluseq_cli.engines.engine import Job
from cluseq_cli.model.model import Model
from cluseq_cli.pst.forest import Members

_COMMON_SHARES = {"fine": 0.005, "normal": 0.02, "coarse": 0.1}  # of all records follow a common path
_FEWEST_CASES = 5
_COVERED_SHARE = 1 / 3  # of a cluster follow common paths, if those are what it consists of
_SPELL_SHARE = 0.6  # of the events repeat the one before, in a cluster of spells
_REACH_OF_SPELLS = 0.99
_REST_SHARE = 0.05  # of all records; so many that are near no leading path remain a cluster
_SHOWN_PATHS = 3


@dataclass(frozen=True)
class Journeys(Composition):
    def learn(self, job: Job) -> Model:
        is_free = not job.settings.clusters
        weights = job.corpus.weights
        telling = weights[_common_paths(job)].sum() + weights[_are_spells(job.corpus)].sum()
        if is_free or telling >= _COVERED_SHARE * weights.sum():
            model = super().learn(replace(job, settings=replace(job.settings, clusters=None)))
            if (parted := self._parted(job, model)) or is_free:
                return _with_paths(parted or model, job)
        return _with_paths(super().learn(job), job)

    def beside(self, earlier: Model, job: Job, proposed: np.ndarray) -> Model:
        return _with_paths(super().beside(earlier, job, proposed), job)

    def train(self, job: Job, members: Members) -> Model:
        model = super().train(job, members)
        placed = _placed(model, job, members.sequence)
        return _with_paths(model, job, members.sequence[placed == members.tree])

    def _parted(self, job: Job, model: Model) -> Model | None:
        """Return None if the trees' clusters stay as they are."""
        corpus, common, is_spell = job.corpus, _common_paths(job), _are_spells(job.corpus)
        if len(common) < 2 and not is_spell.any():
            return None
        groups = _placed(model, job, np.arange(len(corpus))) - UNCLUSTERED
        sizes = np.bincount(groups, corpus.weights)
        of_spells = 2 * np.bincount(groups, corpus.weights * is_spell) > sizes
        covered, paths = (
            np.bincount(groups[common], each, len(sizes)) for each in (corpus.weights[common], None)
        )
        of_paths = (covered >= _COVERED_SHARE * sizes) & ~of_spells
        if 2 * sizes[of_paths].sum() > sizes.sum():  # a process log, in which the trees' clusters mean little
            of_paths |= (sizes < _least_cases(job)) & (np.arange(len(sizes)) > 0) & ~of_spells
        else:
            of_paths &= paths > 1
        staying = int(np.count_nonzero((~of_spells & ~of_paths & (sizes > 0))[1:]))
        wanted = job.settings.clusters and job.settings.clusters - staying
        if wanted is not None and (wanted < 2 or (of_spells.any() and of_paths.any())):
            return None
        medoids = typical_sessions(
            corpus, np.flatnonzero(of_spells[groups]), wanted, job.settings.granularity, _least_cases(job)
        )
        candidates = _common_paths(job, any_share=bool(wanted))
        leaders, journeys = _routes(corpus, candidates[of_paths[groups[candidates]]], wanted)
        if len(leaders) + len(medoids) < 2:
            return None
        is_parted = of_paths | (of_spells & bool(len(medoids)))
        # The common paths of the other clusters lead those, or a journey nearby would draw them away.
        kept = common[~is_parted[groups[common]] & (groups[common] > 0)]
        journeys = len(sizes) + np.append(journeys, len(leaders) + np.arange(len(medoids)))
        leaders, owners = np.concatenate([kept, leaders, medoids]), np.append(groups[kept], journeys)
        if len(medoids) and not staying and not of_paths.any():
            # No two lives are the same, so each goes to its nearest medoid from almost any distance.
            kind = replace(self.kind, rule=replace(self.kind.rule, reach=_REACH_OF_SPELLS))
            return replace(self, kind=kind)._led_by(job, leaders, owners, groups, is_parted)
        return self._led_by(job, leaders, owners, groups, is_parted)

    def _led_by(
        self, job: Job, leaders: np.ndarray, owners: np.ndarray, groups: np.ndarray, is_parted: np.ndarray
    ) -> Model:
        corpus, paths = job.corpus, job.corpus.sequences.take(leaders)
        apart = distances(corpus.sequences, paths)
        is_near = apart.min(axis=1) <= self.kind.rule.reach
        rests = np.bincount(groups, corpus.weights * ~is_near)
        stays = ~is_parted | (
            (rests >= max(_REST_SHARE * corpus.weights.sum(), _least_cases(job)))
            & (not job.settings.clusters)
        )
        labels = np.where(is_near | ~stays[groups], owners[apart.argmin(axis=1)], groups)
        labels = without_gaps(labels + UNCLUSTERED)
        model = super().train(job, Members.from_labels(labels))
        return model.with_representatives(paths, labels[leaders])


def _least_cases(job: Job) -> float:
    return max(_COMMON_SHARES[job.settings.granularity] * job.corpus.weights.sum(), _FEWEST_CASES)


def _common_paths(job: Job, *, any_share: bool = False) -> np.ndarray:
    """List them, the commonest first."""
    weights = job.corpus.weights
    common = np.flatnonzero(weights >= (_FEWEST_CASES if any_share else _least_cases(job)))
    common = common[job.corpus.sequences.lengths[common] > 0]
    return common[np.argsort(-weights[common], kind="stable")]


def _routes(corpus: Corpus, paths: np.ndarray, most: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Return paths and their journeys. Those that differ only in how often a step repeats share one."""
    _, journeys = distinct(
        tuple(step for step, _ in groupby(corpus.sequences.at(path).tolist())) for path in paths
    )
    kept = journeys < (most or len(paths))
    return paths[kept], journeys[kept]


def _are_spells(corpus: Corpus) -> np.ndarray:
    (symbols, offsets), lengths = corpus.sequences, corpus.sequences.lengths
    repeats = np.append(0, offsets_of(symbols[1:] == symbols[:-1]))  # up to each position
    within = repeats[offsets[1:]] - repeats[np.minimum(offsets[:-1] + 1, offsets[1:])]
    return (within >= _SPELL_SHARE * lengths) & (lengths > 0)


def _placed(model: Model, job: Job, chosen: np.ndarray) -> np.ndarray:
    sequences = job.corpus.sequences.take(chosen)
    return cast(Rule, model.rule).whole_scores(model, sequences, job.workers, every_pair=False).labels()


def _with_paths(model: Model, job: Job, allowed: np.ndarray | None = None) -> Model:
    """Keep the paths that may be typical of a cluster: the leading ones, and the commonest of each."""
    corpus, leading = job.corpus, set(model.representatives.strings())
    is_leading = np.array([path in leading for path in corpus.sequences.strings()] if leading else False)
    chosen = np.flatnonzero((corpus.weights > 1) | is_leading)
    chosen = chosen if allowed is None else np.intersect1d(chosen, allowed)
    labels = _placed(model, job, chosen)
    order = np.lexsort((-corpus.weights[chosen], labels))
    is_shown = (rank_in_run(labels[order]) < _SHOWN_PATHS) & (labels[order] != UNCLUSTERED)
    chosen = chosen[order][is_shown | np.broadcast_to(is_leading, len(corpus))[chosen[order]]]
    paths = tuple(Path(tuple(corpus.sequences.at(at).tolist()), int(corpus.weights[at])) for at in chosen)
    return replace(model, rule=replace(cast(Rule, model.rule), paths=paths))
