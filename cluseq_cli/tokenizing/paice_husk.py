"""The Paice/Husk stemmer (Paice, "Another stemmer", SIGIR Forum 24(3), 1990)."""

import re
from itertools import takewhile
from typing import NamedTuple

# In the paper's notation: the ending backwards, * if the word must be intact, the number of letters to
# remove, the letters to add, and > to go on or . to stop.
_TABLE = """
ai*2. a*1. bb1. city3s. ci2> cn1t> dd1. dei3y> deec2ss. dee1. de2> dooh4> e1> feil1v. fi2> gni3> gai3y. ga2>
gg1. ht*2. hsiug5ct. hsi3> i*1. i1y> ji1d. juf1s. ju1d. jo1d. jeh1r. jrev1t. jsim2t. jn1d. j1s. lbaifi6.
lbai4y. lba3> lbi3. lib2l> lc1. lufi4y. luf3> lu2. lai3> lau3> la2> ll1. mui3. mu*2. msi3> mm1. nois4j>
noix4ct. noi3> nai3> na2> nee0. ne2> nn1. pihs4> pp1. re2> rae0. ra2. ro2> ru2> rr1. rt1> rei3y> sei3y> sis2.
si2> ssen4> ss0. suo3> su*2. s*1> s0. tacilp4y. ta2> tnem4> tne3> tna3> tpir2b. tpro2b. tcud1. tpmus2.
tpec2iv. tulo2v. tsis0. tsi3> tt1. uqi3. ugo1. vis3j> vie0. vi2> ylb1> yli3y> ylp0. yl2> ygo1. yhp1. ymo1.
ypo1. yti3> yte3> ytl2. yrtsi5. yra3> yro3> yfi3. ycn2t> yca3> zi2> zy1s.
"""
_VOWELS = frozenset("aeiouy")


class _Rule(NamedTuple):
    ending: str
    intact_only: bool
    removed: int
    added: str
    final: bool


def _rules_by_last_letter() -> dict[str, list[_Rule]]:
    rules: dict[str, list[_Rule]] = {}
    for backwards, intact, removed, added, then in re.findall(r"([a-z]+)(\*?)(\d)([a-z]*)([>.])", _TABLE):
        rule = _Rule(backwards[::-1], bool(intact), int(removed), added, then == ".")
        rules.setdefault(backwards[0], []).append(rule)
    return rules


_RULES = _rules_by_last_letter()


def stem(word: str) -> str:
    """Stem a word in lower case."""
    current = word
    while rule := _first_rule(current, intact=current == word):
        current = current[: len(current) - rule.removed] + rule.added
        if rule.final:
            break
    return current


def _first_rule(word: str, *, intact: bool) -> _Rule | None:
    letters = word if word.isalpha() else "".join(takewhile(str.isalpha, word))
    for rule in _RULES.get(letters[-1:], ()):
        if word.endswith(rule.ending) and (intact or not rule.intact_only) and _leaves_a_stem(word, rule):
            return rule
    return None


def _leaves_a_stem(word: str, rule: _Rule) -> bool:
    left = len(word) - rule.removed
    return left >= 2 if word[0] in _VOWELS else left >= 3 and not _VOWELS.isdisjoint(word[1:3])
