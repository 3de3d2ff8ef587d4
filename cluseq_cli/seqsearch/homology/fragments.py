"""Near copies and fragments, by an ungapped alignment of the whole diagonal.

They are judged unmasked, so proteins that consist of repeats find their copies too.
"""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import Sequences
from cluseq_cli.hierarchy.dendrogram import roots
from cluseq_cli.seqsearch.prefilter import Prefilter
from cluseq_cli.seqsearch.searcher import Searcher
from cluseq_cli.seqsearch.selection import Selection

CONTAINED = 0.9  # of a sequence's score with itself, and of the length of a near copy
_WHOLE = 1 << 40  # so that a hit scores its whole diagonal, and nothing for its votes


class Containers(NamedTuple):
    """For each sequence, its best hit among those that are at least as long; or itself."""

    target: np.ndarray
    share: np.ndarray  # of its score with itself that the hit has

    def direct(self) -> np.ndarray:
        return np.where(self.share >= CONTAINED, self.target, np.arange(len(self.target)))

    def longest_copies(self, lengths: np.ndarray) -> np.ndarray:
        container = self.direct()
        return roots(np.where(lengths >= CONTAINED * lengths[container], container, np.arange(len(lengths))))


def find_containers(sequences: Sequences, searcher: Searcher, prefilter: Prefilter) -> Containers:
    prefilter = prefilter._replace(earlier_only=True, reach=_WHOLE, votes_per_point=_WHOLE)
    # The longest go first, so that a crowd of fragments cannot fill the buckets before their whole sequence.
    order, ranks = np.argsort(-sequences.lengths, kind="stable"), np.arange(sequences.size)
    hits = searcher.hits(
        searcher.database(Selection.of(sequences, order), prefilter), sequences, order, (ranks, ranks)
    )
    found, query = Containers(ranks.copy(), np.zeros(sequences.size)), order[hits.query]
    found.target[query] = order[hits.target]
    found.share[query] = hits.score / np.maximum(searcher.self_scores(sequences)[query], 1)
    return found
