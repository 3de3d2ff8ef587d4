"""Tags, signal peptides, primers and adapters: ends that records share although nothing else relates them."""

from typing import NamedTuple

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.ragged import batches_by_cost, rank_in_run, spans
from cluseq_cli.seqsearch.masking import masked
from cluseq_cli.seqsearch.searcher import Searcher

_SAMPLE = 2000  # sequences
_LONGEST = 3000  # longer ones must share more than any tag to be joined
_FEWEST_HOLDERS = 4
_PAIRS = 7  # of a k-mer's holders are aligned
_RELATED = 5.0  # -ln(E-value)
_FEWEST_PRIMED, _PRIMER_SAMPLE, _PRIMED = 6, 50, 0.9  # sequences of a group, and the share that has a primer
_BATCH_SEQUENCES, _SIEVE = 1000, 65_521


class Tags(NamedTuple):
    length: int  # of a k-mer
    reach: int  # k-mers lie within this many symbols of an end
    kmers: tuple[int, ...] = ()  # in order; each has its symbols as digits

    def hidden_in(self, sequences: Sequences, base: int) -> Sequences:
        if not self.kmers:
            return sequences
        symbols, tags = sequences.symbols.copy(), np.array(self.kmers)
        may_be_tag = np.bincount(tags % _SIEVE, minlength=_SIEVE) > 0
        for batch in batches_by_cost(np.ones(sequences.size, np.int64), _BATCH_SEQUENCES):
            starts, kmers = self._ends(sequences, np.arange(*batch), base)
            rows, steps = np.nonzero(may_be_tag[kmers % _SIEVE])
            found = (starts[rows] + steps)[np.isin(kmers[rows, steps], tags)]
            for step in range(self.length):
                symbols[found + step] = UNKNOWN
        return Sequences(symbols, sequences.offsets)

    def learnt(self, sequences: Sequences, searcher: Searcher) -> "Tags":
        """Find the k-mers that several sequences have near an end, although they are unrelated."""
        base = len(searcher.substitution)
        sample = sequences.take(np.flatnonzero(sequences.lengths <= _LONGEST)[:_SAMPLE])
        owners, _, kmers = self._at_ends(sample, np.arange(sample.size), base)
        kmers, kmer = np.unique(kmers, return_inverse=True)
        kmer, owners = np.divmod(np.unique(kmer * _SAMPLE + owners), _SAMPLE)
        is_common = np.bincount(kmer, minlength=len(kmers)) >= _FEWEST_HOLDERS
        if not is_common.any():
            return self
        bare = self._replace(kmers=tuple(kmers[is_common].tolist())).hidden_in(sample, base)
        bare = masked(bare, searcher.system.masking, searcher.workers)
        rows = np.flatnonzero(
            is_common[kmer[1:]] & (kmer[1:] == kmer[:-1]) & (rank_in_run(kmer)[:-1] < _PAIRS)
        )
        pairs, pair = np.unique(owners[rows] * _SAMPLE + owners[rows + 1], return_inverse=True)
        first, second = np.divmod(pairs, _SAMPLE)
        # Where the shared k-mers are nearly all there is, the records are near copies.
        has_more = searcher.known_letters(bare) >= self.length
        unrelated = has_more[first] & has_more[second]
        unrelated &= searcher.minus_log_e((bare, first), (bare, second), _RELATED) < _RELATED
        votes = np.bincount(kmer[rows], np.where(unrelated[pair], 1, -1), len(kmers))
        return self._replace(kmers=tuple(kmers[votes > 0].tolist()))

    def primers(self, sequences: Sequences, groups: np.ndarray, strands: int, base: int) -> "Tags":
        """Find the k-mers that nearly all of a group of relatives have near an end. -1 is no group."""
        order = np.argsort(groups, kind="stable")
        is_read = (rank_in_run(groups[order]) < strands * _PRIMER_SAMPLE) & (groups[order] >= 0)
        read = order[is_read & (sequences.lengths[order] > 3 * self.reach)]
        sizes = np.bincount(groups[read]) / strands
        owners, _, kmers = self._at_ends(sequences, read[sizes[groups[read]] >= _FEWEST_PRIMED], base)
        kmers, kmer = np.unique(kmers, return_inverse=True)
        keys, holders = np.unique(groups[owners] * len(kmers) + kmer, return_counts=True)
        group, kmer = np.divmod(keys, max(len(kmers), 1))
        return self._replace(kmers=tuple(np.unique(kmers[kmer[holders >= _PRIMED * sizes[group]]]).tolist()))

    def _at_ends(self, sequences: Sequences, chosen: np.ndarray, base: int) -> tuple[np.ndarray, ...]:
        """Return the sequence, the start and the value of each k-mer of known symbols."""
        starts, kmers = self._ends(sequences, chosen, base)
        rows, steps = np.nonzero(kmers >= 0)
        return np.tile(chosen, 2)[rows], starts[rows] + steps, kmers[rows, steps]

    def _ends(self, sequences: Sequences, chosen: np.ndarray, base: int) -> tuple[np.ndarray, np.ndarray]:
        """Give each end a row: where it starts, and its k-mers, with -1 for those that are not all known."""
        firsts, lengths = sequences.offsets[chosen], sequences.lengths_of(chosen)
        widths, steps = np.tile(np.minimum(lengths, self.reach), 2), np.arange(self.reach)
        starts = np.append(firsts, firsts + lengths - widths[: len(chosen)])
        symbols, is_inside = np.zeros((len(starts), self.reach), np.uint8), steps < widths[:, None]
        symbols[is_inside] = spans(sequences.symbols, starts, widths)
        count = self.reach - self.length + 1
        kmers, least = np.zeros((len(starts), count), np.int64), symbols[:, :count].copy()
        for step in range(self.length):
            kmers *= base
            kmers += symbols[:, step : step + count]
            np.minimum(least, symbols[:, step : step + count], out=least)
        return starts, np.where(least == UNKNOWN, -1, kmers)
