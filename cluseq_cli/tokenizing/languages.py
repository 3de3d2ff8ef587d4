"""The stemmer and the stop words of each language."""

import re
from collections.abc import Sequence

from cluseq_cli.core.settings import TokenOptions

# The library's English list holds nouns and names ("microsoft", "free", "null"), which are topics.
_ENGLISH = """
a about above across actually after again against ago all almost along already also although always am among
an and another any anybody anyone anything anyway anywhere are aren't around as at away be became because
become becomes been before behind being below besides best better between beyond both but by came can can't
cannot cant come comes could couldn't despite did didn't do does doesn't doesnt doing don't done dont down
during each eg either else enough especially etc even ever every everybody everyone everything few for from
further get gets getting give given gives go goes going gone good got had hadn't has hasn't have haven't
having he he'd he'll her here hers herself him himself his how however i i'd i'll i'm i've ie if in
including inside instead into is isn't it it'll its itself just least less let like likely made make makes
making many may maybe me might more most mostly mr mrs ms much must my myself near need needed needs neither
never no nobody none nor not nothing now of off often on once one ones only onto or other others otherwise
our ours ourselves out over own per perhaps please possible put quite rather really said same say saying
says see seem seemed seems several shall she she'd she'll should shouldn't since so some somebody someone
something sometimes soon still such take taken takes taking than that the their theirs them themselves then
there therefore these they they'd they'll they're they've thing things this those though through throughout
thus to together told too took toward towards two under unless until up upon us use used uses using versus
very via vs want wanted wants was wasn't way ways we we'd we'll we're we've well went were weren't what
whatever when whenever where whereas wherever whether which while who whoever whom whose why will with
within without won't would wouldn't yes yet you you'd you'll you're you've your yours yourself
"""


def stop_words(options: TokenOptions) -> Sequence[str]:
    if options.stop_words is not None:
        return options.stop_words
    if options.language == "english":
        return _ENGLISH.split()
    from stop_words import get_stop_words

    return get_stop_words(options.language)


def elision(language: str) -> re.Pattern[str] | None:
    """The article or pronoun that an apostrophe ties to the next word, on lines of one word each."""
    return re.compile(r"(?m)^\w{1,5}'(?=\w{3})") if language in ("catalan", "french", "italian") else None


def stems(words: list[str], stemmer: str, language: str) -> list[str]:
    """Stem words that are in lower case."""
    if stemmer == "snowball":
        from Stemmer import Stemmer

        return Stemmer(language, 0).stemWords(words)  # no cache: each word comes once
    if stemmer == "paice-husk":
        from cluseq_cli.tokenizing.paice_husk import stem

        return list(map(stem, words))
    return words
