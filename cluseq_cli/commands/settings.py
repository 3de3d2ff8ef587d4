"""The options that fill `Settings`, and the rules for when each applies."""

import logging
import math
import re
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from typing import Any

import click

from cluseq_cli import presets
from cluseq_cli.commands.documents import WORDS, document_options, word_options, word_tokens
from cluseq_cli.commands.options import READING, RUNNING, reading_options
from cluseq_cli.commands.parts import bundle, only_for, option, regex, together
from cluseq_cli.core.records import Layout
from cluseq_cli.core.settings import (
    AUTO,
    DNA_METHODS,
    GRANULARITIES,
    PaperOptions,
    Settings,
    TokenOptions,
    TreeOptions,
)

TREES, PAPER = "Trees (defaults follow the preset)", "With --method cluseq-paper"
TREE_OPTIONS = tuple(field.name for field in fields(TreeOptions))
PAPER_OPTIONS = tuple(field.name for field in fields(PaperOptions))
_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?([kmg]?)(?:i?b)?", re.IGNORECASE)


def _separator(text: str) -> str:
    if not text:
        raise ValueError("it cannot be empty")
    return "\t" if text == r"\t" else text


def _size(text: str) -> int:
    found = _SIZE.fullmatch(text)
    size = int(float(found[1]) * 1024 ** " kmg".index(found[2].lower() or " ")) if found else 0
    if size < 1:
        raise ValueError(f"{text!r} is not a size such as 500K or 5M")
    return size


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ValueError(f"{text!r} is not a share from 0 to 1; write 0.9 for 90%")


def check_identity_options(settings: Settings) -> None:
    only_for("runs with --identity", settings.identity is not None, "coverage")
    only_for("--method cluseq", settings.method == "cluseq", "identity")
    of_families = ("granularity", "levels", "clusters", *TREE_OPTIONS)
    only_for("families, not to --identity", settings.identity is None, *of_families)


def _token_options(
    strand: str,
    separator: str | None,
    masks: tuple[str, ...],
    stemmer: str | None,
    language: str,
    stop_words: str | None,
) -> TokenOptions:
    return replace(
        word_tokens(stemmer, language, stop_words), strand=strand, separator=separator, masks=masks
    )


def _preset(preset: str, unit: str | None) -> str:
    """`--tokens words` is another way to ask for that preset."""
    if unit and preset != AUTO:
        is_prose = {Layout.LINES, Layout.DOCUMENTS}.issuperset(presets.preset_named(preset).layouts)
        only_for("--preset text", is_prose, "unit")
    return unit or preset


def _tree_options(
    depth: int | None,
    significance: int | None,
    smoothing: str | None,
    p_min: float | None,
    max_bytes: int | None,
    pruning: str,
) -> TreeOptions:
    only_for("trees with a --max-memory", max_bytes, "pruning")
    return TreeOptions(depth, significance, smoothing, p_min, max_bytes, pruning)


def _trace(context: click.Context, parameter: click.Parameter, wanted: bool) -> None:
    logging.getLogger("cluseq_cli.trace").setLevel(logging.DEBUG if wanted else logging.NOTSET)


class Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value} is not a finite number", param, ctx)


preset_option = bundle(
    "preset",
    _preset,
    option(
        "--preset",
        type=click.Choice([AUTO, *presets.NAMES]),
        default=AUTO,
        help="The kind of input. Default: auto, which goes by the content.",
    ),
    option(
        "--tokens",
        "unit",
        type=click.Choice(["words"]),
        section=WORDS,
        help="The same as --preset words: read documents as `stc` does, with stemmed words as the symbols.",
    ),
)
granularity_option = option(
    "--granularity",
    type=click.Choice(GRANULARITIES),
    default="normal",
    help="More and tighter clusters, or fewer and wider. Default: normal.",
)
levels_option = option(
    "--levels",
    is_flag=True,
    help="Add the columns fine, normal and coarse: the clusters at each granularity.",
)
by_option = option(
    "--by",
    type=click.Choice(DNA_METHODS),
    help="For DNA: find only relatives, or only bins of like composition. Default: what suits each group.",
)
clusters_option = option(
    "--clusters",
    type=click.IntRange(1),
    metavar="K",
    help="End with K clusters. Default: as many as the data hold.",
)
identity_options = together(
    option(
        "--identity",
        type=_share,
        metavar="X",
        help="Remove redundancy in place of finding families: at least X of each member's letters are "
        "identical to its representative's. From 0.4 to 1 for proteins, and from 0.7 for DNA.",
    ),
    option(
        "--coverage",
        type=_share,
        default=Settings.coverage,
        metavar="C",
        help="With --identity: the alignment also spans C of the representative. Default: 0.",
    ),
)
separator_option = option(
    "--separator",
    type=_separator,
    metavar="TEXT",
    section=READING,
    help="What parts the events on a line. Default: white space.",
)

_tokens = bundle(
    "tokens",
    _token_options,
    option(
        "--strand",
        type=click.Choice(["both", "forward"]),
        default="both",
        section=READING,
        help="Whether DNA and its reverse complement count as one. Default: both.",
    ),
    separator_option,
    option(
        "--mask",
        "masks",
        type=regex,
        multiple=True,
        metavar="REGEX",
        section=READING,
        help="A variable part of log lines, beside those found anyway; repeatable.",
    ),
    word_options,
)
# How files become symbols: the arguments `reading` and `tokens`. Each bundle takes the one before it.
record_options = together(document_options, reading_options, _tokens)
tree_options = bundle(
    "tree",
    _tree_options,
    option("--depth", type=click.IntRange(0), metavar="N", section=TREES, help="The longest context."),
    option(
        "--significance",
        type=click.IntRange(1, 2**31 - 1),
        metavar="N",
        section=TREES,
        help="Use only contexts seen this often.",
    ),
    option(
        "--smoothing",
        type=click.Choice(["interpolated", "paper"]),
        section=TREES,
        help="Blend all depths, or use the longest significant context as published.",
    ),
    option(
        "--p-min",
        type=Number(0, 1, max_open=True),
        metavar="P",
        section=TREES,
        help="The least probability of any symbol.",
    ),
    option(
        "--max-memory",
        "max_bytes",
        type=_size,
        metavar="SIZE",
        section=TREES,
        help="Prune each tree to this size, such as 5M.",
    ),
    option(
        "--pruning",
        type=click.Choice(["smallest-count", "longest-label", "expected-vector"]),
        default=TreeOptions.pruning,
        section=TREES,
        help="Which nodes go first. Default: smallest-count.",
    ),
)
_paper_count = partial(option, type=click.IntRange(1), show_default=True, metavar="N", section=PAPER)
paper_options = bundle(
    "paper",
    PaperOptions,
    _paper_count(
        "-k",
        "--initial-clusters",
        default=PaperOptions.initial_clusters,
        help="Clusters seeded in the first iteration.",
    ),
    _paper_count(
        "-c",
        "--smallest-cluster",
        default=PaperOptions.smallest_cluster,
        help="Members of its own that a cluster needs.",
    ),
    option(
        "-t",
        "--threshold",
        type=Number(1),
        default=PaperOptions.threshold,
        show_default=True,
        metavar="T",
        section=PAPER,
        help="The first similarity threshold.",
    ),
    option("--keep-threshold", is_flag=True, section=PAPER, help="Do not move it towards the valley."),
    option(
        "--per-symbol", is_flag=True, section=PAPER, help="Read it as a ratio for each symbol of a record."
    ),
    _paper_count(
        "--samples",
        "samples_per_seed",
        default=PaperOptions.samples_per_seed,
        help="Records sampled for each seed.",
    ),
    option(
        "--order",
        type=click.Choice(["fixed", "random", "cluster"]),
        default=PaperOptions.order,
        show_default=True,
        section=PAPER,
        help="The order in which records are examined.",
    ),
)
trace_option = option(
    "--trace",
    is_flag=True,
    expose_value=False,
    callback=_trace,
    section=RUNNING,
    help="Print the clusters, threshold and moves of each iteration.",
)
