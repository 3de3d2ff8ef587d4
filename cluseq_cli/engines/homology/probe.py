"""Tell families of genes from pieces of genomes."""

import numpy as np

from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.ragged import offsets_of, spans
from cluseq_cli.engines.homology.comparer import Comparer
from cluseq_cli.engines.homology.engine import Homology
from cluseq_cli.engines.homology.linkage import Judging
from cluseq_cli.engines.homology.masking import masked
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing.dna import on_strands

_SAMPLE = 100
_LONGEST_GENE = 50_000  # or virus
_END_LENGTHS = (50, 400)  # a sixth of the sequence, within these
_SYMBOLS_SEARCHED = 50_000_000
_WORDS_INDEXED = 1_000_000


def holds_gene_families(engine: Homology, corpus: Corpus, workers: Workers) -> bool:
    """Say whether, for most sequences, a relative of one end is also a relative of the other.

    Pieces of a genome that merely overlap fail this, however many of them there are.
    """
    genes = np.flatnonzero(corpus.sequences.lengths <= _LONGEST_GENE)
    if 2 * len(genes) <= len(corpus):
        return False
    comparer = Comparer(engine.residues, workers)
    searched = corpus.sequences.take(
        genes[offsets_of(corpus.sequences.lengths[genes])[:-1] < _SYMBOLS_SEARCHED]
    )
    offsets = searched.offsets[: _SAMPLE + 1]
    lengths = np.minimum(np.diff(offsets) // 3, np.clip(np.diff(offsets) // 6, *_END_LENGTHS))
    heads, tails = (
        on_strands(masked(ends, comparer.residues.masking, workers), 2)
        for starts in (offsets[:-1], offsets[1:] - lengths)
        for ends in [Sequences(spans(searched.symbols, starts, lengths), offsets_of(lengths))]
    )
    stride = len(searched.symbols) // _WORDS_INDEXED + 1
    search = engine.normal.search._replace(hits=1, stride=stride, glance=stride)
    queries = np.arange(heads.size)
    hits = comparer.hits(
        comparer.index(searched, search), heads, queries, (queries // 2, np.arange(searched.size))
    )
    related = (
        comparer.evidence((tails, hits.query), (searched, hits.representative), Judging.enough_evidence) > 20
    )
    return 2 * len(np.unique(hits.query[related] // 2)) >= len(lengths)
