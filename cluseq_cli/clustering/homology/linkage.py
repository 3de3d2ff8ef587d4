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
        sums, drawn = np.zeros((7, len(first))), np.zeros(len(first), np.int64)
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
            mean, squares, strong, unrelated, closeness, closeness_squares, strength = sums / drawn
            error = np.maximum(np.sqrt(np.abs(squares - mean**2)), tuned.CHANCE_SPREAD) / np.sqrt(drawn)
            doubtful = np.abs(mean - threshold) < tuned.DOUBT * error
            unsure = np.abs(unrelated - tuned.UNRELATED_SHARE) < tuned.DOUBT / 2 / np.sqrt(drawn)
            doubtful |= (mean > threshold) & (strong > 0) & (unrelated > 0) & unsure
            if self.closeness:
                spread = np.sqrt(np.abs(closeness_squares - closeness**2)) + self.closeness / 2
                doubtful |= np.abs(closeness - self.closeness) < tuned.DOUBT * spread / np.sqrt(drawn)
        bridged = (strong >= tuned.STRONG_SHARE) & (unrelated >= tuned.UNRELATED_SHARE)
        bridged &= 1 - strong - unrelated <= tuned.MIDDLING_PER_STRONG * strong
        merge = (mean > threshold) & ~bridged & (closeness >= self.closeness)
        return Verdicts(merge, strength, mean + tuned.DOUBT * error)

    def _observe(self, first: np.ndarray, second: np.ndarray, threshold: np.ndarray) -> list[np.ndarray]:
        """Return what `judge` averages, for each pair of seeds."""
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
        return [clipped, clipped**2, strong, unrelated, closeness, closeness**2, strength]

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


def _draw(
    groups: Groups, first: np.ndarray, second: np.ndarray, draw: np.ndarray, exhaustive: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pick pair number `draw` from each two clusters: in turn if all are wanted, else spread evenly."""
    sizes = groups.sizes[first], groups.sizes[second]
    in_turn = draw % sizes[0], (draw + draw // np.lcm(*sizes)) % sizes[1]
    spread = [((0.1 + draw * step) % 1 * size).astype(int) for step, size in zip(_STEPS, sizes, strict=True)]
    places = np.where(exhaustive, in_turn, spread)
    return groups.seeds[groups.offsets[first] + places[0]], groups.seeds[groups.offsets[second] + places[1]]
