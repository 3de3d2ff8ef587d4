"""The first topics: base clusters, chosen greedily to cover the documents."""

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.core.ragged import group, offsets_of, rank_in_run, span_indices
from cluseq_cli.stc.vectors import Vectors

CONTEXT_TERMS = 20  # of each document, the strongest; the work grows with their square
SEED_TERMS = 10  # a long document joins a seed only by one of its strongest terms
MOST_SEEDS = 1000  # each round costs documents times topics
TOPICALITY_FLOOR = 0.1  # rare terms have no repeated company to be judged by


def topicality(vectors: Vectors) -> np.ndarray:
    """Say for each term how far its company differs from that of terms at large; 1 is the average.

    "Excel" comes with "cell" and "macro", and "problem" with anything. The measure is the relative entropy of
    the terms in the same documents. Each pair's first meeting is discounted, or rare terms would all win.
    """
    strongest = vectors.strongest(CONTEXT_TERMS)
    strongest = strongest.entries(rank_in_run(strongest.rows) < 2 * CONTEXT_TERMS)  # ties can be many
    terms, term_count = strongest.columns, vectors.shape[1]
    rank = rank_in_run(strongest.rows)
    earlier = terms[span_indices(np.arange(len(terms)) - rank, rank)]
    pairs = Vectors.counting(np.repeat(terms, rank), earlier, (term_count, term_count))
    company = np.bincount(terms, strongest.row_sizes()[strongest.rows] - 1, term_count)
    pairs = pairs.entries(pairs.values > 1)
    if not len(pairs.values):
        return np.ones(term_count)
    expected = company[pairs.rows] * company[pairs.columns] / company.sum()
    surprise = (pairs.values - 1) * np.log(np.maximum((pairs.values - 1) / expected, 1))
    total = pairs.row_sums(surprise) + np.bincount(pairs.columns, surprise, term_count)
    entropy = total / (company + company.sum() / len(terms))
    return entropy / (entropy[vectors.columns].mean() or 1) + TOPICALITY_FLOOR


def cover(vectors: Vectors) -> np.ndarray:
    """Label documents by seed. Each seed is the term that weighs most in the documents not yet taken."""
    strongest = vectors.strongest(SEED_TERMS)
    document_count, term_count = vectors.shape
    by_term, term_offsets = group(strongest.columns, term_count)
    sizes = strongest.row_sizes()
    starts, fewest = offsets_of(sizes), max(2, document_count // MOST_SEEDS)
    free = strongest.column_sizes()
    weight = np.bincount(strongest.columns, strongest.values, term_count)
    weight[free < fewest] = 0
    labels = np.full(document_count, UNCLUSTERED)
    for seed in range(MOST_SEEDS):
        if weight.max(initial=0) <= 0:
            break
        term = weight.argmax()
        documents = strongest.rows[by_term[term_offsets[term] : term_offsets[term + 1]]]
        documents = documents[labels[documents] == UNCLUSTERED]
        labels[documents] = seed
        taken = strongest.entries(span_indices(starts[documents], sizes[documents]))
        np.subtract.at(weight, taken.columns, taken.values)
        np.subtract.at(free, taken.columns, 1)
        weight[taken.columns[free[taken.columns] < fewest]] = 0
    return labels
