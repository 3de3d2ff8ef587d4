"""What a run says on standard error: messages and progress."""

import logging
import sys
import time
from typing import Any

from cluseq_cli.core.wording import escaped

_PATIENCE = 0.5  # seconds; shorter work gets no bar, and so never waits for rich to load
_package_log = logging.getLogger("cluseq_cli")


class ProgressBar:
    """One bar for the work in hand, which vanishes when that is done. It serves as `Workers`' progress."""

    def __init__(self) -> None:
        self._display: Any = None
        self._started = 0.0

    def __call__(self, doing: str, finished: int, total: int) -> None:
        if finished <= 1:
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
        print(f"cluseq: {severity}{escaped(record.getMessage())}", file=sys.stderr, flush=True)


def show_messages() -> None:
    _package_log.handlers = [_Messages()]
    _package_log.setLevel(logging.INFO)


def be_quiet() -> None:
    _package_log.setLevel(logging.WARNING)


def progress_bar() -> ProgressBar | None:
    """Return the bar, if there is a terminal to show it on and the run is not quiet."""
    return _bar if sys.stderr.isatty() and _package_log.isEnabledFor(logging.INFO) else None
