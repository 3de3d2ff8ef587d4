"""The ordered map on a `dask.distributed` cluster.

A map starts on this machine, which shows what a batch costs. Only one that is worth the round trips goes on
to the workers, with many batches to a task.

A map's function and shared arguments are pickled with their large arrays taken out. Each such *piece* is
named by its content, so it travels once however often and however deeply nested it is used, and an array
that changed between two maps is never mistaken for its old self.
"""

import hashlib
import io
import logging
import math
import pickle
import pkgutil
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from cluseq_cli import __version__
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.runtime.workers import Progress, Result, Workers

try:
    import cloudpickle
    import distributed
except ImportError:
    raise CluseqError("--scheduler needs Dask beside cluseq: pip install 'dask[distributed]'") from None

_SMALLEST_PIECE = 1 << 16  # bytes; less is not worth a message of its own
_MAPS_KEPT = 8  # a piece stays on the workers for so many maps after its last use: about one iteration
_TRIAL_BATCHES = 4
_WORTH_SENDING = 0.5  # processor seconds left in a map
_TASK_SECONDS = 0.1  # Dask spends some milliseconds on each task
_TASKS_PER_THREAD = 4  # in flight: enough to hide the round trips, and a bound on waiting results
_ATTEMPTS = 4  # at one batch, when the workers that held its data are lost
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 120  # batch systems start workers well after the scheduler
_POLL_SECONDS = 1
log = logging.getLogger(__name__)


class _Piece:
    """Bytes on their way. Arrays on workers must be aligned and writable, or kernels would compile anew."""

    def __init__(self, data: np.ndarray) -> None:
        self.data = data

    def __setstate__(self, state: dict[str, np.ndarray]) -> None:
        self.data = state["data"].copy()

    def __sizeof__(self) -> int:
        return self.data.nbytes


@dataclass
class _Sent:
    piece: distributed.Future
    holders: list[distributed.Future]
    last_map: int


class DaskWorkers(Workers):
    """Runs batches on the workers of the scheduler at `address`. `close` frees what they hold."""

    def __init__(self, address: str, threads: int | None = None, progress: Progress | None = None) -> None:
        super().__init__(threads, progress)
        self._address = address
        self._sent: dict[bytes, _Sent] = {}
        self._maps = 0
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise CluseqError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self._await_workers()
            self._check_versions()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._client.close()

    def _run(
        self, function: Callable[..., Result], shared: tuple[Any, ...], batches: Sequence[Any]
    ) -> Iterator[Result]:
        seconds = math.inf
        for taken, result in super()._run(_timed, (function, shared), batches[:_TRIAL_BATCHES]):
            seconds = min(seconds, max(taken, 1e-6))  # the others may have waited for compiled code
            yield result
        rest = batches[_TRIAL_BATCHES:]
        if not len(rest) or seconds * len(rest) < _WORTH_SENDING:
            yield from super()._run(function, shared, rest)
            return
        each = max(min(int(_TASK_SECONDS / seconds), len(rest) // sum(self._await_workers())), 1)
        tasks = [rest[start : start + each] for start in range(0, len(rest), each)]
        for results in self._on_workers(function, shared, tasks):
            yield from results

    def _on_workers(
        self, function: Callable[..., Result], shared: tuple[Any, ...], tasks: Sequence[Any]
    ) -> Iterator[list[Result]]:
        self._maps += 1
        self._sent = {
            key: sent for key, sent in self._sent.items() if self._maps - sent.last_map <= _MAPS_KEPT
        }
        pieces, finished, failures = _pieces_of((function, shared)), 0, 0
        while finished < len(tasks):
            try:
                for result in self._attempt(pieces, islice(tasks, finished, None)):
                    finished, failures = finished + 1, 0
                    yield result
            except distributed.KilledWorker:
                raise CluseqError(
                    "one batch killed several Dask workers; they may need more memory"
                ) from None
            except (CancelledError, ConnectionError, TimeoutError, distributed.comm.CommClosedError):
                failures += 1
                if failures == _ATTEMPTS:
                    raise CluseqError(f"the Dask workers at {self._address} keep getting lost") from None
                self._sent.clear()

    def _attempt(self, pieces: list[np.ndarray], tasks: Iterator[Any]) -> Iterator[Any]:
        """Dask redoes the batches of a lost worker by itself, but cannot bring back data that was sent."""
        threads = self._await_workers()
        sent = [self._send(piece, len(threads)) for piece in pieces]
        running: deque[distributed.Future] = deque()
        while True:
            for batches in islice(tasks, max(_TASKS_PER_THREAD * sum(threads) - len(running), 0)):
                arguments = (__version__, pickle.dumps(batches), *sent)
                running.append(self._client.submit(_run_task, *arguments, pure=False))
            if not running:
                return
            try:
                running[0].exception(_POLL_SECONDS)  # waits, without a limit on the time to fetch
            except TimeoutError:
                threads = self._await_workers()
            else:
                yield pickle.loads(running.popleft().result())

    def _send(self, piece: np.ndarray, worker_count: int) -> distributed.Future:
        key = hashlib.sha256(piece.data).digest()
        if key not in self._sent:
            future = self._client.scatter(_Piece(piece), broadcast=True, hash=False)
            # Dask drops the copies that no task waits for. These tasks wait for ever, one for each worker.
            never = {"a resource that no worker has": 1}
            holders = [
                self._client.submit(id, future, resources=never, pure=False) for _ in range(worker_count)
            ]
            self._sent[key] = _Sent(future, holders, self._maps)
        self._sent[key].last_map = self._maps
        return self._sent[key].piece

    def _await_workers(self) -> list[int]:
        """Return the threads of each worker, once there is one."""
        for poll in range(_WORKER_SECONDS // _POLL_SECONDS):
            try:
                if self._client.status != "running":
                    raise ConnectionError
                if threads := self._client.nthreads():
                    return list(threads.values())
            except OSError:
                raise CluseqError(f"lost the Dask scheduler at {self._address}") from None
            if poll == 0:
                log.info("waiting up to %d s for Dask workers", _WORKER_SECONDS)
            time.sleep(_POLL_SECONDS)
        raise CluseqError(f"the Dask scheduler has no workers; start some with: dask worker {self._address}")

    def _check_versions(self) -> None:
        question = (pkgutil.resolve_name, "cluseq_cli:__version__")
        found = self._client.run(*question, on_error="return")
        try:
            found[self._address] = self._client.run_on_scheduler(*question)  # it unpickles the tasks too
        except ImportError:
            found[self._address] = None
        for process, version in found.items():
            if not isinstance(version, OSError):  # as from a worker that was just lost
                _check_version(__version__, version if isinstance(version, str) else None, process)


def _check_version(ours: str, theirs: str | None, process: str) -> None:
    if theirs != ours:
        installed = f"cluseq {theirs}" if theirs else "no cluseq"
        raise CluseqError(f"the Dask process at {process} has {installed}; every machine needs cluseq {ours}")


def _pieces_of(call: tuple[Any, ...]) -> list[np.ndarray]:
    """Return the pickle of `call`, and then the large arrays that it refers to, all as bytes."""
    stream, arrays = io.BytesIO(), []

    def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _SMALLEST_PIECE:
            return True
        arrays.append(np.frombuffer(buffer.raw(), np.uint8))
        return False

    cloudpickle.Pickler(stream, protocol=5, buffer_callback=stays_in_pickle).dump(call)
    return [np.frombuffer(stream.getvalue(), np.uint8), *arrays]


def _timed(function: Callable[..., Result], shared: tuple[Any, ...], batch: Any) -> tuple[float, Result]:
    start, result = time.thread_time(), function(*shared, batch)
    return time.thread_time() - start, result


def _run_task(version: str, batches: bytes, call: _Piece, *arrays: _Piece) -> bytes:
    _check_version(version, __version__, distributed.get_worker().address)  # it may have joined late
    function, shared = pickle.loads(call.data.data, buffers=[piece.data for piece in arrays])
    return pickle.dumps([function(*shared, batch) for batch in pickle.loads(batches)])
