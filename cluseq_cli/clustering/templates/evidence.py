"""How strongly a word, and the place where it stands, suggest a variable.

A place becomes a slot when the weights of the distinct words seen there, times the factors of the place and
of the message around it, reach the threshold. A plain word in an ordinary place counts 1.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from cluseq_cli.core.corpus import UNKNOWN, Sequences
from cluseq_cli.core.ragged import rank_in_run
from cluseq_cli.tokenizing.log_messages import KIND_KEY, LETTER, PHRASE, VALUE

Role = TypeVar("Role")
SLOT = UNKNOWN  # in a template: any word or value
THRESHOLDS = {"fine": 15.0, "normal": 5.0, "coarse": 2.0}

PLAIN_WEIGHT = 1.0
VALUE_WEIGHT = 4.0  # where one line has a value, one plain word in another is enough
_NAME_WEIGHT = 2.5  # two files or hosts are enough
_STATE_WEIGHT = 0.3  # verbs and states are what tells one event from the next
_NAME = re.compile(r"[^.@/]+[.@/].*(?<!Exception)(?<!Error)")
_STATE = re.compile(
    r"[A-Z_]+|.{2,}(?:ed|ing|ly|ful|able)|.*(?:Exception|Error)|(?i:not?|ok|on|off|in|out|up|down)"
)

_STRONG_CUE = re.compile(
    r"(?i:for|from|by|user|username|account|host|hostname|named)|.*= ?|.*[ =(:]['\"`]|.*[\[<]"
)
_WEAK_CUE = re.compile(
    r"(?i:as|at|on|name|server|client|node|peer|group|role|table|database|queue|topic|bucket|tenant|customer"
    r"|project|service|job|device|interface|process|package|module|of|into|worker|app|container|pod"
    r"|domain|region|zone|volume|channel|plugin)"
)
_VERB_CUE = re.compile(r"(?i:not|cannot|can't|couldn't|will|must|should)")
# Then "to", then a verb.
_INFINITIVE_CUE = re.compile(r"(?i:failed|unable|trying|attempting|about|going|ready)")
_AFTER_STRONG_CUE = 2.5  # two plain words are enough
_AFTER_WEAK_CUE = 1.7  # three are
_AFTER_VERB_CUE = 0.4  # cannot read, cannot write
_AFTER_KIND_KEY = 0.1  # as in action=deny
_OPENING = 0.4  # the first word is mostly the verb or the subject of the message
_OPENING_NAME = 0.85  # a name there may be the part of the program that speaks: three are enough
# By the number of constant words left: the less two messages share, the less their difference says.
_SUPPORT = np.array([0.0, 0.25, 0.8, 1.0])


class PhraseRoles(NamedTuple, Generic[Role]):
    """What a symbol can mean for a value of several words."""

    phrase: Role  # it stands for one
    opens_quote: Role  # but not a field's: a phrase that the tokenizer leaves there is the message
    quote: Role
    colon: Role
    outcome: Role  # it says what happened, so that a colon further on brings the reason
    level: Role  # but right before a colon it says no more than a level does
    headline: Role  # as the first word it says what happened, and a title may follow
    title: Role
    link: Role  # it is no part of a name


_PHRASE_ROLES = PhraseRoles(
    phrase=PHRASE,
    opens_quote=r"""[^"']*(?:[ (\[]["'`]| \()""",
    quote=r"""(?=.*["'`()])\W+""",
    colon=r"\W*: |\] ",
    outcome=r"(?i:.{3,}ed|failure|error|cannot|can't|couldn't|not|unable|reason)",
    level="(?i:error)",
    headline=r"[A-Z][a-z]+(?:ed|ing)",
    title=r"[A-Z].*|.+\..+",
    link=r"[\W_]+|[a-z]{3,}ed|to|from|for|with|by|on|at|in|as|is|was|are|has|not",
)


@dataclass(frozen=True)
class Lexicon:
    """What the spelling of each symbol says."""

    weight: np.ndarray  # 0 for punctuation, which never varies
    is_word: np.ndarray  # neither punctuation, nor a value, nor a slot
    cue: np.ndarray  # the factor of the place after it: above 1 if a name tends to follow
    is_kind_key: np.ndarray  # as a key, its value says what happened
    assigns: np.ndarray  # it may stand between a key and its value
    takes_infinitive: np.ndarray
    roles: PhraseRoles[np.ndarray]

    @classmethod
    def of(cls, alphabet: Sequence[str]) -> "Lexicon":
        weight = np.array(list(map(_weight_of, alphabet)))
        cue = np.array(list(map(_cue_of, alphabet)))
        is_kind_key = np.array([bool(KIND_KEY.search(token)) for token in alphabet])
        takes_infinitive = _matching(_INFINITIVE_CUE, alphabet)
        roles = PhraseRoles(*(_matching(pattern, alphabet) for pattern in _PHRASE_ROLES))
        is_word = (weight > 0) & (weight != VALUE_WEIGHT)
        return cls(
            weight, is_word, cue, is_kind_key, _matching(r".*[=:].*", alphabet), takes_infinitive, roles
        )

    def with_names(self, symbols: np.ndarray) -> "Lexicon":
        """Learn that these plain words are names, having seen them vary."""
        weight = self.weight.copy()
        weight[symbols[weight[symbols] == PLAIN_WEIGHT]] = _NAME_WEIGHT
        return replace(self, weight=weight)

    @property
    def is_open(self) -> np.ndarray:
        """For each symbol: it is a value or a slot."""
        return self.weight == VALUE_WEIGHT

    def place_factors(self, templates: Sequences) -> np.ndarray:
        """Return the factor of every position of every template."""
        symbols = templates.symbols
        factors, after_mark = np.roll(self.cue[symbols], 1), np.roll(self.weight[symbols] == 0, 1)
        before_word = np.roll(self.is_word[symbols], -1)
        before_word[templates.offsets[1:] - 1] = False
        factors[after_mark & before_word] = 1  # this quote or bracket opens a phrase, not a name
        two_before = np.where(rank_in_run(owners_of(templates)) >= 2, np.roll(symbols, 2), SLOT)
        factors[np.roll(self.assigns[symbols], 1) & self.is_kind_key[two_before]] = _AFTER_KIND_KEY
        factors[~after_mark & self.takes_infinitive[two_before] & (factors == 1)] = _AFTER_VERB_CUE
        starts = templates.offsets[:-1]
        factors[starts] = np.where(self.weight[symbols[starts]] == _NAME_WEIGHT, _OPENING_NAME, _OPENING)
        return factors

    def word_counts(self, templates: Sequences) -> np.ndarray:
        return np.bincount(owners_of(templates)[self.is_word[templates.symbols]], minlength=templates.size)


def support(constant_words: np.ndarray) -> np.ndarray:
    """Return the factor of messages that share so many words."""
    return _SUPPORT[np.clip(constant_words, 0, len(_SUPPORT) - 1)]


def owners_of(templates: Sequences) -> np.ndarray:
    """Return the template of every position."""
    return np.repeat(np.arange(templates.size), templates.lengths)


def _matching(pattern: str | re.Pattern[str], alphabet: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(re.compile(pattern).fullmatch, alphabet), bool, len(alphabet))


def _cue_of(token: str) -> float:
    if _STRONG_CUE.fullmatch(token):
        return _AFTER_STRONG_CUE
    if _VERB_CUE.fullmatch(token):
        return _AFTER_VERB_CUE
    return _AFTER_WEAK_CUE if _WEAK_CUE.fullmatch(token) else 1.0


def _weight_of(token: str) -> float:
    if token in ("", VALUE, PHRASE):
        return VALUE_WEIGHT
    if not LETTER.search(token):
        return 0.0
    if _NAME.fullmatch(token):
        return _NAME_WEIGHT
    return _STATE_WEIGHT if _STATE.fullmatch(token) else PLAIN_WEIGHT
