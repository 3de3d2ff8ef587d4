"""Finding the places where templates that otherwise agree hold different words.

A *trial* opens some words of one template. Trials that lead to the same template are peers. A template is
the sum of a hash for each position, so a trial costs an addition, and one sort finds all peers.
"""

import numpy as np

from cluseq_cli.clustering.templates.evidence import PLAIN_WEIGHT, VALUE_WEIGHT, Lexicon, owners_of, support
from cluseq_cli.core.corpus import Sequences
from cluseq_cli.core.ragged import offsets_of, rank_in_run

_MOST_AT_ONCE = 5  # words that are tried as slots together
_IN_PHRASE = 0.3  # neighbours that change together are more often another sentence than two names


def find_slots(templates: Sequences, scopes: np.ndarray, lexicon: Lexicon, threshold: float) -> np.ndarray:
    """Return the positions that should become slots. Only templates of one scope are compared.

    Each template takes only its best trial, since what looks like a second slot may be the word that tells
    two messages apart, seen once for each value of the first.
    """
    owner = owners_of(templates)
    frame = _mix(_mix(scopes) + templates.lengths.astype(np.uint64))
    place = _mix(frame[owner] + rank_in_run(owner).astype(np.uint64))
    # A slot and a value are the same thing to the words around them.
    filled = _mix(
        place + np.where(lexicon.is_open[templates.symbols], 0, templates.symbols).astype(np.uint64)
    )
    sums = np.add.reduceat(filled, templates.offsets[:-1])

    trials = _trials(np.flatnonzero(lexicon.is_word[templates.symbols]), owner, filled)
    firsts = trials.offsets[:-1]
    results = sums[owner[trials.symbols[firsts]]] + np.add.reduceat(
        (_mix(place) - filled)[trials.symbols], firsts
    )
    # A template as it stands is a peer too.
    _, result, counts = np.unique(np.concatenate([results, sums]), return_inverse=True, return_counts=True)
    shared = np.flatnonzero(counts[result[: trials.size]] > 1)
    trials, result = trials.take(shared), result[shared]

    variety = _variety(trials, result, counts[result], templates, lexicon)
    tried = owner[trials.symbols[trials.offsets[:-1]]]
    evidence = variety * support(lexicon.word_counts(templates)[tried] - trials.lengths)
    passed = np.flatnonzero(evidence >= threshold)
    passed = passed[np.lexsort((-evidence[passed], tried[passed]))]
    return trials.take(passed[rank_in_run(tried[passed]) == 0]).symbols


def _trials(words: np.ndarray, owner: np.ndarray, filled: np.ndarray) -> Sequences:
    """List sets of positions: each word alone, then the rarest together, for lines that differ in several."""
    _, kind, counts = np.unique(filled[words], return_inverse=True, return_counts=True)
    words = words[np.lexsort((counts[kind], owner[words]))]
    firsts = np.flatnonzero(rank_in_run(owner[words]) == 0)
    word_counts = np.diff(firsts, append=len(words))
    tables = [words[:, None]]
    for width in range(2, _MOST_AT_ONCE + 1):
        tables.append(np.sort(words[firsts[word_counts >= 2 * width, None] + np.arange(width)]))
    widths = np.concatenate([np.full(*table.shape) for table in tables])
    return Sequences(np.concatenate([table.ravel() for table in tables]), offsets_of(widths))


def _variety(
    trials: Sequences, result: np.ndarray, peer_counts: np.ndarray, templates: Sequences, lexicon: Lexicon
) -> np.ndarray:
    """Weigh the distinct words that each trial's peers have in its places, and return the weakest place."""
    positions, trial = trials.symbols, owners_of(trials)
    words, columns = templates.symbols[positions], rank_in_run(owners_of(templates))[positions]
    _, place, openers = np.unique(result[trial] << 32 | columns, return_inverse=True, return_counts=True)
    _, distinct = np.unique(place << 32 | words, return_index=True)
    weight, factor = lexicon.weight[words], lexicon.place_factors(templates)[positions]
    # A peer that does not open the place has a value or a slot there.
    total = np.bincount(place[distinct], weight[distinct])[place] + VALUE_WEIGHT * (
        openers[place] < peer_counts[trial]
    )
    readiness = np.where(factor > 1, 1, np.minimum(weight, PLAIN_WEIGHT))  # without a cue, a verb needs more
    variety = np.where(total > weight, total, 0) * factor * readiness
    variety[(np.diff(positions, prepend=-2) == 1) & (rank_in_run(trial) > 0)] *= _IN_PHRASE
    return np.minimum.reduceat(variety, trials.offsets[:-1])


def _mix(numbers: np.ndarray) -> np.ndarray:
    """Scatter integers over 64 bits (the SplitMix64 finaliser)."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)
