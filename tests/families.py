"""Made-up families of proteins and DNA."""

import random
from collections import defaultdict

from cluseq_cli.presets import preset_named

PROTEIN, DNA = "ACDEFGHIKLMNPQRSTVWY", "ACGT"


def random_sequence(rng, length, letters=PROTEIN):
    return "".join(rng.choices(letters, k=length))


def mutated(rng, sequence, rate, letters=PROTEIN):
    """Substitute about `rate` of the letters, and delete or insert a few."""
    pieces = []
    for letter in sequence:
        draw = rng.random() / rate
        pieces.append(
            letter if draw > 1 else "" if draw < 0.02 else rng.choice(letters) * (1 + (draw < 0.04))
        )
    return "".join(pieces)


def family(seed, count, length, rate, letters=PROTEIN):
    rng = random.Random(seed)
    ancestor = random_sequence(rng, length, letters)
    return [mutated(rng, ancestor, rate, letters) for _ in range(count)]


def other_strand(sequence):
    return sequence.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def groups_of(labels, names=None):
    """The partition as a set of sets, without the unclustered."""
    groups = defaultdict(set)
    for name, label in zip(names or range(len(labels)), labels, strict=True):
        groups[label].add(name)
    return {frozenset(members) for label, members in groups.items() if label != -1}


def runs(*sizes):
    """The partition whose groups are consecutive runs of these sizes."""
    return groups_of([number for number, size in enumerate(sizes) for _ in range(size)])


def tokenize(texts, preset, options, alphabet=None):
    return preset_named(preset).tokenizer.with_options(options).tokenize(texts, alphabet)
