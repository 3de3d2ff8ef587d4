"""Representatives, as if chosen one by one: a sequence is one unless an earlier one covers it.

Rounds give the same result in parallel. What nothing before it covers is surely a representative; these take
their members, and the rest try again among themselves.
"""

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.engines.identity.covers import COVER, UNSURE, Search, no_covers
from cluseq_cli.engines.identity.table import Chosen


def best_covers(ordered: Chosen, any_cover: Search, best_cover: Search) -> np.ndarray:
    """Return a row for each sequence in that order: its best representative, or none if it is one."""
    count = len(ordered.indices)
    found, is_chosen = no_covers(count), np.zeros(ordered.sequences.size, bool)
    pending, rounds = np.arange(count), []
    while len(pending):
        found[pending] = _among(any_cover, ordered, pending, pending, no_covers(len(pending)))
        chosen = pending[found[pending, COVER] == UNCLUSTERED]
        # With the covered ones out of the way, words that were too common can be followed to their end.
        unsure = chosen[found[chosen, UNSURE] > 0]
        found[unsure] = _among(any_cover, ordered, unsure, chosen, no_covers(len(unsure)))
        chosen = chosen[found[chosen, COVER] == UNCLUSTERED]
        is_chosen[ordered.indices[chosen]] = True
        rest = pending[found[pending, COVER] != UNCLUSTERED]
        in_vain = rest[~is_chosen[found[rest, COVER]]]
        found[in_vain] = no_covers(1)
        found[rest] = _among(best_cover, ordered, rest, chosen, found[rest])
        pending = rest[found[rest, COVER] == UNCLUSTERED]
        rounds.append(chosen)
    members = np.flatnonzero(found[:, COVER] != UNCLUSTERED)
    late = np.sort(np.concatenate([pending, *rounds[1:]]))
    found[members] = _among(best_cover, ordered, members, late, found[members])
    return found


def _among(
    search: Search, ordered: Chosen, queries: np.ndarray, targets: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """Each query may choose among the targets that come before it."""
    return search.covers(
        ordered.part(queries), ordered.part(targets), np.searchsorted(targets, queries), known
    )
