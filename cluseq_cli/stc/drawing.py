"""The whole suffix tree as nodes and edges, for inputs small enough to look at."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluseq_cli.core import limits
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.stc.suffix_tree import SuffixTree
from cluseq_cli.tokenizing.words import WordTokens, split_words, word_spans

_END_MARK = "$"
_LONGEST_EDGE = 40  # symbols; the rest is left out, or the drawing would grow with the square of a text


class Branch(NamedTuple):
    """A node with the edge into it. Nodes are numbered from 1 in the order of their list; 0 is the root."""

    parent: int
    label: str
    documents: list[int]  # for a leaf: those that end with its suffix


def branches(documents: Sequence[str], tokens: WordTokens, *, characters: bool) -> list[Branch]:
    """Over characters, each line is a string. Over words each sentence is, with its stop words."""
    spelt, symbols, opens, owner = _characters(documents) if characters else _words(documents, tokens)
    if len(spelt) > limits.DRAWN_SYMBOLS:
        unit = "characters" if characters else "words"
        raise CluseqError(f"a tree over {len(spelt):,} {unit} is past the limit of {limits.DRAWN_SYMBOLS:,}")
    tree, joiner = SuffixTree.build(symbols, opens), "" if characters else " "

    def label(leaf: int, depth: int, stop: int, mark: list[str]) -> str:
        edge = spelt[tree.places[leaf] + depth : tree.places[leaf] + stop]
        return joiner.join([*edge[:_LONGEST_EDGE], *["..."] * (len(edge) > _LONGEST_EDGE), *mark])

    found: list[Branch] = []
    lowest, depths = np.zeros(len(symbols), np.int64), [0]  # the inner node above each leaf; nodes' depths
    for level in tree.levels():
        for first, leaf_count, depth in zip(level.first, level.leaf_count, level.depth, strict=True):
            found.append(Branch(int(lowest[first]), label(first, depths[lowest[first]], depth, []), []))
            lowest[first : first + leaf_count] = len(found)
            depths.append(depth)
    leaves: dict[tuple[int, int], Branch] = {}
    for leaf, parent in enumerate(lowest.tolist()):
        # Equal suffixes end at their parent, and share one leaf.
        key = parent, -1 if tree.lengths[leaf] == depths[parent] else leaf
        branch = Branch(parent, label(leaf, depths[parent], tree.lengths[leaf], [_END_MARK]), [])
        leaves.setdefault(key, branch).documents.append(int(owner[tree.places[leaf]]))
    return [*found, *leaves.values(), Branch(0, _END_MARK, [])]


class _Strings(NamedTuple):
    spelt: list[str]
    symbols: np.ndarray
    opens: np.ndarray
    owner: np.ndarray


def _words(documents: Sequence[str], tokens: WordTokens) -> _Strings:
    words = split_words(documents, tokens)
    spelt = [text[start:stop] for text in documents for start, stop in word_spans(text, tokens)]
    return _Strings(spelt, words.terms, words.opens, words.text_of)


def _characters(documents: Sequence[str]) -> _Strings:
    lines = [(number, line) for number, text in enumerate(documents) for line in text.splitlines()]
    spelt = [character for _, line in lines for character in line]
    opens = np.array([not column for _, line in lines for column in range(len(line))], bool)
    owner = np.array([number for number, line in lines for _ in line])
    return _Strings(spelt, np.array(list(map(ord, spelt)), np.int32), opens, owner)
