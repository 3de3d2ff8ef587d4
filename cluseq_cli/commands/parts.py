"""What the commands are built from: options in sections and in bundles, and the types of their values."""

import functools
import inspect
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import click
from click.core import ParameterSource

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.settings import STANDARD_STREAM

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
# Paths of these two types are checked against each other before a command starts.
INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True)
INPUT_OR_FOLDER = click.Path(exists=True, allow_dash=True)
OUTPUT = click.Path(dir_okay=False, readable=False, allow_dash=True)
COMMON = "Options"


class Option(click.Option):
    """An option that is listed under a heading of --help."""

    def __init__(self, *args: Any, section: str = COMMON, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section

    def get_help_extra(self, ctx: click.Context) -> Any:
        """Leave out the range of a number, which the error states when it matters."""
        return {key: value for key, value in super().get_help_extra(ctx).items() if key != "range"}


class Command(click.Command):
    """Lists the common options first, and refuses bad output paths before the work starts."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {COMMON: []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (entry := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", COMMON), []).append(entry)
        for heading, entries in sections.items():
            with formatter.section(heading):
                formatter.write_dl(entries)

    def invoke(self, ctx: click.Context) -> Any:
        from cluseq_cli.writing.files import check_outputs

        ctx.meta["started"] = time.perf_counter()
        inputs = list(paths_of(INPUT, INPUT_OR_FOLDER))
        if inputs.count(STANDARD_STREAM) > 1:
            raise CluseqError("standard input can be read only once, but - is given twice")
        check_outputs(paths_of(OUTPUT), inputs)
        return super().invoke(ctx)


command = functools.partial(click.command, cls=Command)
option = functools.partial(click.option, cls=Option)


def bundle(name: str, make: Callable[..., Any], *options: Decorator) -> Decorator:
    """Add `options` to a command, and hand it `make(their values)` as the one argument `name`.

    `make` takes the values by their names, and may take a bundle that is declared above this one.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def bundled(**values: Any) -> Any:
            taken = {key: values.pop(key) for key in inspect.signature(make).parameters if key in values}
            return function(**values, **{name: make(**taken)})

        return together(*options)(bundled)

    return decorate


def together(*decorators: Decorator) -> Decorator:
    """Apply decorators as if they were written one below the other."""
    return lambda function: functools.reduce(
        lambda inner, outer: outer(inner), reversed(decorators), function
    )


def only_for(what: str, applies: object, *names: str) -> None:
    """Refuse any of the named options that the user gave, unless it `applies`. `what` says when it would."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if not applies and parameter.name in names and was_given(parameter.name):
            raise CluseqError(f"{parameter.opts[-1]} applies only to {what}")


def was_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE


def paths_of(*types: click.ParamType) -> Iterator[str]:
    """Yield the running command's paths of these types."""
    context = click.get_current_context()
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        if parameter.type in types and value is not None:
            yield from value if isinstance(value, tuple) else [value]


def seconds_so_far() -> float:
    return time.perf_counter() - click.get_current_context().meta["started"]


def regex(text: str) -> str:
    """The type of an option that takes a regular expression."""
    if not text:
        raise ValueError("the pattern is empty")
    try:
        re.compile(text)
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return text
