"""From the prefilter's candidates to a match: a q-gram filter, and then a banded alignment."""

import numpy as np

from cluseq_cli.core.hashing import GOLDEN
from cluseq_cli.runtime.kernels import inner, kernel
from cluseq_cli.seqsearch.identity.parameters import LONGEST_KMER, Criterion, Sensitivity
from cluseq_cli.seqsearch.identity.prefilter import (
    DIAGONAL,
    TARGET,
)
from cluseq_cli.seqsearch.pairwise import NEVER, align_pair, window_of
from cluseq_cli.seqsearch.selection import Selection, sequence_at

MATCH, IDENTICAL, START, STOP, DOUBT = range(5)  # of a query's row; MATCH is a sequence's index


@kernel
def improve(
    best: np.ndarray,
    query: np.ndarray,
    needed: int,
    listed: np.ndarray,
    targets: Selection,
    criterion: Criterion,
    sensitivity: Sensitivity,
) -> bool:
    """Align with the listed targets, and say whether one was better than `best`, which then describes it."""
    q, failures, improved = 1, 0, False
    while sensitivity.effective_letters**q < sensitivity.qgram_rarity * len(query) and q < LONGEST_KMER:
        q += 1
    fewest = _fewest_qgrams(len(query), max(needed, best[IDENTICAL] + 1), q, sensitivity)
    if fewest > 0:
        shared = _shared_qgrams(query, q, listed, targets, fewest, sensitivity.failures)
    else:
        shared = np.full(len(listed), len(query), np.int64)
    for _ in range(len(shared)):
        row = 0
        for other in range(len(shared)):
            row = other if shared[other] > shared[row] else row
        if shared[row] < _fewest_qgrams(len(query), max(needed, best[IDENTICAL] + 1), q, sensitivity):
            break
        shared[row], number = -1 << 40, targets.indices[listed[row, TARGET]]
        if number == best[MATCH]:
            continue
        target = sequence_at(targets, listed[row, TARGET])
        enough = NEVER if criterion.is_exact else needed
        path = align_pair(criterion.matrix, criterion.gaps, query, target, listed[row, DIAGONAL], enough)
        covered = path[5] - path[4] if criterion.covers_gaps else path[6]
        fits = path[1] >= needed and covered >= criterion.coverage * len(target) - 1e-7
        is_copy = path[1] == len(query) == len(target)
        is_better = fits and (path[1] > best[IDENTICAL] or is_copy)
        if is_better:
            best[MATCH], best[IDENTICAL], best[START], best[STOP] = number, path[1], path[2], path[3]
        improved, failures = improved or is_better, failures + (not is_better)
        if is_copy or (is_better and criterion.first_fit) or failures >= sensitivity.failures:
            break
    return improved


@inner
def _fewest_qgrams(length: int, identical: int, q: int, sensitivity: Sensitivity) -> int:
    """The q-gram lemma (Ukkonen, 1992), as in CD-HIT's short word filter: a change spoils at most q."""
    changes = length - identical + 2 + int(sensitivity.gap_slack * length)
    return length - q + 1 - q * changes


@kernel
def _shared_qgrams(
    query: np.ndarray, q: int, listed: np.ndarray, targets: Selection, fewest: int, patience: int
) -> np.ndarray:
    """Count the q-grams of each target whose hash is that of one in the query, until a run has too few."""
    size = 4096
    while size < min(32 * len(query), max(8 * len(query), 1 << 22)):
        size *= 2
    marks, letters = np.zeros(size, np.bool_), np.uint64(0)
    for symbol in query:
        letters = letters << np.uint64(4) ^ symbol
        marks[_slot(letters, q, size)] = True
    shared, last_good = np.empty(len(listed), np.int64), -1
    for row in range(len(listed)):
        start, stop = window_of(len(query), listed[row, DIAGONAL])
        shared[row] = _marked_qgrams(marks, sequence_at(targets, listed[row, TARGET])[start:stop], q, fewest)
        last_good = row if shared[row] >= fewest else last_good
        if row - last_good >= patience:
            break
    return shared[: last_good + 1]


@inner
def _marked_qgrams(marks: np.ndarray, target: np.ndarray, q: int, fewest: int) -> int:
    letters, count = np.uint64(0), 0
    for start in range(0, len(target), 32):
        if count + len(target) - start < fewest:
            break
        for at in range(start, min(start + 32, len(target))):
            letters = letters << np.uint64(4) ^ target[np.uint64(at)]
            count += marks[_slot(letters, q, len(marks))]
    return count


@inner
def _slot(letters: np.uint64, q: int, size: int) -> np.uint64:
    last = letters & (np.uint64(1) << np.uint64(4 * q)) - np.uint64(1)
    return last * GOLDEN >> np.uint64(32) & np.uint64(size - 1)
