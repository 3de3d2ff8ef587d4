"""Sequences from random probabilistic suffix trees (Yang and Wang, section 6).

The paper does not say how its trees were made. Ours share one uniform root, so clusters differ only in what
follows a context, and an outlier is drawn from that root alone.
"""

import unicodedata
from collections import Counter
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.ragged import batches_by_cost, offsets_of
from cluseq_cli.core.wording import counted
from cluseq_cli.runtime.kernels import kernel
from cluseq_cli.simulation.sample import OUTLIER, Sample, equal_shares

LARGEST_ALPHABET = 2_000  # a tree's tables grow with the square
_DEPTH = 4
_NODES_PER_LEVEL = 0.75  # for each symbol of the alphabet, so that some contexts end at every level
_CONCENTRATION = 0.2  # of the Dirichlet prior on a node's vector: about a fifth of the symbols are likely
_UNIFORM_SHARE = 0.2  # of every vector, so that no context rules a symbol out
_TRIAL_SYMBOLS = 100  # for each symbol of the alphabet, drawn to see which contexts occur
_BATCH_SYMBOLS = 1_000_000
# Latin, Greek, Cyrillic, Armenian and phonetic small letters, then Chinese characters.
_LETTER_RANGES = (
    (0x61, 0x7B),
    (0x3B1, 0x3CA),
    (0x430, 0x450),
    (0x561, 0x587),
    (0x250, 0x2B0),
    (0x4E00, 0x9FA6),
)


class RandomTree(NamedTuple):
    """A row for each node; row 0 is the root."""

    children: np.ndarray  # the node whose context has one more symbol in front, or 0
    cumulative: np.ndarray  # the running sum of the next symbol's probabilities


def simulate_trees(
    *, count: int, length: int, alphabet_size: int, clusters: int, outliers: float, seed: int = 0
) -> Sample:
    """Draw `count` lines of `length` letters on average. `outliers` is the share that follows no tree."""
    if not 2 <= alphabet_size <= LARGEST_ALPHABET:
        raise CluseqError(f"--alphabet must be from 2 to {LARGEST_ALPHABET:,}")
    outlier_count = round(count * outliers)
    if count - outlier_count < clusters:
        members, wanted = counted(count - outlier_count, "sequence"), counted(clusters, "cluster")
        raise CluseqError(f"{members} cannot fill {wanted}; raise --count")
    random = np.random.default_rng(seed)
    sample = Sample(_lines(_root(alphabet_size), outlier_count, length, random), [OUTLIER] * outlier_count)
    for number, share in enumerate(equal_shares(count - outlier_count, clusters), 1):
        sample.texts.extend(_lines(random_tree(alphabet_size, random), share, length, random))
        sample.labels.extend([f"tree{number}"] * share)
    return sample.shuffled(random)


def letters(count: int) -> str:
    """Return letters that neither case folding nor any Unicode normalisation changes."""
    candidates = map(chr, chain.from_iterable(range(*bounds) for bounds in _LETTER_RANGES))
    stable = (letter for letter in candidates if unicodedata.normalize("NFKD", letter.casefold()) == letter)
    return "".join(islice(stable, count))


def random_tree(alphabet_size: int, random: np.random.Generator) -> RandomTree:
    """Grow a level at a time, from the contexts that the tree emits most: others would hardly ever be met."""
    tree, size = _root(alphabet_size), _TRIAL_SYMBOLS * alphabet_size
    level: dict[tuple[int, ...], int] = {(): 0}
    for depth in range(1, _DEPTH + 1):
        trial = draw(tree, np.array([0, size]), random.random(size)).tolist()
        met = zip(*(trial[start:] for start in range(depth)), strict=False)
        fresh = Counter(context for context in met if context[1:] in level)
        chosen = [context for context, _ in fresh.most_common(int(_NODES_PER_LEVEL * alphabet_size))]
        parents, level = level, {context: node for node, context in enumerate(chosen, len(tree.children))}
        for context, node in level.items():
            tree.children[parents[context[1:]], context[0]] = node
        vectors = random.dirichlet(np.full(alphabet_size, _CONCENTRATION), len(level))
        leaves = _leaves((1 - _UNIFORM_SHARE) * vectors + _UNIFORM_SHARE / alphabet_size)
        tree = RandomTree(*map(np.concatenate, zip(tree, leaves, strict=True)))
    return tree


def _root(alphabet_size: int) -> RandomTree:
    return _leaves(np.full((1, alphabet_size), 1 / alphabet_size))


def _leaves(vectors: np.ndarray) -> RandomTree:
    return RandomTree(np.zeros(vectors.shape, np.int32), vectors.cumsum(axis=1))


def _lines(tree: RandomTree, count: int, mean_length: int, random: np.random.Generator) -> list[str]:
    code_points = np.frombuffer(letters(tree.children.shape[1]).encode("utf-16-le"), "<u2")
    lengths = mean_length + random.integers(-(mean_length // 2), mean_length // 2, count, endpoint=True)
    lines: list[str] = []
    for first, stop in batches_by_cost(lengths, _BATCH_SYMBOLS):
        offsets = offsets_of(lengths[first:stop])
        text = code_points[draw(tree, offsets, random.random(offsets[-1]))].tobytes().decode("utf-16-le")
        lines.extend(text[start:end] for start, end in pairwise(offsets.tolist()))
    return lines


@kernel
def draw(tree: RandomTree, offsets: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Turn each of `chances`, from 0 to 1, into a symbol, by the longest context that is a node."""
    children, cumulative = tree
    symbols = np.empty(len(chances), np.int32)
    for index in range(len(offsets) - 1):
        for position in range(offsets[index], offsets[index + 1]):
            node, before = 0, position - 1
            while before >= offsets[index] and children[node, symbols[before]]:
                node, before = children[node, symbols[before]], before - 1
            symbol, span = 0, cumulative.shape[1]
            while span > 1:  # a binary search with no branch to mispredict
                half = span // 2
                symbol += half * (cumulative[node, symbol + half - 1] <= chances[position])
                span -= half
            symbols[position] = symbol
    return symbols
