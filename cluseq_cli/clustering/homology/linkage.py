"""Average linkage between clusters of seeds, judged on as few alignments as settle it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cluseq_cli.clustering.homology import parameters as tuned
from cluseq_cli.clustering.homology.comparer import Comparer
from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.pairs import PairTable
from cluseq_cli.core.ragged import span_indices

# Steps that spread any number of draws evenly over two lists, and never fall in time with each other.
_STEPS = ((5**0.5 - 1) / 2, 2**0.5 - 1)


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
    stages: tuple[int, ...]  # pairs aligned, while the answer is in doubt
    known: PairTable = field(default_factory=PairTable)

    def judge(self, groups: Groups, first: np.ndarray, second: np.ndarray, threshold: np.ndarray) -> Verdicts:
        """Align pairs from each two clusters, in stages, until their mean is clearly on one side."""
        products = groups.sizes[first] * groups.sizes[second]
        useful = np.clip(tuned.PAIRS_PER_SEED * np.sqrt(products), tuned.SMALL_SAMPLE, self.stages[-1])
        most = np.minimum(products, useful.astype(int))
        smaller = np.minimum(groups.sizes[first], groups.sizes[second])
        fewest = np.minimum(smaller / tuned.SEEDS_PER_PAIR, tuned.FULL_SAMPLE) * (threshold < tuned.GREY_ZONE)
        sums, drawn = np.zeros((len(_Traits._fields), len(first))), np.zeros(len(first), np.int64)
        doubtful = np.ones(len(first), bool)
        for stage in self.stages:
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
            spread = np.maximum(_spread(mean.evidence, mean.evidence_squared), tuned.CHANCE_SPREAD)
            margin, passes = tuned.DOUBT * spread / root, mean.evidence > threshold
            doubtful = np.abs(mean.evidence - threshold) < margin
            doubtful |= (drawn < fewest) & (mean.evidence < tuned.CLEAR_MULTIPLE * threshold)
            unsure = np.abs(mean.unrelated - tuned.UNRELATED_SHARE) < tuned.DOUBT / 2 / root
            doubtful |= passes & (mean.strong > 0) & (mean.unrelated > 0) & unsure
            if self.closeness:
                spread = _spread(mean.closeness, mean.closeness_squared) + self.closeness / 2
                doubtful |= np.abs(mean.closeness - self.closeness) < tuned.DOUBT * spread / root
        bridged = (mean.strong >= tuned.STRONG_SHARE) & (mean.unrelated >= tuned.UNRELATED_SHARE)
        bridged &= 1 - mean.strong - mean.unrelated <= tuned.MIDDLING_PER_STRONG * mean.strong
        merge = passes & ~bridged & (mean.closeness >= self.closeness)
        return Verdicts(merge, mean.strength, mean.evidence + margin)

    def _observe(self, first: np.ndarray, second: np.ndarray, threshold: np.ndarray) -> _Traits:
        evidence = self._evidence(first, second)
        clipped = np.clip(evidence, -1, np.maximum(tuned.CLIP * threshold, tuned.LEAST_CLIP))
        if self.closeness:
            strength = closeness = evidence / np.sqrt(
                self._self_evidence[first] * self._self_evidence[second]
            )
        else:
            strength = evidence * length_ratio(self.seeds.lengths, first, second)
            closeness = np.zeros(len(first))
        strong, unrelated = evidence > tuned.STRONG_EVIDENCE, evidence < tuned.NO_EVIDENCE
        return _Traits(clipped, clipped**2, strong, unrelated, closeness, closeness**2, strength)

    def _evidence(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        found = self.known.get(first, second, np.nan)
        new = np.isnan(found)
        enough = np.inf if self.closeness else tuned.ENOUGH_EVIDENCE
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
