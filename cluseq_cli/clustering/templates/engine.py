"""The engine for logs. Templates decide where a message belongs, and the clusters' trees score it."""

from itertools import pairwise

import numpy as np

from cluseq_cli.clustering.templates.evidence import SLOT, THRESHOLDS, Lexicon, owners_of
from cluseq_cli.clustering.templates.matching import Trie, closest, loosened
from cluseq_cli.clustering.templates.steps import Templates, learn_templates, number_equal
from cluseq_cli.core.clustering import Clustering, numbered
from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.ragged import offsets_of
from cluseq_cli.core.settings import Settings
from cluseq_cli.core.workers import Workers
from cluseq_cli.pst.counting import background_of, count_forest
from cluseq_cli.pst.forest import Members
from cluseq_cli.pst.model import Model
from cluseq_cli.pst.parameters import TreeParameters
from cluseq_cli.pst.scoring import score_pairs
from cluseq_cli.tokenizing.log_messages import MOST_TOKENS, is_punctuation

SMALLEST_CLUSTER = 1  # a message seen once is often the one that matters
WILDCARD = "<*>"
# One word all but fixes the next within a template, so short contexts and light smoothing do.
_TREE = TreeParameters(depth=1, smoothing=(1.0,))


def learn(corpus: Corpus, settings: Settings, workers: Workers) -> Model:
    one_scope = np.zeros(len(corpus), np.int64)
    lexicon = Lexicon.of(corpus.alphabet)
    found = learn_templates(corpus.sequences, one_scope, lexicon, THRESHOLDS[settings.granularity])
    _, owners = number_equal(_outlines(found.templates, lexicon), found.scopes)
    return _model(corpus, Members.from_labels(owners[found.labels]), found, owners, settings, workers)


def train(corpus: Corpus, members: Members, settings: Settings, workers: Workers) -> Model:
    messages, lexicon = corpus.sequences.take(members.sequence), Lexicon.of(corpus.alphabet)
    found = learn_templates(messages, members.tree, lexicon, THRESHOLDS[settings.granularity])
    return _model(corpus, members, found, found.scopes, settings, workers)


def place(model: Model, corpus: Corpus, workers: Workers) -> Clustering:
    """A message that fits no template as it stands may still fit one with another name in it."""
    lexicon, templates = _lexicon(model), model.representatives
    waiting = np.arange(len(corpus))
    pairs = [waiting[:0]]
    for loose in (False, True):
        if len(waiting):
            fits = _trie(model, loose).matches(corpus.sequences.take(waiting), lexicon)
            message, template = closest(*fits, templates, lexicon)
            pairs.append(waiting[message] * model.forest.size + model.owners[template])
            waiting = np.delete(waiting, message)
    return _scored(model, corpus, np.unique(np.concatenate(pairs)), workers)


def score_all(model: Model, corpus: Corpus, workers: Workers) -> Clustering:
    return _scored(model, corpus, np.arange(len(corpus) * model.forest.size), workers)


def accepts(model: Model) -> bool:
    lengths = model.representatives.lengths
    sound_templates = ((lengths > 0) & (lengths <= MOST_TOKENS)).all()
    return model.preset == "log" and "evidence" in model.rule and bool(sound_templates)


def describe(model: Model) -> list[list[str]]:
    lexicon = _lexicon(model)
    spelling = np.where(lexicon.is_open, WILDCARD, np.array(model.alphabet, object))
    symbols, offsets = model.representatives
    # Punctuation carries the spaces around it; anything else is parted by one.
    is_bare = np.array([not is_punctuation(token) for token in model.alphabet])[symbols]
    pieces = np.where(is_bare & np.roll(is_bare, 1), " " + spelling[symbols], spelling[symbols]).tolist()
    marks: list[list[str]] = [[] for _ in model.names]
    for owner, (start, stop) in zip(model.owners.tolist(), pairwise(offsets.tolist()), strict=True):
        marks[owner].append("".join(pieces[start:stop]).strip())
    return [list(dict.fromkeys(templates)) for templates in marks]


def _outlines(templates: Sequences, lexicon: Lexicon) -> Sequences:
    """Make one slot of each run of slots and values, and drop a run at the start, as a header would."""
    is_open = lexicon.is_open[templates.symbols]
    follows_open = np.roll(is_open, 1)
    follows_open[templates.offsets[:-1]] = True
    kept = ~(is_open & follows_open)
    lengths = np.bincount(owners_of(templates)[kept], minlength=templates.size)
    return Sequences(np.where(is_open, SLOT, templates.symbols)[kept], offsets_of(lengths))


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
    estimator = parameters.estimator(corpus.alphabet, background)
    records = corpus.weights[members.sequence]
    commonest_first = np.argsort(-np.bincount(found.labels, records), kind="stable")
    return Model(
        preset=settings.preset,
        tokens=settings.tokens,
        alphabet=corpus.alphabet,
        background=background,
        parameters=parameters,
        engine="templates",
        rule={"evidence": found.threshold},
        forest=count_forest(estimator, corpus.sequences, members, workers),
        names=numbered(members.tree_count),
        sizes=np.bincount(members.tree, records, members.tree_count).astype(np.int64),
        thresholds=np.zeros(members.tree_count),
        representatives=found.templates.take(commonest_first),
        owners=owners[commonest_first],
    )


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
        model.derived[name] = Trie.of(templates)
    return model.derived[name]


def _scored(model: Model, corpus: Corpus, pairs: np.ndarray, workers: Workers) -> Clustering:
    """Score pairs that are given as `message * trees + tree`."""
    message, tree = np.divmod(pairs, model.forest.size)
    members = Members(message, tree, model.forest.size)
    scores, segments = score_pairs(model.forest, model.estimator, corpus.sequences, members, workers)
    return Clustering(len(corpus), model.names, message, tree, scores, segments).best_first()
