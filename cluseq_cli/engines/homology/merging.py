"""The second run of the loop: the index proposes partners for the seeds' clusters, and alignments decide."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.pairs import PairTable, pair_keys, pairs_of
from cluseq_cli.core.ragged import offsets_of, rank_in_run
from cluseq_cli.engines.homology import parameters as tuned
from cluseq_cli.engines.homology.comparer import Comparer
from cluseq_cli.engines.homology.index import Index, Search
from cluseq_cli.engines.homology.linkage import Groups, Judging, Linkage, length_ratio
from cluseq_cli.engines.loop import State, Steps, run_loop

_MOST_ROUNDS = 60
_STRONG_LEAD = 110  # points above the least hit; more is hardly better
_BLIND_PROMISE = 1e-3  # of a pair among few seeds that the index does not propose: it goes last
_RETRY_BELOW = 0.85  # of the threshold that a pair failed at


@dataclass
class Merging(State):
    """Labels are over the seeds. The threshold is the evidence that two single seeds need."""

    rule: tuned.Strictness
    demand: tuned.Demand
    linkage: Linkage
    index: Index
    weights: np.ndarray  # the sequences that each seed stands for
    line: np.ndarray  # the seeds by cluster, those that merged early side by side
    size_when_asked: np.ndarray  # for each cluster; at twice that it searches again, and its failures lapse
    leads: tuple[np.ndarray, np.ndarray, np.ndarray]  # two seeds, and how promising they look
    failures: PairTable = field(default_factory=PairTable)  # two clusters, and the threshold to retry below


def merge_seeds(
    seeds: Sequences, weights: np.ndarray, rule: tuned.Strictness, comparer: Comparer, far: Search
) -> np.ndarray:
    """Return a family for each seed."""
    count = seeds.size
    are_few = count <= tuned.FEW_SEEDS
    stages = tuned.LATER_STAGES if are_few else tuned.FIRST_STAGES + tuned.LATER_STAGES
    usable = np.flatnonzero(seeds.lengths) if are_few else np.empty(0, np.int64)
    first, second = usable[np.array(np.triu_indices(len(usable), 1))]
    state = Merging(
        labels=np.arange(count),
        threshold=0.0,
        rule=rule,
        demand=rule.demand,
        linkage=Linkage(seeds, comparer, rule.demand.closeness, Judging(stages)),
        index=comparer.index(seeds, rule.search(far)),
        weights=weights,
        line=np.arange(count),
        size_when_asked=np.zeros(count),
        leads=(first, second, np.full(len(first), _BLIND_PROMISE)),
    )
    for ratio, reserve in tuned.PASSES:
        consolidate = partial(_consolidate, least_length_ratio=ratio)
        adjust = partial(_adjust_threshold, reserve=reserve)
        adjust(state)
        run_loop(state, Steps(_MOST_ROUNDS, consolidate=consolidate, adjust_threshold=adjust))
    return state.labels


def _adjust_threshold(state: Merging, reserve: float) -> None:
    sizes = np.bincount(state.labels, state.weights)
    demand = state.rule.demand_among(sizes)
    state.demand = demand._replace(floor=demand.floor + reserve)
    state.threshold = float(state.demand.between(1, 1, int(np.count_nonzero(sizes))))


def _consolidate(state: Merging, least_length_ratio: float) -> None:
    sizes = np.bincount(state.labels, minlength=len(state.labels))
    groups = Groups(state.line, offsets_of(sizes), sizes)
    doubled = sizes >= 2 * state.size_when_asked
    state.size_when_asked[doubled] = sizes[doubled]
    state.failures.forget(lambda one, other: doubled[one] | doubled[other])
    _gather_leads(state, groups, doubled)
    first, second = _candidates(state, sizes)
    needed = state.demand.between(sizes[first], sizes[second], int(np.count_nonzero(sizes)))
    untried = needed < state.failures.get(first, second, np.inf)
    lengths = np.bincount(state.labels, state.linkage.seeds.lengths, len(sizes)) / sizes.clip(min=1)
    untried &= length_ratio(lengths, first, second) >= least_length_ratio
    while untried.any():
        rows = np.flatnonzero(untried)
        rows = rows[_favourites(first[rows], second[rows], state.rule.partners)]
        untried[rows] = False
        merge, strength, hope = state.linkage.judge(groups, first[rows], second[rows], needed[rows])
        retry_below = np.minimum(_RETRY_BELOW * needed[rows], hope)
        state.failures.put(first[rows[~merge]], second[rows[~merge]], retry_below[~merge])
        if merge.any():
            rows = rows[merge][np.argsort(-strength[merge], kind="stable")]
            _merge(state, sizes, first[rows], second[rows])
            return


def _gather_leads(state: Merging, groups: Groups, due: np.ndarray) -> None:
    """Let some seeds of each cluster that is due search for relatives outside it."""
    labels, seeds, comparer = state.labels, state.linkage.seeds, state.linkage.comparer
    cluster = labels[state.line]
    askers = state.rule.askers + groups.sizes[cluster] // tuned.SEEDS_PER_FURTHER_ASKER
    asking = np.sort(
        state.line[due[cluster] & (rank_in_run(cluster) * askers % groups.sizes[cluster] < askers)]
    )
    hits = comparer.hits(state.index, seeds, asking, (labels[asking], labels))
    found, lengths = (asking[hits.query], hits.representative), seeds.lengths
    luck = np.log(np.maximum(lengths[found[0]] * lengths[found[1]] / tuned.USUAL_CELLS, 1))
    margin = hits.score - state.index.search.least_score - luck / comparer.residues.nats_per_point
    promise = np.minimum(margin, _STRONG_LEAD) + hits.score / _STRONG_LEAD
    new = (column[margin >= 0] for column in (*found, promise * length_ratio(lengths, *found)))
    first, second, promise = (np.concatenate(column) for column in zip(state.leads, new, strict=True))
    apart = labels[first] != labels[second]
    state.leads = first[apart], second[apart], promise[apart]


def _candidates(state: Merging, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs of clusters with leads between them, the most promising first."""
    keys = pair_keys(state.labels[state.leads[0]], state.labels[state.leads[1]])
    keys, row = np.unique(keys, return_inverse=True)
    first, second = pairs_of(keys)
    askers = np.minimum(np.minimum(sizes[first], sizes[second]), state.rule.askers)
    promise = np.bincount(row, state.leads[2], len(keys)) / np.sqrt(askers)
    return pairs_of(keys[_descending(promise)])


def _descending(values: np.ndarray) -> np.ndarray:
    """Order positive values, and equal ones by place. Sorting packed integers is the fastest way."""
    bits = values.astype(np.float32).view(np.int32).astype(np.int64)
    return pairs_of(np.sort(-bits << 32 | np.arange(len(values))))[1]


def _favourites(first: np.ndarray, second: np.ndarray, each: int) -> np.ndarray:
    """Return the rows that are among the earliest of either of their clusters."""
    clusters, rows = pairs_of(np.sort(np.array([first, second]) << 32 | np.arange(len(first)), axis=None))
    return np.flatnonzero(np.bincount(rows[rank_in_run(clusters) < each]))


def _merge(state: Merging, sizes: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    """Merge in the given order. A cluster takes in others until it has doubled, and then is judged afresh."""
    swap = sizes[first] < sizes[second]
    target, room, hosts = np.arange(len(sizes)), sizes.tolist(), set()
    for host, guest in np.where(swap, (second, first), (first, second)).T.tolist():
        if room[host] > 0 and guest not in hosts and target[guest] == guest:
            target[guest] = host
            hosts.add(host)
            room[host] -= room[guest]
            room[guest] = 0
    labels = target[state.labels]
    state.line = state.line[np.argsort((2 * labels + (labels != state.labels))[state.line], kind="stable")]
    state.labels = labels
    state.linkage.known.forget(lambda one, other: labels[one] == labels[other])
