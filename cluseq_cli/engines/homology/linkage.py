"""Average linkage between clusters of seeds, judged on as few alignments as settle it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.pairs import PairTable
from cluseq_cli.core.ragged import span_indices
from cluseq_cli.engines.homology.comparer import Comparer

# Steps that spread any number of draws evenly over two lists, and never fall in time with each other.
_STEPS = ((5**0.5 - 1) / 2, 2**0.5 - 1)


@dataclass(frozen=True)
class Judging:
    """How many pairs are aligned between two clusters, and what their evidence must be like."""

    stages: tuple[int, ...]  # pairs aligned, while the answer is in doubt
    small_sample: int = 12  # this many are always on offer
    pairs_per_seed: int = 3  # beyond that; more would only repeat what each seed says
    # Under a low threshold a minority of the pairs holds the evidence, and the first few can miss it or
    # overstate it. So a pair is aligned for every few seeds of the smaller cluster, unless the mean is a
    # clear multiple.
    grey_zone: float = 3.0
    seeds_per_pair: int = 2
    full_sample: int = 32
    clear_multiple: float = 2.5
    doubt: float = 2.2  # standard errors
    chance_spread: float = 1.3  # of the evidence of unrelated pairs
    clip: float = 3.5  # times the threshold: a few strong pairs cannot carry a merge
    least_clip: float = 6.0
    enough_evidence: float = 60.0  # an alignment stops here, unless closeness is wanted
    # Some strong pairs, many unrelated ones and few between are the sign of a shared second domain.
    strong_evidence: float = 20.0
    strong_share: float = 0.1
    no_evidence: float = 2.0
    unrelated_share: float = 0.35
    middling_per_strong: float = 2.0


class Groups(NamedTuple):
    """Cluster c is `seeds[offsets[c] : offsets[c + 1]]`, with those that merged early side by side."""

    seeds: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray


class Verdicts(NamedTuple):
    merge: np.ndarray
    strength: np.ndarray  # which merges come first
    hope: np.ndarray  # the highest threshold that the pair might pass


class _Traits(NamedTuple):
    """What is averaged over the aligned pairs of two clusters."""

    evidence: np.ndarray  # clipped
    evidence_squared: np.ndarray
    strong: np.ndarray
    unrelated: np.ndarray
    closeness: np.ndarray
    closeness_squared: np.ndarray
    strength: np.ndarray


@dataclass
class Linkage:
    seeds: Sequences
    comparer: Comparer
    closeness: float
    rule: Judging
    known: PairTable = field(default_factory=PairTable)

    def judge(self, groups: Groups, first: np.ndarray, second: np.ndarray, threshold: np.ndarray) -> Verdicts:
        """Align pairs from each two clusters, in stages, until their mean is clearly on one side."""
        products = groups.sizes[first] * groups.sizes[second]
        useful = np.clip(
            self.rule.pairs_per_seed * np.sqrt(products), self.rule.small_sample, self.rule.stages[-1]
        )
        most = np.minimum(products, useful.astype(int))
        smaller = np.minimum(groups.sizes[first], groups.sizes[second])
        fewest = np.minimum(smaller / self.rule.seeds_per_pair, self.rule.full_sample) * (
            threshold < self.rule.grey_zone
        )
        sums, drawn = np.zeros((len(_Traits._fields), len(first))), np.zeros(len(first), np.int64)
        doubtful = np.ones(len(first), bool)
        for stage in self.rule.stages:
            if not doubtful.any() and drawn.any():
                break
            more = np.where(doubtful, np.minimum(most, stage) - drawn, 0)
            test = np.repeat(np.arange(len(first)), more)
            pairs = _draw(
                groups, first[test], second[test], span_indices(drawn, more), (most == products)[test]
            )
            sums += [
                np.bincount(test, column, len(first)) for column in self._observe(*pairs, threshold[test])
            ]
            drawn += more
            mean, root = _Traits(*sums / drawn), np.sqrt(drawn)
            spread = np.maximum(_spread(mean.evidence, mean.evidence_squared), self.rule.chance_spread)
            margin, passes = self.rule.doubt * spread / root, mean.evidence > threshold
            doubtful = np.abs(mean.evidence - threshold) < margin
            doubtful |= (drawn < fewest) & (mean.evidence < self.rule.clear_multiple * threshold)
            unsure = np.abs(mean.unrelated - self.rule.unrelated_share) < self.rule.doubt / 2 / root
            doubtful |= passes & (mean.strong > 0) & (mean.unrelated > 0) & unsure
            if self.closeness:
                spread = _spread(mean.closeness, mean.closeness_squared) + self.closeness / 2
                doubtful |= np.abs(mean.closeness - self.closeness) < self.rule.doubt * spread / root
        bridged = (mean.strong >= self.rule.strong_share) & (mean.unrelated >= self.rule.unrelated_share)
        bridged &= 1 - mean.strong - mean.unrelated <= self.rule.middling_per_strong * mean.strong
        merge = passes & ~bridged & (mean.closeness >= self.closeness)
        return Verdicts(merge, mean.strength, mean.evidence + margin)

    def _observe(self, first: np.ndarray, second: np.ndarray, threshold: np.ndarray) -> _Traits:
        evidence = self._evidence(first, second)
        clipped = np.clip(evidence, -1, np.maximum(self.rule.clip * threshold, self.rule.least_clip))
        if self.closeness:
            strength = closeness = evidence / np.sqrt(
                self._self_evidence[first] * self._self_evidence[second]
            )
        else:
            strength = evidence * length_ratio(self.seeds.lengths, first, second)
            closeness = np.zeros(len(first))
        strong, unrelated = evidence > self.rule.strong_evidence, evidence < self.rule.no_evidence
        return _Traits(clipped, clipped**2, strong, unrelated, closeness, closeness**2, strength)

    def _evidence(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        found = self.known.get(first, second, np.nan)
        new = np.isnan(found)
        enough = np.inf if self.closeness else self.rule.enough_evidence
        found[new] = self.comparer.evidence((self.seeds, first[new]), (self.seeds, second[new]), enough)
        self.known.put(first[new], second[new], found[new])
        return found

    @cached_property
    def _self_evidence(self) -> np.ndarray:
        return self.comparer.self_evidence(self.seeds)


def length_ratio(lengths: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(lengths[first], lengths[second]) / np.maximum(lengths[first], lengths[second])


def _spread(mean: np.ndarray, mean_square: np.ndarray) -> np.ndarray:
    return np.sqrt(np.abs(mean_square - mean**2))


def _draw(
    groups: Groups, first: np.ndarray, second: np.ndarray, draw: np.ndarray, exhaustive: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pick pair number `draw` from each two clusters: in turn if all are wanted, else spread evenly."""
    sizes = groups.sizes[first], groups.sizes[second]
    in_turn = draw % sizes[0], (draw + draw // np.lcm(*sizes)) % sizes[1]
    spread = [((0.1 + draw * step) % 1 * size).astype(int) for step, size in zip(_STEPS, sizes, strict=True)]
    places = np.where(exhaustive, in_turn, spread)
    return groups.seeds[groups.offsets[first] + places[0]], groups.seeds[groups.offsets[second] + places[1]]
