"""The stemmer and the stop words of each language."""

import re
from collections.abc import Iterator, Sequence

from cluseq_cli.core.settings import LANGUAGES, TokenOptions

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
# The library's Greek is Ancient Greek. Its other lists lack these words, or have them in a wrong encoding.
_ADDED = {
    "arabic": """أن إن أنه أنها إلى إذا أو أي أما أمام أيضا أكثر أخرى أول أنا أنت نحن هم هن هل لقد ليس تلك
        هؤلاء كيف لماذا متى أين لو بل لي لك لهم لنا عنه فقط""",
    "danish": "kan så ved kun både også hvis mere hvordan hvorfor fordi",
    "dutch": "één onze jij jullie zullen zal kon moeten tussen waar waarom echter",
    "german": "beim seit schon sehr mehr immer wieder gegen ohne sei worden etwa",
    "greek": """ο η το οι τα του της των τον την τη τους τις ένας μία μια ένα ενός μιας έναν και κι ή είτε
        ούτε μήτε αλλά όμως ενώ αν εάν ότι πως πώς που πού όπου όπως όταν αφού επειδή γιατί διότι ώστε να θα
        ας δεν δε μην μη όχι ναι σε στο στον στη στην στα στους στις στου στης στων από με για προς κατά
        μετά πριν παρά χωρίς μέχρι έως ως σαν αντί μεταξύ μέσα έξω πάνω κάτω μαζί εγώ εσύ εμείς εσείς μου
        σου μας σας εμένα εσένα αυτός αυτή αυτό αυτοί αυτές αυτά αυτού αυτής αυτών αυτόν αυτήν αυτούς
        εκείνος εκείνη εκείνο εκείνοι εκείνες εκείνα οποίος οποία οποίο οποίοι οποίες οποίου οποίας οποίων
        οποίον οποίους ποιος ποια ποιο ποιοι ποιες τι κάτι τίποτα κάθε κάποιος κάποια κάποιο κάποιοι κανείς
        καμία κανένα όλος όλη όλο όλοι όλες όλα όλων όλους άλλος άλλη άλλο άλλοι άλλες άλλα ίδιος ίδια ίδιο
        είμαι είσαι είναι είμαστε είστε ήμουν ήταν έχω έχεις έχει έχουμε έχετε έχουν είχα είχε είχαν μπορεί
        μπορώ μπορούν πρέπει κάνει γίνει έγινε υπάρχει υπάρχουν πολύ πιο λίγο μόνο ακόμα ακόμη ήδη επίσης
        έτσι τότε τώρα εδώ εκεί πάντα ποτέ πότε πόσο τόσο όσο ίσως λοιπόν καθώς ωστόσο δηλαδή""",
    "hungarian": "is ő ők őket első elő előtt először előző felől következő",
    "polish": "każdy dużo ją jeśli",
    "romanian": """și în între într întrucât încât încă însă înainte înapoi împotriva după până fără să că
        căci dacă când cât câte câți câtva către lângă această aceeași același aceștia acești aceleași
        aceiași așa ăsta ăla ăștia ți îți își îmi îi îl mă vă ești sunteți aveți ați aș două său săi tău tăi
        noștri voștri noastră voastră toți toată mulți multă altă alții nicăieri oricând oricât niște adică
        deși totuși fiindcă decât""",
    "turkish": """altmış altı bazı beş birşey birşeyi kırk mı mi nasıl onları onların yetmiş şey şeyden şeyi
        şeyler şu şuna şunda şundan şunu o bunlar olarak olan oldu olduğu olur var yok değil kadar sonra
        önce ancak fakat göre eğer hangi böyle şöyle artık bile yine kendi""",
}
# The words of those lists that can be a topic.
_REMOVED = {
    "arabic": "زيارة قوة لقاء للامم",
    "portuguese": """caminho corrente desligado direita iniciar ligado nome povo tempo trabalhar trabalho
        valor verdade""",
    "russian": "жизнь люди мира процентов человек",
    "spanish": "cuenta empleo estado estados trabajar trabajo tiempo valor verdad",
}
# How the same words are also written: Greek in capitals has no accents, and Romanian often has cedillas.
_RESPELT = {"greek": ("άέήίόύώ", "αεηιουω"), "romanian": ("șț", "şţ")}


def stop_words(options: TokenOptions) -> Sequence[str]:
    return _listed(options.language) if options.stop_words is None else options.stop_words


def other_stop_words(language: str) -> Iterator[Sequence[str]]:
    """Yield the list of each other language."""
    return (_listed(other) for other in LANGUAGES if other != language)


def _listed(language: str) -> list[str]:
    if language == "english":
        return _ENGLISH.split()
    from stop_words import get_stop_words

    added = _ADDED.get(language, "")
    respelt = added.translate(str.maketrans(*_RESPELT.get(language, ("", ""))))
    words = {*added.split(), *respelt.split(), *(() if language == "greek" else get_stop_words(language))}
    return sorted(words.difference(_REMOVED.get(language, "").split()))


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
