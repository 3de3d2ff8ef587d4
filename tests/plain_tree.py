"""A probabilistic suffix tree as a dictionary from contexts to counts: slow, and easy to check by eye."""

import math
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from cluseq_cli.core.corpus import Sequences, symbol_type
from cluseq_cli.core.ragged import offsets_of
from cluseq_cli.engines.paper.rule import Rule
from cluseq_cli.model.model import Model
from cluseq_cli.pst.counting import background_of, count_forest
from cluseq_cli.pst.forest import Members
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing.characters import Characters

ALPHABET = tuple("?abcd")
texts = st.lists(st.text("aaabbbcd?", max_size=30), min_size=1, max_size=4)


class PlainTree:
    """Works on strings. `?` is the unknown symbol, and a class is named by its first letter."""

    def __init__(self, parameters, background, texts=()):
        self.parameters, self.background = parameters, background
        self.nodes = defaultdict(Counter)
        for text in texts:
            self.add(text)

    def contexts(self, before):
        """List the suffixes of `before` that a node could stand for, shortest first."""
        known = before.split("?")[-1]
        for letters in self.parameters.classes:
            known = known.translate(dict.fromkeys(map(ord, letters), letters[0]))
        return [known[len(known) - depth :] for depth in range(min(len(known), self.parameters.depth) + 1)]

    def add(self, text):
        for position, symbol in enumerate(text):
            if symbol != "?":
                for context in self.contexts(text[:position]):
                    self.nodes[context][symbol] += 1

    def probability(self, before, symbol):
        settings, estimate = self.parameters, self.background[symbol]
        for depth, context in enumerate(self.contexts(before)):
            node = self.nodes.get(context, Counter())
            if node.total() < (settings.significance if depth else 1):
                break
            weight = settings.smoothing[min(depth, len(settings.smoothing) - 1)]
            estimate = (node[symbol] + weight * estimate) / (node.total() + weight)
        estimate += settings.background_share * (self.background[symbol] - estimate)
        return (1 - len(self.background) * settings.p_min) * estimate + settings.p_min

    def null(self, text, position):
        reach, pseudocount = self.parameters.local_reach, self.parameters.local_pseudocount
        overall = self.background[text[position]]
        if not reach:
            return overall
        nearby = text[max(position - reach, 0) : position + reach + 1].count(text[position]) - 1
        return max(overall, (nearby + pseudocount * overall) / (2 * reach + pseudocount))

    def log_ratios(self, text):
        return [
            0.0 if symbol == "?" else math.log(self.probability(text[:at], symbol) / self.null(text, at))
            for at, symbol in enumerate(text)
        ]

    def similarity(self, text):
        return best_segment_score(self.log_ratios(text))


def best_segment_score(values):
    bounds = combinations(range(len(values) + 1), 2)
    return max((sum(values[start:stop]) for start, stop in bounds), default=-math.inf)


def encoded(texts, alphabet=ALPHABET):
    symbols = np.array([alphabet.index(letter) for letter in "".join(texts)], symbol_type(alphabet))
    return Sequences(symbols, offsets_of(np.array([len(text) for text in texts], np.int64)))


def model_of(parameters, families, alphabet=ALPHABET):
    """Build the real trees, one for each list of texts."""
    sequences = encoded([text for family in families for text in family], alphabet)
    sizes, background = (
        np.array([len(family) for family in families]),
        background_of(sequences, len(alphabet)),
    )
    members = Members.from_labels(np.repeat(np.arange(len(families)), sizes))
    return Model(
        preset="text",
        tokenizer=Characters(),
        alphabet=alphabet,
        background=background,
        parameters=parameters,
        rule=Rule(),
        forest=count_forest(parameters.estimator(alphabet, background), sequences, members, Workers(1)),
        names=tuple(f"family{number}" for number in range(len(families))),
        sizes=sizes,
        thresholds=np.zeros(len(families)),
        representatives=encoded([], alphabet),
        owners=np.empty(0, np.int64),
    )


def twin_of(model, texts):
    """Build the plain tree of `texts`, with a model's parameters and background."""
    return PlainTree(
        model.parameters, dict(zip(model.alphabet[1:], model.background[1:], strict=True)), texts
    )
