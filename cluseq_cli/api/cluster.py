"""The job of `cluster`: families among the records of a request."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, cast

from cluseq_cli.api import options
from cluseq_cli.api.chimeras import blanked, find_chimeras
from cluseq_cli.api.families import Families
from cluseq_cli.api.growing import grow_texts, settings_for_growing
from cluseq_cli.api.inputs import check_method_options, open_records, settings_of
from cluseq_cli.api.judging import judged, truth_of
from cluseq_cli.api.models import model_from, open_for
from cluseq_cli.api.request import Request
from cluseq_cli.api.rivals import cluster_by_method
from cluseq_cli.api.summary import FamilyOutcome
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.records import Layout, Records
from cluseq_cli.core.settings import Settings, TokenOptions
from cluseq_cli.core.wording import quoted
from cluseq_cli.measures.table import MEASURES, RIVALS
from cluseq_cli.model.model import Model
from cluseq_cli.presets import preset_named
from cluseq_cli.reading.inputs import RecordSource
from cluseq_cli.runtime.first_run import compiling_ahead
from cluseq_cli.writing.files import check_outputs, locked

_TREES = options.names(options.TREES)
_OF_HIERARCHY = ("newick", "explain")
_SETTLED_BY_MODEL = (
    "clusters",
    "levels",
    "by",
    *_OF_HIERARCHY,
    *options.names(options.SYMBOLS + options.STEMS),
    *_TREES,
)
log = logging.getLogger(__name__)


def find_clusters(request: Request, *, wants_texts: bool = True) -> FamilyOutcome:
    """Unless the caller `wants_texts`, the records of proteins and DNA may come back without them."""
    settings, separator, earlier = settings_of(request), request.separator, None
    check_method_options(request, [settings.method])
    request.only_for("--method cluseq or cluseq-paper", settings.method not in RIVALS, "save_model")
    if request.from_model is None:
        _check_options(request)
        wants_dendrogram = any(name in request.given for name in _OF_HIERARCHY)
        settings = replace(
            settings, wants_dendrogram=wants_dendrogram, levels=settings.levels or bool(request.explain)
        )
        inputs, settings = open_records(request, settings)
    else:
        earlier = _model_to_grow(request)
        settings = settings_for_growing(earlier, settings, request.given.get("granularity"))
        separator = separator or settings.tokens.separator
        inputs, earlier = open_for(request, earlier)
        settings = replace(settings, fields=earlier.fields, tokens=TokenOptions(**earlier.tokenizer.options))
    _check_for_input(request, inputs, settings)
    way = settings.method, "identity" * bool(settings.identity), settings.by, "growing" * bool(earlier)
    request.enter_context(compiling_ahead("-".join(filter(None, (settings.preset, *way))), request.workers))
    records, texts = _read(inputs, settings, wants_texts or earlier is not None)
    truth = truth_of(request, records)
    explained = []
    if request.explain:
        from cluseq_cli.api.kinship import rows_of

        explained = rows_of(request.explain, records)
    screen, is_chimera = find_chimeras(request, records, settings, earlier)
    if chimeras := [records.ids[row] for row in explained if is_chimera[row]]:
        raise CluseqError(f"--explain: {quoted(chimeras[0])} is left out as a chimera; add --keep-chimeras")
    texts = blanked(records.texts, is_chimera) if screen else texts
    found = (
        grow_texts(texts, earlier, settings, request.workers, records)
        if earlier
        else cluster_by_method(texts, settings, request.workers, records)
    )
    values = None
    if request.values and isinstance(found, Families):
        from cluseq_cli.api.values import values_of

        values = values_of(records.texts, found.clustering.labels(), found.model)
    return FamilyOutcome(
        records,
        inputs.several,
        found.clustering,
        found.sequence_of,
        found.preference,
        found.levels,
        values,
        found.score_column,
        _parameters(settings, found.is_random)
        | {"from_model": request.from_model, "keep_chimeras": request.keep_chimeras or None},
        truth,
        judged(truth, found.clustering),
        found=found,
        screen=screen,
        is_chimera=is_chimera,
        layout=inputs.layout,
        settings=settings,
        separator=separator,
        workers=request.workers,
        earlier=earlier,
        explained=explained,
    )


def _read(inputs: RecordSource, settings: Settings, wants_texts: bool) -> tuple[Records, Sequence[str]]:
    """Tokenizers of residues go over the texts only once. Rivals and the search for chimeras do so again."""
    are_residues = inputs.layout == Layout.SEQUENCES and inputs.preset.identity is not None
    may_have_chimeras = inputs.preset.are_bases and settings.identity is None
    if wants_texts or not are_residues or may_have_chimeras or settings.method in RIVALS:
        records = inputs.read_all()
        return records, records.texts
    records, texts = inputs.read_apart()
    return records, cast(Sequence[str], texts)


def _check_for_input(request: Request, inputs: RecordSource, settings: Settings) -> None:
    has_templates = inputs.preset.layouts[0] == Layout.LOG and settings.method == "cluseq"
    request.only_for("the templates of logs", has_templates, "values")
    are_sequences = inputs.layout == Layout.SEQUENCES
    request.only_for("proteins and DNA", are_sequences, "core", "relabel")
    if request.given.get("format") == "clstr" and not are_sequences:
        raise CluseqError("the format clstr applies only to proteins and DNA")
    chosen = request.given.keys() & {
        "granularity",
        "levels",
        "clusters",
        "cut",
        "method",
        "identity",
        "from_model",
    }
    if inputs.several and inputs.preset.letters == "residues" and not (inputs.preset.are_bases or chosen):
        log.info("if each input is a genome, --granularity fine finds their orthologues")


def _check_options(request: Request) -> None:
    request.only_for("runs with --identity", request.identity is not None, "coverage")
    request.only_for("--method cluseq", request.method == "cluseq", "identity", "cut", *_OF_HIERARCHY)
    request.only_for("runs without --cut", request.cut is None, "granularity", "clusters")
    request.only_for("runs with --by distance, or without --by", request.by in (None, "distance"), "cut")
    request.only_for("runs without --by composition", request.by != "composition", "levels", *_OF_HIERARCHY)
    of_families = ("granularity", "levels", "clusters", "cut", "by", *_OF_HIERARCHY, *_TREES)
    request.only_for("families, not to --identity", request.identity is None, *of_families)


def _model_to_grow(request: Request) -> Model:
    """The model says how records are read and clustered. Only the grown model may take its place."""
    request.only_for("a new model, not to --from-model", False, *_SETTLED_BY_MODEL)
    request.only_for(
        "a new model; --from-model works by the default method", request.method == "cluseq", "method"
    )
    others = [path for path in request.paths("output") if path != request.given.get("save_model")]
    check_outputs(others, request.paths("earlier model"))
    if target := request.given.get("save_model"):
        request.enter_context(locked(target))  # until it is replaced, or one of two runs would be lost
    return model_from(request.from_model)


def _parameters(settings: Settings, is_random: bool) -> dict[str, Any]:
    """Leave out the options of other methods and presets, whose defaults would seem to have had a say."""
    method = settings.method
    parameters = {name: getattr(settings, name) for name in ("preset", "method", "clusters")}
    parameters |= {"seed": settings.seed} if is_random else {}
    if method in RIVALS:
        names = ("linkage", *MEASURES[method].options) if method in MEASURES else ("states",)
        known = asdict(settings.rivals) | asdict(settings.tree)
        parameters |= {name: known[name] for name in names}
    elif settings.identity is not None:
        parameters |= {"identity": settings.identity, "coverage": settings.coverage}
    else:
        level = {"granularity": settings.granularity} if settings.cut is None else {"cut": settings.cut}
        parameters |= level | {"by": settings.by} if method == "cluseq" else asdict(settings.paper)
        parameters |= asdict(settings.tree) | ({} if settings.tree.max_bytes else {"pruning": None})
    tokens = {
        name: getattr(settings.tokens, name) for name in preset_named(settings.preset).tokenizer.options
    }
    return parameters | {name: value for name, value in tokens.items() if value or name != "message_fields"}
