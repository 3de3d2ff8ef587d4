"""Where the visible text of a page stands in its HTML or Markdown. Neither parser keeps positions."""

import re
from bisect import bisect_left, bisect_right

from rapidfuzz.distance import Levenshtein

# An entity counts as a word, and so does each character of the scripts that have no spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+|&#?\w+;")
# What may repeat the visible words without being them: scripts, menus, comments, tags and link targets.
_UNSEEN = re.compile(
    r"<(script|style|nav|footer|aside)\b(?>(?:[^<]++|<(?!/?\1\b))*)</\1>|<!--(?>(?:[^-<]++|-(?!->))*)-->"
    r"|</?[a-z][^<>]*+>|\]\([^()\s]*+\)",
    re.IGNORECASE,
)


class MarkupPlaces:
    """Aligns the words of a page's text with those of its markup."""

    def __init__(self, text: str, markup: str) -> None:
        seen = list(_WORD.finditer(text))
        written = list(_WORD.finditer(_UNSEEN.sub(lambda unseen: " " * len(unseen[0]), markup)))
        words = ([word[0] for word in side] for side in (seen, written))
        blocks = Levenshtein.opcodes(*words, score_hint=abs(len(written) - len(seen))).as_matching_blocks()
        self._seen = [word.start() for word in seen]
        self._written = [word.span() for word in written] or [(0, len(markup))]
        pairs = [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]
        self._pairs = [(-1, -1), *pairs, (len(seen), len(written))]

    def of(self, start: int, stop: int) -> tuple[int, int]:
        """Locate a slice of the text. A word that tags or entities cut up lies between its neighbours."""
        first = self._partners(bisect_right(self._seen, start) - 1)[0]
        last = self._partners(bisect_left(self._seen, stop) - 1)[1]
        first = min(max(first, 0), len(self._written) - 1)
        return self._written[first][0], self._written[max(first, last)][1]

    def _partners(self, word: int) -> tuple[int, int]:
        """Return the first and the last written word that may stand for a seen one."""
        after = bisect_left(self._pairs, (word,))
        seen, written = self._pairs[after]
        return (written, written) if seen == word else (self._pairs[after - 1][1] + 1, written - 1)
