import logging
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")

# What a shell or a CI service may have set, and what would change the output or the size of a process.
for name in (
    *("COLUMNS", "LINES", "FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"),
    *("PYTHONWARNINGS", "PYTHONIOENCODING", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MAKEFLAGS"),
):
    os.environ.pop(name, None)
os.environ["TERM"] = "xterm"


@pytest.fixture(autouse=True)
def _own_messages(caplog):
    """Commands that run in this process set up its logging, and Dask's threads log when they like."""
    log = logging.getLogger("cluseq_cli")
    log.handlers = []
    log.setLevel(logging.NOTSET)
    caplog.handler.filters = [logging.Filter(log.name)]


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[1] / "sample_data"


@pytest.fixture
def cluseq(tmp_path):
    """Run the command in its own process, in the test's folder, and check its exit status."""

    def run(*words, status=0, stdin=b"", **options):
        command = [sys.executable, "-m", "cluseq_cli", *map(str, words)]
        piped = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run(command, input=piped, capture_output=True, cwd=tmp_path, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def on_a_terminal():
    """Run Python with one of its streams on a terminal, and return all that was shown there."""

    def run(stream, *words):
        screen, device = pty.openpty()
        shown = b""
        with subprocess.Popen(
            [sys.executable, *words], stdin=subprocess.DEVNULL, **{stream: device}
        ) as process:
            os.close(device)
            with suppress(OSError):  # how Linux says that the other end is closed
                while more := os.read(screen, 4096):
                    shown += more
        os.close(screen)
        assert process.returncode == 0, shown
        return shown.decode()

    return run
