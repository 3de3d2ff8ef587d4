"""The tuned constants of the homology engine. Evidence is in nats: minus the log of a pair's E-value."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluseq_cli.engines.homology.index import Search
from cluseq_cli.engines.homology.masking import Masking
from cluseq_cli.engines.homology.words import Wording


@dataclass(frozen=True)
class Residues:
    """How two sequences of one kind are compared."""

    masking: Masking
    substitution: tuple[tuple[int, ...], ...]  # for each two symbols
    gaps: tuple[int, int]
    nats_per_point: float  # Karlin and Altschul's lambda for these scores
    chance_factor: float  # and their K
    wording: Wording


# Growth gathers near copies around seeds, so that only the seeds need aligning.
FIRST_SAMPLES = 256
SAMPLE_GROWTH = 4
JOINING_EVIDENCE = 14.0  # a tree's log similarity, less the log of the length
JOINING_COVER = 0.5  # of the longer of the two
SPARE_LENGTH = 80  # a seed that is longer than a member by more might hold a second domain


class Demand(NamedTuple):
    """The mean evidence that the pairs between two clusters must show for them to merge."""

    floor: float  # above what unrelated families average, which is up to about 0.6
    pair: float  # against luck, which averaging wears down
    caution: float  # the more families there are, the less likely any two small clusters are of one
    closeness: float  # apart from that: the evidence as a share of what a sequence has with itself
    most_seeds: int = 100  # more in a cluster wear luck down no further
    large_family: int = 140  # seeds; clusters this large are few in any input, and need half the caution

    def between(
        self, first_sizes: np.ndarray | int, second_sizes: np.ndarray | int, clusters: float = math.inf
    ) -> np.ndarray:
        """Return the threshold for two clusters of so many seeds, among so many `clusters`."""
        pairs = np.minimum(first_sizes, self.most_seeds) * np.minimum(second_sizes, self.most_seeds)
        luck = self.pair / np.sqrt(pairs)
        if (
            clusters < math.inf and clusters < FEW_CLUSTERS
        ):  # luck has few chances, and the total evidence need only pass their log
            chances = math.log(clusters**2 / 2) + TINY_INPUT_EVIDENCE
            by_mean = min(self.pair, chances) / np.sqrt(pairs)
            luck = np.minimum(by_mean, np.maximum(chances / pairs, SHARED_BIAS))
        size = np.sqrt(first_sizes * second_sizes) / self.large_family
        if np.all(first_sizes == 1):  # as in placing, where nothing is at stake
            return self.floor + luck + self.caution / (1 + size)
        # Two large clusters have each shown that they stand alone, and a false merge would cost most there.
        excess = np.log(np.maximum(np.minimum(first_sizes, second_sizes) / self.large_family, 1))
        at_stake = np.minimum(STAKE * excess, MOST_AT_STAKE)
        return self.floor + luck + self.caution / (1 + size) + at_stake


@dataclass(frozen=True)
class Strictness:
    demand: Demand  # its caution is for each factor of e in the number of families
    partners: int = 1  # tried for each cluster in a round
    askers: int = 6  # seeds of a cluster that search for partners
    thorough: bool = False  # in that search

    def demand_among(self, sizes: np.ndarray) -> Demand:
        """Count the families by the entropy of the clusters' sizes, to which a tail of strays adds little."""
        shares = sizes[sizes > 0] / sizes.sum()
        excess = max(-float(np.sum(shares * np.log(shares))) - math.log(FEW_FAMILIES), 0.0)
        return self.demand._replace(caution=self.demand.caution * excess * min(excess / CAUTION_RAMP, 1.0))

    def search(self, far: Search) -> Search:
        """A thorough one lets through many hits of chance, as those of remote relatives look no better."""
        wider = far._replace(flank_matches=far.flank_matches - 1, least_score=far.least_score - 8)
        return wider._replace(glance=1, shortlist=128, hits=12) if self.thorough else far


STRICTNESS = {
    "fine": Strictness(Demand(floor=1.0, pair=12.5, caution=1.0, closeness=0.035)),
    "normal": Strictness(Demand(floor=1.0, pair=12.5, caution=3.0, closeness=0.0)),
    "coarse": Strictness(
        Demand(floor=0.55, pair=6.7, caution=0.45, closeness=0.0), partners=3, askers=20, thorough=True
    ),
}
FEW_FAMILIES = 30  # call for no caution
CAUTION_RAMP = 4.0  # caution sets in gently, and is whole at e**4 times as many families
FEW_CLUSTERS = 40  # among more, the index picks the luckiest of many candidates
SHARED_BIAS = 1.2  # what an odd composition can add to every pair, so that a total does not wear it down
TINY_INPUT_EVIDENCE = 4.0  # above the log of the pairs of clusters: about one false merge in 100 tiny inputs
STAKE = 0.85  # nats for each factor of e by which the smaller of two clusters passes that
MOST_AT_STAKE = 1.5  # or a giant family would fall into its subfamilies

# Passes of merging: the least ratio of the clusters' lengths, and nats held back. Like lengths go first,
# so that two domains each gather before a protein joins them; weak merges go last, between whole clusters.
PASSES = ((0.75, 3.0), (0.0, 3.0), (0.0, 1.0), (0.0, 0.0))
FEW_SEEDS = 50  # up to this many, every pair is a candidate
SEEDS_PER_FURTHER_ASKER = 30
USUAL_CELLS = 500 * 500  # a longer pair of seeds needs a better hit to be worth aligning

# Pairs aligned, while the answer is in doubt. Placing stops after the first, and few seeds skip them.
FIRST_STAGES, LATER_STAGES = (3, 6, 12), (32, 96, 256)
MOST_REPRESENTATIVES = 400  # of a cluster, in a model
