"""The options of the rival methods, for `cluster` and `compare`."""

from collections.abc import Collection

import click

from cluseq_cli.commands.parts import Decorator, bundle, only_for, option
from cluseq_cli.commands.settings import PAPER_OPTIONS, TREE_OPTIONS
from cluseq_cli.core.settings import LINKAGES, RivalOptions
from cluseq_cli.measures.table import MEASURES

SECTION = "Measures and rival methods"
_STEEPEST = 100  # keeps the scores of very long alignments within 32 bits
_MOST_STATES = 1000


def check_method_options(methods: Collection[str], *, linking: bool = True) -> None:
    """Refuse the options that none of `methods` takes."""
    takers = {"states": ["hmm"], "granularity": ["cluseq", "stc"], "levels": ["cluseq"], "by": ["cluseq"]}
    takers |= {name: ["cluseq-paper"] for name in PAPER_OPTIONS}
    takers |= {name: ["cluseq", "cluseq-paper"] for name in TREE_OPTIONS}
    for method, measure in MEASURES.items():
        for name in measure.options:
            takers.setdefault(name, []).append(method)
    for name, taking in takers.items():
        only_for(f"the method {' or '.join(taking)}", not set(taking).isdisjoint(methods), name)
    only_for("clustering by a pairwise measure", linking and MEASURES.keys() & methods, "linkage")


def _number(flag: str, least: int, most: int | None, explanation: str) -> Decorator:
    default = getattr(RivalOptions, flag.removeprefix("--").replace("-", "_"))
    kind = click.IntRange(least, most)
    return option(
        flag, type=kind, default=default, show_default=True, metavar="N", section=SECTION, help=explanation
    )


rival_options = bundle(
    "rivals",
    RivalOptions,
    option(
        "--linkage",
        type=click.Choice(LINKAGES),
        default=RivalOptions.linkage,
        show_default=True,
        section=SECTION,
        help="How far apart two clusters are, by a pairwise measure.",
    ),
    _number("--states", 1, _MOST_STATES, "hmm: the states of each model."),
    _number("--window", 1, None, "d2: the symbols in a window."),
    _number("--word", 1, None, "d2: the symbols in a word."),
    _number("--q", 1, None, "qgram: the symbols in a gram."),
    _number("--block-cost", 1, _STEEPEST, "block-edit: the cost of starting a block, in edits."),
    _number(
        "--match",
        1,
        _STEEPEST,
        "Alignment: equal symbols. Default: 5, or BLOSUM62 for proteins.",
    ),
    _number("--mismatch", -_STEEPEST, 0, "Alignment: unequal symbols. Default: -4."),
    _number(
        "--gap-open",
        1,
        _STEEPEST,
        "Alignment: the cost of a gap's first symbol. Default: 10, or 12 with BLOSUM62.",
    ),
    _number("--gap-extend", 1, _STEEPEST, "Alignment: the cost of each further one. Default: 1."),
)
