"""What `cluseq compare` does between its options and its output."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cluseq_cli.api.inputs import tokenizer_of
from cluseq_cli.api.models import load_model
from cluseq_cli.api.trials import run_trials, sample_of
from cluseq_cli.commands.compare_question import Question
from cluseq_cli.commands.judging import Judge
from cluseq_cli.commands.opening import open_inputs
from cluseq_cli.commands.options import Output
from cluseq_cli.commands.parts import INPUT_OR_FOLDER, only_for, paths_of, seconds_so_far
from cluseq_cli.commands.settings import TREE_OPTIONS
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import ReadOptions, Settings
from cluseq_cli.core.wording import counted, quoted
from cluseq_cli.evaluation.truth import Truth
from cluseq_cli.measures.pairs import Pairs, compare_all, compare_corpus, require_room
from cluseq_cli.runtime.workers import Workers
from cluseq_cli.writing import comparisons
from cluseq_cli.writing.files import open_output
from cluseq_cli.writing.matrix import pair_tables, write_matrix
from cluseq_cli.writing.newick import write_newick
from cluseq_cli.writing.page import write_comparison_page

log = logging.getLogger(__name__)


class Chosen(NamedTuple):
    """The records to compare."""

    names: list[str]
    short_names: list[str]
    texts: list[str]
    truth: Truth | None
    settings: Settings
    drawn_from: int  # more than there are texts, if they are a sample


class Compared(NamedTuple):
    names: list[str]
    short_names: list[str]
    item_of: np.ndarray  # each name's place in `pairs`
    pairs: Pairs


def read_chosen(
    paths: Sequence[str], question: Question, judge: Judge, reading: ReadOptions, settings: Settings
) -> Chosen:
    inputs, settings = open_inputs(paths, settings, reading)
    records = inputs.read_all()
    truth = judge.truth(records, reading.encoding)
    names, short_names = _names(records.ids, records.sources)
    kept = _with_ids(names, records.ids, question.ids)
    drawn_from = len(kept)
    if question.sample and question.sample < len(kept):
        drawn = sample_of([records.texts[record] for record in kept], question.sample, settings.seed)
        log.info("using a sample of %s of %s", f"{len(drawn):,}", counted(len(kept), "record"))
        kept = [kept[row] for row in drawn]
    names, short_names, texts = (
        [column[row] for row in kept] for column in (names, short_names, records.texts)
    )
    return Chosen(names, short_names, texts, truth and truth.take(kept), settings, drawn_from)


def write_methods(chosen: Chosen, question: Question, judge: Judge, output: Output, workers: Workers) -> None:
    classes = len(chosen.truth.names) if chosen.truth else None
    trials = run_trials(chosen.texts, question.methods, chosen.settings, classes, workers)
    judged = (judge.evaluate(chosen.truth, trial.clustering, method=trial.method) for trial in trials)
    evaluations = list(filter(None, judged))
    if judge.report:
        output.beside(judge.report).write_parts(map(comparisons.class_table, trials, evaluations))
    if question.html:
        inputs, contenders = list(paths_of(INPUT_OR_FOLDER)), comparisons.contenders(trials, evaluations)
        write_comparison_page(question.html, inputs, contenders, len(chosen.texts), chosen.drawn_from)
    output.write(comparisons.method_table(trials, evaluations))
    log.info(
        "%s, %s, in %.1f s",
        counted(len(chosen.texts), "record"),
        counted(len(trials), "method"),
        seconds_so_far(),
    )
    judge.conclude()


def pairs_of_records(chosen: Chosen, question: Question, workers: Workers) -> Compared:
    _, corpus = tokenizer_of(chosen.settings).fit(chosen.texts, workers)
    pairs = compare_corpus(corpus, question.methods[0], chosen.settings, workers)
    return Compared(chosen.names, chosen.short_names, corpus.sequence_of, pairs)


def pairs_of_models(paths: Sequence[str], question: Question, workers: Workers) -> Compared:
    from cluseq_cli.measures.divergence import between_models

    if question.view in ("methods", "explain") or question.methods[0] not in ("kl", "variational"):
        raise CluseqError(
            "models can be compared only by --pairs, --matrix or --newick, with --measure kl or variational"
        )
    only_for("records, not to models", False, "sample", "preset", *TREE_OPTIONS)
    models = list(map(load_model, paths))
    ids = [name for model in models for name in model.names]
    sources = [path for path, model in zip(paths, models, strict=True) for _ in model.names]
    names, short_names = _names(ids, sources)
    kept = _with_ids(names, ids, question.ids)
    if not kept:
        raise CluseqError("the models hold no trees")
    require_room(len(kept))
    comparer, sizes = between_models(models, np.array(kept), logarithmic=question.methods[0] == "kl")
    pairs = compare_all(comparer, sizes, question.methods[0], workers)
    names, short_names = ([column[tree] for tree in kept] for column in (names, short_names))
    return Compared(names, short_names, np.arange(len(kept)), pairs)


def write_pairs(compared: Compared, question: Question, settings: Settings, output: Output) -> None:
    names, short_names, item_of, pairs = compared
    if output.format in ("phylip", "newick"):
        pairs = pairs.distances()
    rows = (pairs.row(item)[item_of] for item in item_of)
    if question.view == "pairs":
        output.write_parts(pair_tables(names, rows))
    elif question.view == "matrix":
        with open_output(output.path) as stream:
            write_matrix(stream, short_names if output.format == "phylip" else names, rows, output.format)
    else:
        from cluseq_cli.measures.linkage import link

        merges = link(pairs, settings.rivals.linkage)
        with open_output(output.path) as stream:
            write_newick(stream, merges, names, item_of)
    kind = "distance" if output.format in ("phylip", "newick") else pairs.measure.kind
    count = counted(len(names) * (len(names) - 1) // 2, "pair")
    log.info("%s by %s, as a %s, in %.1f s", count, question.methods[0], kind, seconds_so_far())


def write_explanation(chosen: Chosen, output: Output) -> None:
    from cluseq_cli.measures.hasse import diagram

    if len(chosen.texts) != 2:
        raise CluseqError(
            f"--explain takes two records, not {len(chosen.texts):,}; choose them with --id A --id B"
        )
    as_given = replace(chosen.settings, tokens=replace(chosen.settings.tokens, strand="forward"))
    _, corpus = tokenizer_of(as_given).fit(chosen.texts)
    directions = []
    for one, other in (0, 1), (1, 0):
        referring, referred = (corpus.sequences.at(corpus.sequence_of[record]) for record in (one, other))
        spelt = ["(", *(corpus.alphabet[symbol] for symbol in referring.tolist()), ")"]
        edges = diagram(referring, referred, len(corpus.alphabet))
        directions.append(comparisons.Direction(chosen.names[one], chosen.names[other], spelt, edges))
    if output.format == "dot":
        with open_output(output.path) as stream:
            comparisons.write_diagrams(stream, directions)
    else:
        output.write_parts(map(comparisons.edge_table, directions))
    log.info("%s", comparisons.totals(directions))


def _names(ids: list[str], sources: list[str]) -> tuple[list[str], list[str]]:
    """Ids that several inputs share are told apart as SOURCE:ID, or in short by the input's number."""
    pairs = list(zip(sources, ids, strict=True))
    if len(set(pairs)) == len(set(ids)):
        return ids, ids
    number = {source: at for at, source in enumerate(dict.fromkeys(sources), 1)}
    return list(map(":".join, pairs)), [f"{number[source]}_{name}" for source, name in pairs]


def _with_ids(names: list[str], ids: list[str], wanted: Sequence[str]) -> list[int]:
    if missing := set(wanted).difference(names, ids):
        raise CluseqError(f"the input has no id {quoted(min(missing))}")
    among = set(wanted)
    return [row for row in range(len(ids)) if not among or names[row] in among or ids[row] in among]
