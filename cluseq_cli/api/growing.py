"""New records join the clusters of a saved model, and those that fit none form more."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cluseq_cli.api.families import Families, engine_for
from cluseq_cli.api.saving import are_new_to, input_digests
from cluseq_cli.core.abundance import reads_of
from cluseq_cli.core.clustering import UNCLUSTERED, Clustering, kept_clusters
from cluseq_cli.core.corpus import Corpus, Sequences
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.paths import place
from cluseq_cli.core.ragged import rank_in_run
from cluseq_cli.core.records import Records
from cluseq_cli.core.settings import AUTO, Settings, TokenOptions
from cluseq_cli.engines.engine import Engine, FlatEngine, Job
from cluseq_cli.model.model import Model
from cluseq_cli.pst.counting import background_of
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.tokenizing.dna import on_strands
from cluseq_cli.tokenizing.vocabulary import corpus_of_symbols

_EARLIER = ""  # the source of a model's loners, which no file has
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Growth(Families):
    """Of the new records, and of the clusters that they are in."""

    @property
    def whole_model(self) -> Model:
        return self._learnt

    def marks(self) -> list[list[str]]:
        marks = self._learnt.rule.describe(self._learnt)
        return [marks[tree] for tree in self._kept.tolist()]


def settings_for_growing(model: Model, asked: Settings, granularity: str | None) -> Settings:
    """Return the settings that the model was made with. Any that the user has stated must agree."""
    if not model.rule.can_grow:
        raise CluseqError(
            f"a model of the {model.rule.engine} engine cannot grow; `score` places records in it"
        )
    identity, coverage = model.rule.redundancy
    if identity is not None and granularity:
        raise CluseqError("--granularity applies only to families, and the model was made with --identity")
    for name, stated, own in (
        ("preset", None if asked.preset == AUTO else asked.preset, model.preset),
        ("identity", asked.identity, identity),
        ("coverage", asked.coverage or None, None if identity is None else coverage),
        ("cut", asked.cut, model.cut),
        ("granularity", granularity, model.granularity or granularity),
    ):
        if stated not in (None, own):
            made = f"without --{name}" if own is None else f"with --{name} {own}"
            raise CluseqError(
                f"the model was made {made}, so it cannot grow with {stated}; leave the option out"
            )
    return Settings(
        model.preset,
        granularity=model.granularity or granularity or Settings.granularity,
        cut=model.cut,
        identity=identity,
        coverage=coverage,
        seed=asked.seed,
        tokens=TokenOptions(**model.tokenizer.options),
    )


def grow_texts(
    texts: Sequence[str], model: Model, settings: Settings, workers: Workers, records: Records | None = None
) -> Growth:
    """`settings` come from `settings_for_growing`. An input that the model has taken is only placed."""
    is_new = np.ones(len(texts), bool)
    if records and model.inputs:
        inputs = input_digests(records)
        is_new = are_new_to(model, inputs)
        if taken := [source for source, digest, _ in inputs if digest in model.inputs]:
            more = f" and {len(taken) - 1:,} more" if len(taken) > 1 else ""
            log.info(
                "the model has already taken %s%s, and does not grow by that again", place(taken[0]), more
            )
    corpus = model.tokenizer.tokenize(texts, workers=workers)
    sources, reads = (records.sources, reads_of(records.descriptions)) if records else ((), None)
    job = Job(corpus.spelt_in(model.alphabet), model.tokenizer, settings, workers, sources, reads, model)
    engine = engine_for(job)
    placed = engine.admit(job, model)
    if is_new.any() and (labels := engine.admit_together(job, model)) is not None:
        labels[corpus.sequence_of[~is_new]] = UNCLUSTERED
        model, placed = _with_late_members(job, model, placed, labels)
    placed = placed.for_records(corpus)
    rest = np.flatnonzero((placed.labels() == UNCLUSTERED) & is_new)
    grown, preference = model, np.zeros(len(texts))
    if len(rest):
        grown = _with_symbols_of(corpus, np.unique(corpus.sequence_of[rest]), model)
        job = replace(job, corpus=corpus.spelt_in(grown.alphabet), earlier=grown)
        grown, added, preference[rest] = _with_new_clusters(engine, job, grown, rest)
        if isinstance(engine, FlatEngine):
            # A record that an old cluster would put up with may fit a new one better.
            placed = grown.rule.place(grown, job.corpus, workers).for_records(corpus)
        else:
            placed = replace(placed, names=grown.names).with_rows(added)
    left = np.sort(corpus.sequence_of[(placed.labels() == UNCLUSTERED) & is_new])
    grown = replace(
        grown,
        sizes=grown.sizes + placed.rows(is_new[placed.record]).sizes(),
        unclustered=grown.unclustered + len(left),
        loners=grown.loners.followed_by(job.corpus.sequences.take(left)),
        granularity=settings.granularity,
    )
    used = np.unique(placed.cluster)
    shown = replace(placed.renumbered(used), names=tuple(grown.names[tree] for tree in used.tolist()))
    return Growth(shown, corpus, engine.is_random, grown, used, {}, preference)


def _with_late_members(
    job: Job, model: Model, placed: Clustering, labels: np.ndarray
) -> tuple[Model, Clustering]:
    """Those that `labels` admit and the rule does not become representatives, so that it will know them."""
    late = np.flatnonzero((labels != UNCLUSTERED) & (placed.labels() == UNCLUSTERED))
    strands, sequences = model.tokenizer.strands, job.corpus.sequences
    representatives = model.representatives.followed_by(on_strands(sequences.take(late), strands))
    model = model.with_representatives(
        representatives, np.append(model.owners, np.repeat(labels[late], strands))
    )
    return model, placed.with_rows(model.score_pairs(sequences, late, labels[late], job.workers))


def _with_new_clusters(
    engine: Engine, job: Job, model: Model, rest: np.ndarray
) -> tuple[Model, Clustering, np.ndarray]:
    """Cluster the `rest` of the job's records with the model's loners.

    Return the model with the clusters that hold a new record, and with their loners counted in; then the rows
    of the job's records, and the preference of each of the rest.
    """
    leftovers, loners = _leftovers(job, model.loners, rest), model.loners.size
    found = engine.find(leftovers)
    members = found.members.for_records(leftovers.corpus)
    homes = model.rule.homes(model, found.model)
    if len(forms := np.flatnonzero(homes != UNCLUSTERED)):
        model = model.with_representatives(
            model.representatives.followed_by(found.model.representatives.take(forms)),
            np.append(model.owners, homes[forms]),
        )
        members = members.rows(~np.isin(members.cluster, found.model.owners[forms]))
    best = members.best()
    is_wanted = np.isin(members.cluster, best.cluster[best.record >= loners])
    members = members.rows(is_wanted & ((members.record >= loners) | (rank_in_run(members.record) == 0)))
    kept = kept_clusters(members, engine.smallest_cluster, None)
    members = members.renumbered(kept)
    of_loners = members.labels()[:loners]
    joined = of_loners[of_loners != UNCLUSTERED]
    more = replace(found.model.take(kept, members.names), sizes=np.bincount(joined, minlength=len(kept)))
    grown = replace(
        model.with_more(more),
        rule=more.rule.after(model) if len(kept) else model.rule,
        names=model.names + _next_names(model.names, len(kept)),
        unclustered=max(model.unclustered - len(joined), 0),
        loners=model.loners.take(np.flatnonzero(of_loners == UNCLUSTERED)),
    )
    new = members.rows(members.record >= loners)
    new = replace(new, record=rest[new.record - loners], cluster=len(model.names) + new.cluster)
    preference = np.zeros(len(leftovers.corpus)) if found.preference is None else found.preference
    return grown, new, preference[leftovers.corpus.sequence_of[loners:]]


def _leftovers(job: Job, loners: Sequences, rest: np.ndarray) -> Job:
    """Return the job whose records are the loners and then the `rest` of this one's."""
    whole, rows = job.corpus, rest.tolist()
    sequences = loners.followed_by(whole.sequences.take(whole.sequence_of[rest]))
    corpus = corpus_of_symbols(sequences.symbols, sequences.lengths, whole.alphabet)
    if whole.flipped is not None:
        corpus = replace(corpus, flipped=np.append(np.zeros(loners.size, bool), whole.flipped[rest]))
    sources = [_EARLIER] * loners.size + [job.sources[row] for row in rows] if job.sources else []
    reads = None if job.reads is None else np.append(np.ones(loners.size, np.int64), job.reads[rest])
    return replace(job, corpus=corpus, sources=sources, reads=reads)


def _with_symbols_of(corpus: Corpus, chosen: np.ndarray, model: Model) -> Model:
    """Teach the model the symbols of the chosen sequences, and those that a tokenizer holds in reserve."""
    some, size, known = corpus.sequences.take(chosen), len(corpus.alphabet), set(model.alphabet)
    is_wanted = np.ones(size, bool)
    is_wanted[corpus.sequences.symbols] = False
    is_wanted[some.symbols] = True
    new = [number for number in np.flatnonzero(is_wanted).tolist() if corpus.alphabet[number] not in known]
    return model.widened(tuple(corpus.alphabet[number] for number in new), background_of(some, size)[new])


def _next_names(names: Sequence[str], count: int) -> tuple[str, ...]:
    """A model of labelled classes may have any names."""
    first = max([len(names), *(int(name) for name in names if name.isdecimal() and len(name) < 20)]) + 1
    return tuple(map(str, range(first, first + count)))
