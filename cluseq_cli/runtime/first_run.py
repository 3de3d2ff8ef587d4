"""On the first run of each kind, spare cores compile the kernels that the run will come to.

numba compiles under one lock, so only other processes can help. They start from the end of the run's list,
and leave their code in the cache, where the run finds it. `make kernels` records the lists from the samples.
"""

import json
import os
import pkgutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numba import types

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.runtime.interpreters import in_new_interpreter
from cluseq_cli.runtime.kernels import cache_folder
from cluseq_cli.runtime.workers import Workers, usable_cores

LISTS = Path(__file__).with_suffix(".json")
_MOST_HELPERS = 3  # each takes some 200 MB, and repeats the compiling of what kernels have in common
_NICENESS = 10
_LONGEST_COMPILING = 60  # seconds; an older mark is that of a run that was killed


@contextmanager
def compiling_ahead(kind: str, workers: Workers) -> Iterator[None]:
    """Runs get help until one has come to its end, but not while another is getting it."""
    begun, done = (cache_folder() / f"{kind}.{state}" for state in ("begun", "done"))
    count = 0 if done.exists() else min(workers.threads - 1, usable_cores() - 1, _MOST_HELPERS)
    if count < 1 or not _take(begun):
        yield
        return
    calls = json.loads(LISTS.read_bytes()).get(kind, [])[:0:-1]
    for helper in range(min(count, len(calls))):
        threading.Thread(target=_help, args=[calls[helper::count]], daemon=True).start()
    try:
        yield
        with suppress(OSError):
            done.touch()
    finally:
        with suppress(OSError):
            begun.unlink()


def _take(mark: Path) -> bool:
    with suppress(OSError):
        if time.time() - mark.stat().st_mtime > _LONGEST_COMPILING:
            mark.unlink()
    try:
        mark.touch(exist_ok=False)
    except OSError:
        return False
    return True


def _help(calls: list[list[Any]]) -> None:
    with suppress(CluseqError, OSError):  # the run compiles whatever it does not find
        in_new_interpreter(_compile_all, calls)


def _compile_all(calls: Sequence[list[Any]]) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    for name, *arguments in calls:
        pkgutil.resolve_name(name).entry.compile(tuple(map(type_from, arguments)))


def described(kind: Any) -> Any:
    """Spell a numba type in JSON: a number, an array as "int64 2 C", a tuple as its class and its items."""
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout}{'' if kind.mutable else ' readonly'}"
    if isinstance(kind, types.BaseTuple):
        items: Any = kind  # numba's stubs do not say that it iterates
        made_by = getattr(kind, "instance_class", tuple)
        return [f"{made_by.__module__}:{made_by.__qualname__}", *map(described, items)]
    return str(kind)


def type_from(description: Any) -> Any:
    if isinstance(description, list):
        items = tuple(map(type_from, description[1:]))
        return types.BaseTuple.from_types(items, pkgutil.resolve_name(description[0]))
    name, *shape = description.split()
    item = types.boolean if name == "bool" else getattr(types, name)
    return types.Array(item, int(shape[0]), shape[1], readonly=len(shape) > 2) if shape else item
