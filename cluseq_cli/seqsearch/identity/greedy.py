"""Greedy incremental clustering (Li and Godzik, 2006): what matches no earlier representative is one.

Rounds give the same result in parallel. What matches nothing before it is surely a representative; these take
their members, and the rest try again among themselves.
"""

from collections.abc import Callable

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.seqsearch.identity.prefilter import MUCH_DOUBT, NO_DOUBT
from cluseq_cli.seqsearch.identity.search import IdentitySearch, no_matches
from cluseq_cli.seqsearch.identity.verification import DOUBT, MATCH
from cluseq_cli.seqsearch.selection import Selection


def greedy_clusters(
    sequences: Selection, any_match: IdentitySearch, best_match: IdentitySearch
) -> np.ndarray:
    """The sequences come by priority. Give each a row: its best representative, or none if it is one."""
    pending, rounds = np.arange(len(sequences.indices)), []
    found, is_chosen = no_matches(len(pending)), np.zeros(sequences.indices.max(initial=0) + 1, bool)
    slight_doubt = NO_DOUBT if any_match.criterion.is_exact else MUCH_DOUBT - 1
    while len(pending):
        found[pending] = _among(any_match.quick, sequences, pending, pending, no_matches(len(pending)))
        chosen = pending[found[pending, MATCH] == UNCLUSTERED]
        # With the members out of the way, k-mers that were too common can be followed to their end.
        unsure = chosen[found[chosen, DOUBT] > slight_doubt]
        found[unsure] = _among(any_match.thorough, sequences, unsure, chosen, no_matches(len(unsure)))
        chosen = chosen[found[chosen, MATCH] == UNCLUSTERED]
        is_chosen[sequences.indices[chosen]] = True
        rest = pending[found[pending, MATCH] != UNCLUSTERED]
        of_a_member = rest[~is_chosen[found[rest, MATCH]]]
        found[of_a_member] = no_matches(1)
        found[rest] = _among(best_match.thorough, sequences, rest, chosen, found[rest])
        pending = rest[found[rest, MATCH] == UNCLUSTERED]
        rounds.append(chosen)
    members = np.flatnonzero(found[:, MATCH] != UNCLUSTERED)
    late = np.sort(np.concatenate([pending, *rounds[1:]]))
    found[members] = _among(best_match.thorough, sequences, members, late, found[members])
    return found


def _among(
    look: Callable[..., np.ndarray],
    sequences: Selection,
    queries: np.ndarray,
    targets: np.ndarray,
    known: np.ndarray,
) -> np.ndarray:
    """Each query may choose among the targets that come before it."""
    return look(sequences.part(queries), sequences.part(targets), np.searchsorted(targets, queries), known)
