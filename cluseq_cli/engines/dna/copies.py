"""Near copies, and reads with errors, which follow the sequence that stands for them."""

from dataclasses import replace

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.core.corpus import Sequences, unknown_places
from cluseq_cli.core.ragged import offsets_of
from cluseq_cli.engines.engine import Job
from cluseq_cli.engines.identity.engine import Identity
from cluseq_cli.seqsearch.identity.search import no_matches
from cluseq_cli.seqsearch.identity.verification import MATCH
from cluseq_cli.seqsearch.selection import Selection

_NEAR_COPY = 0.99  # identity
# A rare read this near to a sequence that is so many times as abundant is that sequence, misread.
_MISREAD, _SKEW, _RARE = 0.97, 8, 3


def originals(job: Job, identity: Identity) -> np.ndarray:
    """Return the sequence that stands for each. A cut above that of near copies takes every read as it is."""
    corpus, abundances = job.corpus, job.abundances
    original = np.arange(len(corpus))
    common = np.argsort(-abundances, kind="stable")[: np.count_nonzero(abundances >= _SKEW)]
    near_copy = max(_NEAR_COPY, job.settings.cut or 0)
    if len(common) and near_copy == _NEAR_COPY:
        rare = np.flatnonzero(abundances <= _RARE)
        allowed = np.searchsorted(-abundances[common], -_SKEW * abundances[rare], "right")
        search = identity.rule(_at(job, _MISREAD)).search(job.tokenizer.strands, job.workers)
        found = search.thorough(
            Selection.of(corpus.sequences, rare),
            Selection.of(corpus.sequences, common),
            allowed,
            no_matches(len(rare)),
        )[:, MATCH]
        original[rare[found != UNCLUSTERED]] = found[found != UNCLUSTERED]
    unknown = unknown_places(corpus.sequences.symbols)
    known = np.diff(corpus.sequences.offsets - np.searchsorted(unknown, corpus.sequences.offsets))
    rest = np.flatnonzero((original == np.arange(len(corpus))) & (known > 0))
    if len(rest):
        # A run of N says nothing, so it is taken out: a gap costs the shorter sequence no identity.
        sequences = Sequences(np.delete(corpus.sequences.symbols, unknown), offsets_of(known)).take(rest)
        part = replace(
            corpus,
            sequences=sequences,
            weights=abundances[rest],
            sequence_of=np.arange(len(rest)),
            flipped=None,
        )
        copies = identity.find(replace(_at(job, near_copy), corpus=part, reads=None))
        labels, chosen = copies.members.labels(), np.flatnonzero(np.asarray(copies.preference))
        original[rest] = rest[chosen[np.argsort(labels[chosen])][labels]]
    return original[original]


def _at(job: Job, identity: float) -> Job:
    return replace(job, settings=replace(job.settings, identity=identity, coverage=0.0, levels=False))
