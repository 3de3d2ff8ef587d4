"""The engine for logs. Templates decide where a message belongs, and the clusters' trees score it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from cluseq_cli.clustering.templates.evidence import THRESHOLDS, Lexicon
from cluseq_cli.clustering.templates.matching import Trie, closest, loosened
from cluseq_cli.clustering.templates.steps import Templates, learn_templates
from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.corpus import Corpus, Sequences, distinct
from cluseq_cli.core.settings import Settings
from cluseq_cli.core.workers import Workers
from cluseq_cli.pst.counting import background_of, count_forest
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.model import Model
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.pst.scoring import score_every_pair, score_pairs
from cluseq_cli.tokenizing.log_messages import MOST_TOKENS, PHRASE, VALUE, is_punctuation, outline_of

SMALLEST_CLUSTER = 1  # a message seen once is often the one that matters
WILDCARD = "<*>"
_NEW_WORD = "9"  # no template has this word
# One word all but fixes the next within a template, so short contexts and light smoothing do.
_TREE = TreeParameters(depth=1, smoothing=(1.0,))


def learn(corpus: Corpus, settings: Settings, workers: Workers) -> Model:
    one_scope = np.zeros(len(corpus), np.int64)
    lexicon = Lexicon.of(corpus.alphabet)
    found = learn_templates(corpus.sequences, one_scope, lexicon, THRESHOLDS[settings.granularity], workers)
    _, owners = distinct(_outlines(found.templates, corpus.alphabet))
    return _model(corpus, Members.from_labels(owners[found.labels]), found, owners, settings, workers)


def train(corpus: Corpus, members: Members, settings: Settings, workers: Workers) -> Model:
    messages, lexicon = corpus.sequences.take(members.sequence), Lexicon.of(corpus.alphabet)
    found = learn_templates(messages, members.tree, lexicon, THRESHOLDS[settings.granularity], workers)
    return _model(corpus, members, found, found.scopes, settings, workers)


def place(model: Model, corpus: Corpus, workers: Workers) -> Clustering:
    """A message that fits no template as it stands may still fit one with other names, or in outline."""
    lexicon, templates = _lexicon(model), model.representatives
    waiting = np.arange(len(corpus))
    pairs = [waiting[:0]]
    for loose in (False, True):
        if len(waiting):
            message, template = _trie(model, loose).matches(corpus.sequences.take(waiting), lexicon, workers)
            message, template = closest(message, template, templates, lexicon)
            pairs.append(waiting[message] * model.forest.size + model.owners[template])
            waiting = np.delete(waiting, message)
    pairs.append(_alike_in_outline(model, corpus, waiting))
    return _scored(model, corpus, np.unique(np.concatenate(pairs)), workers)


def score_all(model: Model, corpus: Corpus, workers: Workers) -> Clustering:
    return score_every_pair(model, corpus.sequences, workers)


def accepts(model: Model) -> bool:
    lengths = model.representatives.lengths
    sound_templates = ((lengths > 0) & (lengths <= MOST_TOKENS)).all()
    return model.preset == "log" and "evidence" in model.rule and bool(sound_templates)


def describe(model: Model) -> list[list[str]]:
    templates = _spelt(model.representatives, model.alphabet, WILDCARD, WILDCARD)
    marks: list[list[str]] = [[] for _ in model.names]
    for owner, template in zip(model.owners.tolist(), templates, strict=True):
        marks[owner].append(template)
    return [list(dict.fromkeys(templates)) for templates in marks]


def _outlines(templates: Sequences, alphabet: Sequence[str], unknown: str = VALUE) -> Iterator[str]:
    return map(outline_of, _spelt(templates, alphabet, VALUE, unknown))


def _spelt(templates: Sequences, alphabet: Sequence[str], wildcard: str, unknown: str) -> list[str]:
    spelling = np.array(
        [wildcard if token in (VALUE, PHRASE) else token or unknown for token in alphabet], object
    )
    symbols, offsets = templates
    # Punctuation carries the spaces around it; anything else is parted by one.
    is_bare = np.array([not is_punctuation(token) for token in alphabet])[symbols]
    pieces = np.where(is_bare & np.roll(is_bare, 1), (" " + spelling)[symbols], spelling[symbols]).tolist()
    return ["".join(pieces[start:stop]).strip() for start, stop in pairwise(offsets.tolist())]


def _model(
    corpus: Corpus,
    members: Members,
    found: Templates,
    owners: np.ndarray,
    settings: Settings,
    workers: Workers,
) -> Model:
    parameters = _TREE.changed(settings.tree, corpus.alphabet)
    background = background_of(corpus.sequences, len(corpus.alphabet))
    model = Model.blank("templates", corpus, settings, background, parameters)
    forest = count_forest(model.estimator, corpus.sequences, members, workers)
    commonest_first = np.argsort(-np.bincount(found.labels, corpus.weights[members.sequence]), kind="stable")
    model = model.with_trees(forest, evidence=found.threshold)
    return model.with_representatives(found.templates.take(commonest_first), owners[commonest_first])


def _lexicon(model: Model) -> Lexicon:
    if "lexicon" not in model.derived:
        model.derived["lexicon"] = Lexicon.of(model.alphabet)
    return model.derived["lexicon"]


def _trie(model: Model, loose: bool) -> Trie:
    name = "loose trie" if loose else "trie"
    if name not in model.derived:
        templates = model.representatives
        if loose:
            templates = loosened(templates, _lexicon(model), model.rule["evidence"])
        model.derived[name] = Trie.of(templates, np.flatnonzero(_lexicon(model).roles.phrase))
    return model.derived[name]


def _alike_in_outline(model: Model, corpus: Corpus, waiting: np.ndarray) -> np.ndarray:
    """Pair messages with the clusters that they differ from only in the form of their values."""
    if not len(waiting):
        return waiting
    if "outlines" not in model.derived:
        outlines = _outlines(model.representatives, model.alphabet)
        owners = model.derived["outlines"] = defaultdict(set)
        for outline, owner in zip(outlines, model.owners.tolist(), strict=True):
            owners[outline].add(owner)
    outlines = _outlines(corpus.sequences.take(waiting), model.alphabet, _NEW_WORD)
    pairs = [
        message * model.forest.size + owner
        for message, outline in zip(waiting.tolist(), outlines, strict=True)
        for owner in model.derived["outlines"].get(outline, ())
    ]
    return np.array(pairs, np.int64)


def _scored(model: Model, corpus: Corpus, pairs: np.ndarray, workers: Workers) -> Clustering:
    """Score pairs that are given as `message * trees + tree`."""
    message, tree = np.divmod(pairs, model.forest.size)
    members = Members(message, tree, model.forest.size)
    scores, segments = score_pairs(model.forest, model.estimator, corpus.sequences, members, workers)
    return Clustering(len(corpus), model.names, message, tree, scores, segments).best_first()
