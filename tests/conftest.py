import subprocess
import sys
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
