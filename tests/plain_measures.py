"""The pairwise measures, straight from their definitions. They take strings or lists; `?` is unknown."""

import math
from collections import Counter
from itertools import combinations, product

import numpy as np

from cluseq_cli.engines.hmm.baum_welch import Hmm

UNKNOWN = "?"


def marked(sequence, other):
    """List (symbol, position) for the two marks and the symbols that `other` has too."""
    common = set(other) - {UNKNOWN}
    kept = [(symbol, position) for position, symbol in enumerate(sequence, 1) if symbol in common]
    return [("(", 0), *kept, (")", len(sequence) + 1)]


def distance_table(referred, referring):
    table = {}
    for (first, start), (second, end) in combinations(marked(referred, referring), 2):
        table[first, second] = min(table.get((first, second), math.inf), end - start)
    return table


def hasse_edges(referring, referred):
    nodes, table = marked(referring, referred), distance_table(referred, referring)
    component, edges = list(range(len(nodes))), []
    for step in range(1, len(nodes)):
        for node in range(len(nodes) - step):
            (first, left), (second, right) = nodes[node], nodes[node + step]
            one, other = component[node], component[node + step]
            if (first, second) in table and one != other:
                component = [one if number == other else number for number in component]
                edges.append((left, right, step, abs(right - left - table[first, second])))
        if len(edges) == len(nodes) - 1:
            break
    return edges


def hasse_directed(referring, referred):
    return sum(1 / (step * (1 + difference)) for _, _, step, difference in hasse_edges(referring, referred))


def hasse(a, b):
    return (hasse_directed(a, b) + hasse_directed(b, a)) / 2


def hasse_normalized(a, b):
    return (hasse_directed(a, b) / (len(a) + 1) + hasse_directed(b, a) / (len(b) + 1)) / 2


def word_counts(sequence, length, unknown):
    """Count every word with an unknown symbol as `unknown`."""
    words = (tuple(sequence[start : start + length]) for start in range(len(sequence) - length + 1))
    return Counter(unknown if UNKNOWN in word else word for word in words)


def d2(a, b, window=5, word=2):
    def windows(sequence, side):
        starts = range(max(len(sequence) - window, 0) + 1)
        return [word_counts(sequence[start : start + window], word, side) for start in starts]

    pairs = product(windows(a, "in a"), windows(b, "in b"))
    return min(sum((x[key] - y[key]) ** 2 for key in x | y) for x, y in pairs)


def qgram(a, b, q=3):
    x, y = (word_counts(sequence, q, None) for sequence in (a, b))
    del x[None], y[None]
    return sum(x[key] * y[key] for key in x) / (math.hypot(*x.values()) * math.hypot(*y.values()) or 1)


def spelling_cost(source, target, jump):
    """Edit `source` into `target`, with the choice of moving the reading point anywhere for `jump`."""
    costs = [min(read, jump) for read in range(len(source) + 1)]
    for symbol in target:
        row = [costs[0] + 1]
        for read, other in enumerate(source):
            row.append(
                min(costs[read] + (other != symbol or other == UNKNOWN), costs[read + 1] + 1, row[-1] + 1)
            )
        costs = [min(cost, min(row) + jump) for cost in row]
    return costs[-1]


def levenshtein(a, b):
    return spelling_cost(a, b, math.inf)


def block_edit(a, b, block_cost=3):
    return max(spelling_cost(a, b, block_cost), spelling_cost(b, a, block_cost))


def divergence(trees, texts, term):
    """Average over the positions of both texts the `term`s of two plain trees' predictions there."""
    followers, weights, examples = {}, Counter(), {}
    for text in texts:
        known = [position for position, symbol in enumerate(text) if symbol != UNKNOWN]
        for position in known:
            context = trees[0].contexts(text[:position])[-1]
            followers.setdefault(context, set()).add(text[position])
            weights[context] += 1 / len(known) / 2
            examples[context] = text[:position]
    total = 0
    for context, symbols in followers.items():
        p, q = ([tree.probability(examples[context], symbol) for symbol in symbols] for tree in trees)
        rests = max(1 - sum(p), 1e-9), max(1 - sum(q), 1e-9)
        total += weights[context] * (sum(map(term, p, q)) + term(*rests))
    return total


def hmm_by_every_path(hmm, sequence):
    """Return the likelihood and the expected counts."""
    counts, total = Hmm(*(np.zeros(part.shape) for part in hmm)), 0.0
    for path in map(list, product(range(len(hmm.starts)), repeat=len(sequence))):
        used = path[:1], (path[:-1], path[1:]), (sequence, path)
        chance = math.prod(float(part[cells].prod()) for part, cells in zip(hmm, used, strict=True))
        total += chance
        for part, cells in zip(counts, used, strict=True):
            np.add.at(part, cells, chance)
    return total, Hmm(*(part / total for part in counts))
