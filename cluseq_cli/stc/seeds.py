"""The first topics: base clusters that cover the documents, or among few articles, those most alike."""

import numpy as np

from cluseq_cli.core.clustering import UNCLUSTERED
from cluseq_cli.core.ragged import batches_by_cost, group, rank_in_run, span_indices
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.stc.vectors import Vectors

CONTEXT_TERMS = 20  # of each document, the strongest; the work grows with their square
SEED_TERMS = 10  # a long document joins a seed only by one of its strongest terms
MOST_SEEDS = 1000  # each round costs documents times topics
TOPICALITY_FLOOR = 0.1  # rare terms have no repeated company to be judged by
_MOST_PASSES = 10  # of gathering; it mostly ends after three or four
_BATCH_PAIRS = 200_000


def topicality(vectors: Vectors, workers: Workers) -> np.ndarray:
    """Say for each term how far its company differs from that of terms at large; 1 is the average.

    "Excel" comes with "cell" and "macro", and "problem" with anything. The measure is the relative entropy of
    the terms in the same documents. Each pair's first meeting is discounted, or rare terms would all win.
    """
    strongest = vectors.strongest(CONTEXT_TERMS)
    strongest = strongest.entries(rank_in_run(strongest.rows) < 2 * CONTEXT_TERMS)  # ties can be many
    terms, term_count = strongest.columns, vectors.shape[1]
    pairs = _repeated_pairs(strongest, workers)
    company = np.bincount(terms, strongest.row_sizes[strongest.rows] - 1, term_count)
    if not len(pairs.values):
        return np.ones(term_count)
    expected = company[pairs.rows] * company[pairs.columns] / company.sum()
    surprise = (pairs.values - 1) * np.log(np.maximum((pairs.values - 1) / expected, 1))
    total = pairs.row_sums(surprise) + np.bincount(pairs.columns, surprise, term_count)
    entropy = total / (company + company.sum() / len(terms))
    return entropy / (entropy[vectors.columns].mean() or 1) + TOPICALITY_FLOOR


def _repeated_pairs(vectors: Vectors, workers: Workers) -> Vectors:
    """Count the documents that hold a term and an earlier one, where there are several."""
    rank, term_count = rank_in_run(vectors.rows), vectors.shape[1]
    by_term, offsets = group(vectors.columns, term_count)

    def count(terms: tuple[int, int]) -> tuple[np.ndarray, ...]:
        entries = by_term[offsets[terms[0]] : offsets[terms[1]]]
        earlier = vectors.columns[span_indices(entries - rank[entries], rank[entries])]
        pairs = Vectors.counting(np.repeat(vectors.columns[entries], rank[entries]), earlier, vectors.shape)
        pairs = pairs.entries(pairs.values > 1)
        return pairs.rows, pairs.columns, pairs.values

    batches = batches_by_cost(np.bincount(vectors.columns, rank, term_count), _BATCH_PAIRS)
    found = zip([rank[:0]] * 3, *workers.map_nearby(count, (), batches), strict=True)
    rows, columns, counts = map(np.concatenate, found)
    return Vectors(rows, columns, counts, (term_count, term_count))


def cover(vectors: Vectors) -> np.ndarray:
    """Label documents by seed. Each seed is the term that weighs most in the documents not yet taken."""
    strongest = vectors.strongest(SEED_TERMS)
    document_count, term_count = vectors.shape
    by_term, term_offsets = group(strongest.columns, term_count)
    sizes = strongest.row_sizes
    starts, fewest = strongest.offsets, max(2, document_count // MOST_SEEDS)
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


def gather(vectors: Vectors, lift: float) -> np.ndarray:
    """Start each document alone, and move one at a time to the group that is most like it beyond chance.

    This is the first phase of the Louvain method, with `lift` as its resolution. It compares all pairs.
    """
    dense = np.zeros(vectors.shape, np.float32)
    dense[vectors.rows, vectors.columns] = vectors.values
    links = (dense @ dense.T).astype(float)
    np.fill_diagonal(links, 0)
    reach = links.sum(axis=1)
    links -= lift * np.outer(reach, reach) / (reach.sum() or 1)
    np.fill_diagonal(links, 0)
    labels, pull = np.arange(len(links)), links.copy()  # of each group, on each document
    for _ in range(_MOST_PASSES):
        before = labels.copy()
        for document, own in enumerate(before):
            best = pull[:, document].argmax()
            if pull[best, document] > pull[own, document] + 1e-9:
                pull[own] -= links[document]
                pull[best] += links[document]
                labels[document] = best
        if np.array_equal(labels, before):
            break
    return labels
