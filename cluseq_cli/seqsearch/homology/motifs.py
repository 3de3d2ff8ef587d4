"""What marks a family: the k-mers that the most of its members hold, and the fewest other families."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.hashing import scrambled
from cluseq_cli.core.ragged import group, rank_in_run
from cluseq_cli.model.model import Model
from cluseq_cli.pst.forest import Members

_MOTIFS, _K = 3, 10
_MEMBERS_READ, _LETTERS_READ = 512, 1_000_000  # of a cluster; a corpus's first sequences are a fair sample
_CANDIDATES = 200
_OVERLAP = 4  # two k-mers with this many letters in a row in common are one motif
_COMPLEMENT = str.maketrans("ACGT", "TGCA")


def motifs_of(
    sequences: Sequences, members: Members, weights: np.ndarray, alphabet: tuple[str, ...], strands: int
) -> tuple[tuple[str, ...], ...]:
    """A sequence counts as often as its weight says. A k-mer that only one record holds is no motif."""
    order, offsets = group(members.tree, members.tree_count)
    rows, lengths = members.sequence[order], sequences.lengths
    places = len(alphabet) ** np.arange(_K)

    # The first member of each cluster shows what all share, as the versions of a marker do.
    firsts = _sample(rows[rank_in_run(members.tree[order]) < strands], lengths)
    common, clusters = _holders(sequences.take(firsts), np.ones(len(firsts)), places)
    elsewhere = np.append((clusters - 1) * strands / max(len(firsts), 1), 0)
    common = np.append(common, np.iinfo(np.int64).max)

    motifs = []
    for start, stop in pairwise(offsets.tolist()):
        read = _sample(rows[start:stop], lengths)
        kmers, holders = _holders(sequences.take(read), weights[read], places)
        at = np.searchsorted(common, kmers)
        merit = holders / holders.max(initial=1) - elsewhere[at] * (common[at] == kmers)
        # Among equals, the order of the codes would favour those that end in the first letters.
        best = kmers[np.lexsort((scrambled(kmers), -merit))[:_CANDIDATES]]
        letters = np.array(alphabet)[best[:, None] // places % len(alphabet)]
        motifs.append(_apart(list(map("".join, letters.tolist())), strands))
    return tuple(motifs)


def motifs_of_model(model: Model) -> list[list[str]]:
    """A run notes the motifs of all members. Where it has not, those of the representatives serve."""
    noted = model.marks or ((),) * len(model.names)
    rows = np.flatnonzero(~np.array(list(map(bool, noted)), bool)[model.owners])
    members, weights = Members(rows, model.owners[rows], len(noted)), np.ones(len(model.owners))
    found = motifs_of(model.representatives, members, weights, model.alphabet, model.tokenizer.strands)
    return [list(own or other) for own, other in zip(noted, found, strict=True)]


def _sample(rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    rows = rows[:_MEMBERS_READ]
    return rows[: np.searchsorted(np.cumsum(lengths[rows]), _LETTERS_READ) + 2]


def _holders(members: Sequences, weights: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted codes of the k-mers that more than one record holds, and how many hold each."""
    if len(members.symbols) < _K:
        return np.empty(0, np.int64), np.empty(0)
    windows, owners = (
        sliding_window_view(members.symbols, _K),
        np.repeat(np.arange(members.size), members.lengths),
    )
    whole = np.flatnonzero((owners[: 1 - _K] == owners[_K - 1 :]) & (windows != UNKNOWN).all(axis=1))
    held = np.sort(windows[whole] @ places * _MEMBERS_READ + owners[whole])
    kmers, owners = np.divmod(held[np.diff(held, prepend=-1) != 0], _MEMBERS_READ)
    is_first = np.diff(kmers, prepend=-1) != 0
    holders = np.bincount(np.cumsum(is_first) - 1, weights[owners])
    return kmers[is_first][holders > 1], holders[holders > 1]


def _apart(candidates: list[str], strands: int) -> tuple[str, ...]:
    chosen: list[str] = []
    taken: list[str] = []  # on every strand
    for kmer in candidates:
        if not any(kmer[at : at + _OVERLAP] in other for other in taken for at in (0, _K - _OVERLAP)):
            chosen.append(kmer)
            taken += [kmer, kmer.translate(_COMPLEMENT)[::-1]][:strands]
        if len(chosen) == _MOTIFS:
            break
    return tuple(chosen)
