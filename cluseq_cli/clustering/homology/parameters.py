"""The tuned constants of the homology engine. Evidence is in nats: minus the log of a pair's E-value."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cluseq_cli.clustering.homology.index import Search
from cluseq_cli.clustering.homology.masking import Masking
from cluseq_cli.measures.aligner import blosum62
from cluseq_cli.pst.parameters import TreeParameters


@dataclass(frozen=True)
class Residues:
    """What follows from the kind of sequence."""

    tree: TreeParameters
    masking: Masking
    substitution: Callable[[tuple[str, ...]], np.ndarray]
    gaps: tuple[int, int]
    nats_per_point: float  # Karlin and Altschul's lambda for these scores
    chance_factor: float  # and their K
    variety: float  # the number of equally common classes that would match by chance as often
    near: Search  # for near copies
    far: Search  # for any relative
    placing: Search  # for the families of a model


def _base_scores(alphabet: tuple[str, ...]) -> np.ndarray:
    return np.where(np.eye(len(alphabet)), 2, -3)


# A wider search finds more remote relatives, and is slower. Bases match by chance more often.
_NEAR = Search(
    crowding=1, stride=3, glance=3, plain_score=0, flank_matches=8, shortlist=6, least_score=60, hits=2
)
_FAR = Search(
    crowding=64, stride=1, glance=4, plain_score=110, flank_matches=7, shortlist=24, least_score=42, hits=4
)
_FAR_BASES = _FAR._replace(crowding=4, flank_matches=11, least_score=34)

RESIDUES = {
    "protein": Residues(
        # Contexts in ten classes let a tree of one sequence recognise relatives. The root keeps to the
        # background, as composition alone is no sign of descent; the local null discounts biased runs.
        tree=TreeParameters(
            depth=4,
            smoothing=(1e9, 300, 30, 10, 5),
            background_share=0.2,
            classes=("LVIM", "C", "A", "G", "ST", "P", "FYW", "EDNQ", "KR", "H"),
            local_reach=10,
            local_pseudocount=30,
        ),
        masking=Masking(window=16, equal_pairs=24, repeats=3),
        substitution=blosum62,
        gaps=(12, 1),
        nats_per_point=0.267,
        chance_factor=0.041,
        variety=7.3,
        near=_NEAR,
        far=_FAR,
        placing=_FAR._replace(crowding=32, shortlist=16, least_score=38, hits=3),
    ),
    "dna": Residues(
        tree=TreeParameters(depth=6, smoothing=(1e9, 1e9, 1e9, 1e9, 1e9, 30, 1), background_share=0.2),
        masking=Masking(window=32, equal_pairs=230, repeats=11),  # runs of one or two bases
        substitution=_base_scores,
        gaps=(7, 2),
        nats_per_point=0.625,
        chance_factor=0.41,
        variety=4,
        near=_NEAR._replace(stride=4, glance=4, flank_matches=13, least_score=80),
        far=_FAR_BASES,
        placing=_FAR_BASES._replace(shortlist=16, hits=3),
    ),
}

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

    def between(
        self, first_sizes: np.ndarray | int, second_sizes: np.ndarray | int, clusters: float = math.inf
    ) -> np.ndarray:
        """Return the threshold for two clusters of so many seeds, among so many `clusters`."""
        pairs = np.minimum(first_sizes, MOST_SEEDS) * np.minimum(second_sizes, MOST_SEEDS)
        luck = self.pair / np.sqrt(pairs)
        if clusters < FEW_CLUSTERS:  # luck has few chances, and the total evidence need only pass their log
            chances = math.log(clusters**2 / 2) + TINY_INPUT_EVIDENCE
            by_mean = min(self.pair, chances) / np.sqrt(pairs)
            luck = np.minimum(by_mean, np.maximum(chances / pairs, SHARED_BIAS))
        size = np.sqrt(first_sizes * second_sizes) / LARGE_FAMILY
        # Two large clusters have each shown that they stand alone, and a false merge would cost most there.
        excess = np.log(np.maximum(np.minimum(first_sizes, second_sizes) / LARGE_FAMILY, 1))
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

    def search(self, residues: Residues) -> Search:
        """A thorough one lets through many hits of chance, as those of remote relatives look no better."""
        far = residues.far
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
MOST_SEEDS = 100  # more in a cluster wear luck down no further
LARGE_FAMILY = 140  # seeds; clusters this large are few in any input, and need half the caution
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
SMALL_SAMPLE = 12  # this many are always on offer
PAIRS_PER_SEED = 3  # beyond that; more would only repeat what each seed says
# Under a low threshold a minority of the pairs holds the evidence, and the first few can miss it or overstate
# it. So a pair is aligned for every few seeds of the smaller cluster, unless the mean is a clear multiple.
GREY_ZONE, SEEDS_PER_PAIR, FULL_SAMPLE, CLEAR_MULTIPLE = 3.0, 2, 32, 2.5
DOUBT = 2.2  # standard errors
CHANCE_SPREAD = 1.3  # of the evidence of unrelated pairs
CLIP, LEAST_CLIP = 3.5, 6.0  # times the threshold, and in nats: a few strong pairs cannot carry a merge
ENOUGH_EVIDENCE = 60.0  # an alignment stops here, unless closeness is wanted

# Some strong pairs, many unrelated ones and few between are the sign of a shared second domain.
STRONG_EVIDENCE, STRONG_SHARE = 20.0, 0.1
NO_EVIDENCE, UNRELATED_SHARE = 2.0, 0.35
MIDDLING_PER_STRONG = 2.0

MOST_REPRESENTATIVES = 400  # of a cluster, in a model
SECOND_FAMILY_HINT = 2.0  # from its tree; a second family is aligned with on this, or on room for a domain
