"""UPGMA at a cost linear in the number of items, for groups too large to compare all pairs.

Close items are linked first, in rounds on a k-nearest-neighbour graph of one member from each cluster. Once a
group has few enough clusters, all pairs of those are compared, each by a few random pairs of their members.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from cluseq_cli.core.hashing import scrambled
from cluseq_cli.core.pairs import pair_keys, pairs_of, pairs_within
from cluseq_cli.core.ragged import offsets_of, rank_in_run
from cluseq_cli.hierarchy.dendrogram import Hierarchy
from cluseq_cli.hierarchy.upgma import Graph, link

NEIGHBOURS = 12  # of each item are compared; in a smaller group, all
_HUB = 5 * NEIGHBOURS  # an item that so many count among their neighbours lies in a crowd of near copies
_MEMBERS_PER_DRAW, _MOST_DRAWS = 4, 16  # two large clusters get more pairs, as more hangs on them


class Rounds(ABC):
    """Gathers merges in stages. An item that follows another is attached at once, outside the averages."""

    def __init__(self, groups: np.ndarray, lengths: np.ndarray, followed: np.ndarray) -> None:
        self.groups, self.lengths, self.is_own = groups, lengths, followed == np.arange(len(followed))
        followers = np.flatnonzero(~self.is_own)
        self.stages = [Hierarchy(len(groups), followed[followers], followers, np.ones(len(followers)))]

    @abstractmethod
    def similarities(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Compare items pair by pair. 0 is no relation."""

    @abstractmethod
    def nearest(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pair each of `items` with about its NEIGHBOURS nearest others, by their places in the list."""

    def labels(self) -> np.ndarray:
        return Hierarchy.stacked(self.stages).labels()

    def leaves(self) -> tuple[np.ndarray, np.ndarray]:
        """Return a member of middling length for each cluster so far, and the cluster's size."""
        members, offsets = self._members()
        return members[(offsets[:-1] + offsets[1:] - 1) // 2], np.diff(offsets)

    def neighbours(self, leaves: np.ndarray) -> Graph:
        """Pair each leaf with its nearest others in its group, by their places in `leaves`."""
        group = self.groups[leaves]
        is_crowded = np.bincount(group)[group] > NEIGHBOURS
        few, many = np.flatnonzero(~is_crowded), np.flatnonzero(is_crowded)
        keys = pair_keys(*(few[side] for side in pairs_within(group[few])))
        if len(many):
            first, second = (many[side] for side in self.nearest(leaves[many]))
            keys = np.append(keys, np.unique(pair_keys(first, second)[group[first] == group[second]]))
        first, second = pairs_of(keys)
        return Graph(first, second, self.similarities(leaves[first], leaves[second]))

    def link(
        self,
        leaves: np.ndarray,
        graph: Graph,
        masses: np.ndarray,
        least: float,
        genomes: np.ndarray | None = None,
    ) -> int:
        """Add a stage, and return the most leaves that it joined in one cluster."""
        weights = graph.weight * masses[graph.first] * masses[graph.second]
        merges = link(graph._replace(weight=weights), masses, least, genomes)
        self.stages.append(merges.over(leaves, len(self.groups)))
        return int(np.bincount(merges.labels()).max(initial=0))

    def link_close(
        self,
        leaves: np.ndarray,
        graph: Graph,
        masses: np.ndarray,
        least: float,
        genomes: np.ndarray | None = None,
    ) -> int:
        """Like `link`, but where a crowd has chosen the same few hubs, each of it just joins its nearest hub.

        Most pairs of such a crowd are missing, so averages would let it merge only a few at a time.
        """
        close = graph.weight > least
        ends, others, weights = Graph(*(column[close] for column in graph)).both_ways()
        is_hub = np.bincount(ends, minlength=len(leaves)) > _HUB
        rows = np.flatnonzero(~is_hub[ends] & is_hub[others])
        if not len(rows):
            return self.link(leaves, graph, masses, least, genomes)
        rows = rows[np.lexsort((-weights[rows], ends[rows]))]
        rows = rows[rank_in_run(ends[rows]) == 0]
        self.link(
            leaves, Graph(ends[rows], others[rows], weights[rows]), np.where(is_hub, 1e9, 1), least, genomes
        )
        return NEIGHBOURS * (len(self.stages[-1].first) > 0) or self.link(
            leaves, graph, masses, least, genomes
        )

    def completed(
        self, cutoffs: Sequence[float], pairs_per_item: int, strict: Sequence[float] = ()
    ) -> Hierarchy:
        """Link each group into one tree. The rounds merge down to each of the `cutoffs` in turn.

        At the `strict` ones no crowd joins its hubs: unless it is one of near copies, that is single linkage.
        """
        room = np.sqrt(2 * pairs_per_item * np.bincount(self.groups))
        for least in cutoffs:
            leaves, sizes = self.leaves()
            is_open = self._are_crowded(leaves, room)
            if not is_open.any():
                break
            graph = self._averaged(leaves, sizes, is_open, least)
            # Close relatives may have filled each other's lists of neighbours. Those that had none are done.
            link = self.link if least in strict else self.link_close
            while link(leaves[is_open], graph, sizes[is_open], least) > NEIGHBOURS // 2:
                labels, close = self.labels(), graph.weight > least
                unsettled = labels[leaves[is_open][np.append(graph.first[close], graph.second[close])]]
                leaves, sizes = self.leaves()
                is_open = self._are_crowded(leaves, room) & np.isin(labels[leaves], unsettled)
                graph = self._averaged(leaves, sizes, is_open, least)

        leaves, sizes = self.leaves()
        group = self.groups[leaves]
        first, second = pairs_within(group)
        per_draw = np.maximum(
            np.bincount(group, sizes) / np.maximum(2 * np.bincount(group), 1), _MEMBERS_PER_DRAW
        )
        means = self._means(first, second, np.sqrt(sizes[first] * sizes[second]) // per_draw[group[first]])
        self.link(leaves, Graph(first, second, means), sizes, -1.0)
        return Hierarchy.stacked(self.stages).monotone()

    def _are_crowded(self, leaves: np.ndarray, room: np.ndarray) -> np.ndarray:
        """Mark the leaves of the groups that have too many to compare all pairs."""
        return (np.bincount(self.groups[leaves], minlength=len(room)) > room)[self.groups[leaves]]

    def _averaged(self, leaves: np.ndarray, sizes: np.ndarray, is_open: np.ndarray, least: float) -> Graph:
        """Return the open leaves' neighbours. A large cluster may not be as close as one member is."""
        graph, clusters = self.neighbours(leaves[is_open]), np.flatnonzero(is_open)
        first, second = clusters[graph.first], clusters[graph.second]
        counts = np.sqrt(sizes[first] * sizes[second]) // _MEMBERS_PER_DRAW
        rows = np.flatnonzero((graph.weight > least) & (counts > 1))
        graph.weight[rows] = self._means(first[rows], second[rows], counts[rows])
        return graph

    def _means(self, first: np.ndarray, second: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Compare clusters by about `counts` random pairs of their members."""
        (members, offsets), (leaves, sizes) = self._members(), self.leaves()
        counts = counts.clip(1, _MOST_DRAWS).astype(np.int64)
        pair = np.repeat(np.arange(len(first)), counts)
        keys = scrambled(pair_keys(leaves[first], leaves[second]))[pair] + rank_in_run(pair).astype(np.uint64)
        draws = scrambled(keys).view(np.uint32).reshape(-1, 2).T
        ones, others = (
            members[offsets[side[pair]] + draw % sizes[side[pair]]]
            for side, draw in zip((first, second), draws, strict=True)
        )
        return np.bincount(pair, self.similarities(ones, others), len(first)) / counts

    def _members(self) -> tuple[np.ndarray, np.ndarray]:
        """List the items that follow no other by cluster and length, with each cluster's offsets."""
        items = np.flatnonzero(self.is_own)
        labels = self.labels()[items]
        return items[np.lexsort((self.lengths[items], labels))], offsets_of(np.bincount(labels))
