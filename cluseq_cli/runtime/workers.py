"""The one ordered map behind all batch work."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import numpy as np

_BATCHES_EACH, _AT_ONCE_EACH = 12, 6  # for each thread
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # what is being done, batches finished, batches in all


def usable_cores() -> int:
    """Count the cores that this process may run on, within a container's or a job's quota."""
    from proclimits import get_cpu_limit

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(get_cpu_limit() or cores))


class Workers:
    """Runs batches on this machine's threads."""

    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        self.threads = threads or usable_cores()
        self._progress = progress
        self._pools: dict[
            int, ThreadPoolExecutor
        ] = {}  # by process, as a fork has none of its parent's threads

    def map(
        self, function: Callable[..., Result], shared: tuple[Any, ...], batches: Sequence[Any], doing: str
    ) -> Iterator[Result]:
        """Yield `function(*shared, batch)` for each batch, in order.

        The call may run on another machine: `function` lives at the top level of a module, and changes
        none of its arguments. `doing` names the work for the progress display.
        """
        for finished, result in enumerate(self._run(function, shared, batches), 1):
            if self._progress:
                self._progress(doing, finished, len(batches))
            yield result

    def map_by_turns(
        self, function: Callable[..., Result], shared: tuple[Any, ...], batches: Sequence[Any]
    ) -> Iterator[list[Result]]:
        """Like `map_nearby`, for results too large to pile up: a few are made whenever they are asked for."""
        for start in range(0, len(batches), step := _AT_ONCE_EACH * self.threads):
            yield list(self.map_nearby(function, shared, batches[start : start + step]))

    def batches(self, costs: "np.ndarray", least: float, most: float) -> list[tuple[int, int]]:
        """Give each thread a few batches, within bounds on their cost. No result may depend on the cuts."""
        from cluseq_cli.core.ragged import batches_by_cost

        return batches_by_cost(costs, min(max(costs.sum() / (_BATCHES_EACH * self.threads), least), most))

    def map_nearby(
        self, function: Callable[..., Result], shared: tuple[Any, ...], batches: Sequence[Any]
    ) -> Iterator[Result]:
        """Like `map`, for steps too brief to be shown or sent to another machine."""
        if len(batches) < 2 or self.threads == 1:
            return map(partial(function, *shared), batches)
        return Workers._run(self, function, shared, batches)

    def _run(
        self, function: Callable[..., Result], shared: tuple[Any, ...], batches: Sequence[Any]
    ) -> Iterator[Result]:
        # Long kernels never run on the main thread, which stays free to answer Ctrl-C.
        if (process := os.getpid()) not in self._pools:
            self._pools[process] = ThreadPoolExecutor(self.threads)
        return self._pools[process].map(partial(function, *shared), batches)


ONE_THREAD = Workers(1)  # for `map_nearby` inside a batch
