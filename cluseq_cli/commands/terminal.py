"""What a run says on standard error: messages and progress."""

import io
import logging
import sys
import time
from collections.abc import Callable
from typing import Any

from cluseq_cli.core.wording import escaped

_PATIENCE = 0.5  # seconds; shorter work gets no bar, and so never waits for rich to load
_package_log = logging.getLogger("cluseq_cli")


class ProgressBar:
    """One bar for the work in hand, which vanishes when that is done. It serves as `Workers`' progress."""

    def __init__(self) -> None:
        self._display: Any = None
        self._started = 0.0
        self._whole_run: tuple[str, Callable[[], int], int] | None = None

    def follow(self, doing: str, finished: Callable[[], int], total: int) -> None:
        """Show the progress of a run that streams, in place of that of each batch, until its last batch."""
        self._whole_run = doing, finished, total

    def __call__(self, doing: str, finished: int, total: int) -> None:
        if self._whole_run and self._whole_run[1]() < self._whole_run[2]:
            doing, finished, total = self._whole_run[0], self._whole_run[1](), self._whole_run[2]
        elif finished <= 1:
            self.hide()
            self._started = time.monotonic()
        if finished >= total:
            self.hide()
        elif self._display:
            self._display.update(self._display.task_ids[0], completed=finished)
        elif time.monotonic() - self._started >= _PATIENCE:
            self._show(doing, finished, total)

    def hide(self) -> None:
        display, self._display = self._display, None
        if display:
            display.stop()

    def _show(self, doing: str, finished: int, total: int) -> None:
        from rich import progress
        from rich.console import Console

        self._display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            "left",
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._display.add_task(doing, total=total, completed=finished)
        self._display.start()


_bar = ProgressBar()


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _bar.hide()
        severity = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        try:
            print(f"cluseq: {severity}{escaped(record.getMessage())}", file=sys.stderr, flush=True)
        except BrokenPipeError:
            raise
        except OSError:  # a log on a full disk must change neither the result nor the status
            sys.stderr = io.StringIO()


def show_messages() -> None:
    _package_log.handlers = [_Messages()]
    _package_log.setLevel(logging.INFO)


def be_quiet() -> None:
    _package_log.setLevel(logging.WARNING)


def progress_bar() -> ProgressBar | None:
    """Return the bar, if there is a terminal to show it on and the run is not quiet."""
    return _bar if sys.stderr.isatty() and _package_log.isEnabledFor(logging.INFO) else None
