"""Average linkage between two clusters, estimated by a sequential test on sampled pairs.

UPGMA would align every pair between them. Here a few are aligned, and more only while the confidence interval
of their mean -ln(E-value) holds the threshold.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.pairs import PairTable
from cluseq_cli.core.ragged import group, span_indices
from cluseq_cli.seqsearch.searcher import Searcher

# A two-dimensional low-discrepancy (Kronecker) sequence: any number of draws covers both clusters evenly.
_STEPS = ((5**0.5 - 1) / 2, 2**0.5 - 1)

_WORTH_KEEPING = 100_000  # cells; few pairs come again, and a smaller one is sooner aligned than stored
_SPANS_DRAWN = 200
# Letters; half the weak alignments between families with a common P-loop are shorter than 35.
_MOTIF_SPAN = 42


# Pairs aligned, while the answer is in doubt. Placing stops after the first stages, and few seeds skip them.
FIRST_STAGES, LATER_STAGES = (3, 6, 12), (32, 96, 256, 768)


@dataclass(frozen=True)
class SequentialTest:
    """How many pairs are aligned between two clusters, and how their values of -ln(E-value) are read."""

    stages: tuple[int, ...]  # the size of the sample at each
    small_sample: int = 12  # this many pairs may always be aligned
    pairs_per_seed: int = 8  # beyond that; more would not be independent
    # The first few pairs can all come from a minority. So each seed of the smaller cluster adds this many to
    # the least sample, up to a full one.
    pairs_at_least: float = 1.5
    full_sample: int = 32
    standard_errors: float = 2.2  # the half-width of the confidence interval
    chance_spread: float = 1.3  # the standard deviation among unrelated pairs
    # Values are winsorised at this many times the threshold. So many pairs must be related, and not
    # a strong few.
    clip: float = 2.0
    least_clip: float = 3.0
    ample: float = 60.0  # an alignment stops here, unless the threshold is near
    # Some strong pairs, many unrelated ones and few between are the sign of a shared second domain.
    strong_above: float = 8.0
    strong_share: float = 0.1
    unrelated_below: float = 2.0
    unrelated_share: float = 0.5
    middling_per_strong: float = 3.0


class Clusters(NamedTuple):
    """Cluster c is `seeds[offsets[c] : offsets[c + 1]]`, with those that merged early side by side."""

    seeds: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, count: int) -> "Clusters":
        order, offsets = group(labels, count)
        return cls(order, offsets, np.diff(offsets))

    def core_lengths(self, lengths: np.ndarray, quantile: float) -> np.ndarray:
        """Return a quantile of each cluster's lengths: what all share is no longer than the short ones."""
        cluster = np.repeat(np.arange(len(self.sizes)), self.sizes)
        in_order = np.append(np.sort(cluster << 32 | lengths[self.seeds]) & 0xFFFFFFFF, 0)
        return in_order[self.offsets[:-1] + (self.sizes * quantile).astype(np.int64)]


class Verdicts(NamedTuple):
    merge: np.ndarray
    priority: np.ndarray  # which merges come first
    mean: np.ndarray
    margin: np.ndarray  # the half-width of its confidence interval


class _Means(NamedTuple):
    """What is averaged over the aligned pairs of two clusters."""

    clipped: np.ndarray  # -ln(E-value)
    clipped_squared: np.ndarray
    strong: np.ndarray
    unrelated: np.ndarray
    priority: np.ndarray


@dataclass
class SampledLinkage:
    seeds: Sequences
    searcher: Searcher
    test: SequentialTest
    known: PairTable = field(default_factory=PairTable)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.seeds.lengths

    def judge(
        self, clusters: Clusters, first: np.ndarray, second: np.ndarray, threshold: np.ndarray
    ) -> Verdicts:
        """Align pairs from each two clusters, in stages, until their mean is clearly on one side."""
        products = clusters.sizes[first] * clusters.sizes[second]
        useful = np.clip(
            self.test.pairs_per_seed * np.sqrt(products), self.test.small_sample, self.test.stages[-1]
        )
        most = np.minimum(products, useful.astype(int))
        smaller = np.minimum(clusters.sizes[first], clusters.sizes[second])
        fewest = np.minimum(self.test.pairs_at_least * smaller, self.test.full_sample)
        sums, drawn = np.zeros((len(_Means._fields), len(first))), np.zeros(len(first), np.int64)
        doubtful = np.ones(len(first), bool)
        for stage in self.test.stages:
            if not doubtful.any() and drawn.any():
                break
            more = np.where(doubtful, np.minimum(most, stage) - drawn, 0)
            test = np.repeat(np.arange(len(first)), more)
            pairs = _draw(
                clusters, first[test], second[test], span_indices(drawn, more), (most == products)[test]
            )
            sums += [
                np.bincount(test, column, len(first)) for column in self._observe(*pairs, threshold[test])
            ]
            drawn += more
            mean, root = _Means(*sums / drawn), np.sqrt(drawn)
            spread = np.maximum(_spread(mean.clipped, mean.clipped_squared), self.test.chance_spread)
            margin, passes = self.test.standard_errors * spread / root, mean.clipped > threshold
            doubtful = np.abs(mean.clipped - threshold) < margin
            doubtful |= (drawn < fewest) & (passes | (mean.clipped > threshold / 3))
            unsure = np.abs(mean.unrelated - self.test.unrelated_share) < self.test.standard_errors / 2 / root
            doubtful |= passes & (mean.strong > self.test.strong_share / 2) & (mean.unrelated > 0) & unsure
        bridged = (mean.strong >= self.test.strong_share) & (mean.unrelated >= self.test.unrelated_share)
        bridged &= 1 - mean.strong - mean.unrelated <= self.test.middling_per_strong * mean.strong
        merge = passes & ~bridged
        return Verdicts(merge, mean.priority, mean.clipped, margin)

    def share_a_motif(self, clusters: Clusters, first: int, second: int) -> bool:
        """Say whether the better alignments between two clusters are mostly shorter than a domain."""
        draws = np.arange(_SPANS_DRAWN)
        ones, others = _draw(
            clusters, np.full_like(draws, first), np.full_like(draws, second), draws, draws < 0
        )
        related = (
            self.minus_log_e(ones, others, np.full(len(draws), self.test.ample)) > self.test.unrelated_below
        )
        ones, others = ones[related], others[related]
        swap = self.lengths[ones] > self.lengths[others]
        shorter, longer = np.where(swap, (others, ones), (ones, others))
        usual = np.minimum(_MOTIF_SPAN, self.lengths[shorter] / 2)
        return len(usual) > 0 and bool(
            np.median(self.searcher.spans(self.seeds, longer, shorter) / usual) < 1
        )

    def _observe(self, first: np.ndarray, second: np.ndarray, threshold: np.ndarray) -> _Means:
        clip = np.maximum(self.test.clip * threshold, self.test.least_clip)
        found = self.minus_log_e(first, second, np.maximum(clip, self.test.ample))
        clipped = np.clip(found, -1, clip)
        priority = found * length_ratio(self.lengths, first, second)
        strong, unrelated = found > self.test.strong_above, found < self.test.unrelated_below
        return _Means(clipped, clipped**2, strong, unrelated, priority)

    def minus_log_e(self, first: np.ndarray, second: np.ndarray, enough: np.ndarray) -> np.ndarray:
        found, is_dear = (
            np.full(len(first), np.nan),
            self.lengths[first] * self.lengths[second] > _WORTH_KEEPING,
        )
        found[is_dear] = self.known.get(first[is_dear], second[is_dear], np.nan)
        new = np.isnan(found)
        found[new] = self.searcher.minus_log_e(
            (self.seeds, first[new]), (self.seeds, second[new]), enough[new]
        )
        new &= is_dear
        self.known.put(first[new], second[new], found[new])
        return found


def length_ratio(lengths: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(lengths[first], lengths[second]) / np.maximum(lengths[first], lengths[second])


def _spread(mean: np.ndarray, mean_square: np.ndarray) -> np.ndarray:
    return np.sqrt(np.abs(mean_square - mean**2))


def _draw(
    clusters: Clusters, first: np.ndarray, second: np.ndarray, draw: np.ndarray, exhaustive: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pick pair number `draw` from each two clusters: in turn if all are wanted, else spread evenly."""
    sizes = clusters.sizes[first], clusters.sizes[second]
    in_turn = draw % sizes[0], (draw + draw // np.lcm(*sizes)) % sizes[1]
    spread = [((0.1 + draw * step) % 1 * size).astype(int) for step, size in zip(_STEPS, sizes, strict=True)]
    places = np.where(exhaustive, in_turn, spread)
    return clusters.seeds[clusters.offsets[first] + places[0]], clusters.seeds[
        clusters.offsets[second] + places[1]
    ]
