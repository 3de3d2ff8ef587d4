"""Finding the places where templates that otherwise agree hold different words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cluseq_cli.clustering.templates.evidence import PLAIN_WEIGHT, Lexicon, owners_of, support
from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import rank_in_run

_MOST_AT_ONCE = 5  # words that are tried as slots together
_IN_PHRASE = 0.3  # neighbours that change together are more often another sentence than two names


class _Trials(NamedTuple):
    """Sets of places to open, `width` positions to a row, all within one template."""

    positions: np.ndarray
    template: np.ndarray


def find_slots(templates: Sequences, scopes: np.ndarray, lexicon: Lexicon, threshold: float) -> np.ndarray:
    """Return the positions that should become slots. Only templates of one scope are compared.

    Each template takes only its best trial, since what looks like a second slot may be the word that tells
    two messages apart, seen once for each value of the first.
    """
    layout = _Layout(templates, scopes, lexicon)
    best = np.zeros(templates.size)
    chosen = np.full((templates.size, _MOST_AT_ONCE), -1)
    for trials in layout.trials():
        evidence = layout.evidence(trials)
        rows = np.flatnonzero(evidence >= np.maximum(threshold, best[trials.template]))
        rows = rows[np.lexsort((-evidence[rows], trials.template[rows]))]
        rows = rows[rank_in_run(trials.template[rows]) == 0]
        best[trials.template[rows]] = evidence[rows]
        chosen[trials.template[rows], : trials.positions.shape[1]] = trials.positions[rows]
    return chosen[chosen >= 0]


class _Layout:
    """Templates as sums of a hash for each position, so that leaving a place out is one subtraction."""

    def __init__(self, templates: Sequences, scopes: np.ndarray, lexicon: Lexicon) -> None:
        self.owner = owners_of(templates)
        # A slot and a value are the same thing to the words around them.
        is_open = lexicon.is_open[templates.symbols]
        self.symbols = np.where(is_open, 0, templates.symbols).astype(np.int64)
        self.weight = lexicon.weight[templates.symbols]
        self.is_word = lexicon.is_word[templates.symbols]
        self.factor = lexicon.place_factors(templates)
        self.word_counts = lexicon.word_counts(templates)
        frame = _mix(_mix(scopes) + templates.lengths.astype(np.uint64))
        place = _mix(frame[self.owner] + rank_in_run(self.owner).astype(np.uint64))
        self.filled = _mix(place + self.symbols.astype(np.uint64))
        self.opening = _mix(place) - self.filled  # what opening a position adds to the sum
        self.place = place
        self.sums = np.add.reduceat(self.filled, templates.offsets[:-1])

    def trials(self) -> Iterator[_Trials]:
        """Try every place alone; then the rarest words together, for lines that differ in several."""
        places = np.flatnonzero(self.weight > 0)
        yield _Trials(places[:, None], self.owner[places])
        words = np.flatnonzero(self.is_word)
        _, kind, counts = np.unique(self.filled[words], return_inverse=True, return_counts=True)
        words = words[np.lexsort((counts[kind], self.owner[words]))]
        firsts = np.flatnonzero(rank_in_run(self.owner[words]) == 0)
        for width in range(2, _MOST_AT_ONCE + 1):
            firsts = firsts[self.word_counts[self.owner[words[firsts]]] >= 2 * width]
            positions = np.sort(words[firsts[:, None] + np.arange(width)])
            yield _Trials(positions, self.owner[positions[:, 0]])

    def evidence(self, trials: _Trials) -> np.ndarray:
        """Weigh each trial by the weakest of its places."""
        positions = trials.positions
        # The places are part of the key: trials agree only if they open the same ones.
        keys = self.sums[trials.template] + (self.opening[positions] + self.place[positions]).sum(axis=1)
        _, peers, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        shared = np.flatnonzero(sizes[peers] > 1)
        positions, peers = positions[shared], peers[shared]
        weakest = np.min([self._variety(peers, column) for column in positions.T], axis=0)
        weakest[(np.diff(positions) == 1).any(axis=1)] *= _IN_PHRASE
        constant_words = self.word_counts[trials.template[shared]] - self.is_word[positions].sum(axis=1)
        evidence = np.zeros(len(keys))
        evidence[shared] = weakest * support(constant_words) * self.is_word[positions[:, 0]]
        return evidence

    def _variety(self, peers: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Add up the distinct words that peers have in one place. Without a cue, a verb needs more."""
        _, distinct = np.unique(peers << 32 | self.symbols[positions], return_index=True)
        weight = self.weight[positions]
        total = np.bincount(peers[distinct], weight[distinct])[peers]
        factor = self.factor[positions]
        readiness = np.where(factor > 1, 1, np.minimum(weight, PLAIN_WEIGHT))
        return np.where(total > weight, total, 0) * factor * readiness


def _mix(numbers: np.ndarray) -> np.ndarray:
    """Scatter integers over 64 bits (the SplitMix64 finaliser)."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)
