import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import proclimits
import pytest

import cluseq_cli
from cluseq_cli.runtime.memory import usable_memory
from cluseq_cli.runtime.workers import Workers

KERNEL = """
from cluseq_cli.runtime.kernels import kernel

@kernel
def total(count):
    found = 0
    for number in range(count):
        found += number
    return found

print(total(10), sum(total.entry.stats.cache_hits.values()))
"""


def test_damaged_code_in_the_cache_is_compiled_anew(tmp_path):
    (tmp_path / "program.py").write_text(KERNEL)

    def result_and_hits():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment).split()

    assert result_and_hits() == [b"45", b"0"]
    (cached,) = tmp_path.rglob("*.nbc")
    content = cached.read_bytes()
    cached.write_bytes(content[:200] + bytes(1000) + content[1200:])
    assert [result_and_hits(), result_and_hits()] == [[b"45", b"0"], [b"45", b"1"]]


@pytest.mark.parametrize(
    "line", ["from cluseq_cli.core.limits import START", "from cluseq_cli.core.relay import START"]
)
def test_a_changed_constant_in_another_file_is_compiled_anew(tmp_path, line):
    package = shutil.copytree(Path(cluseq_cli.__file__).parent, tmp_path / "cluseq_cli")
    (package / "core" / "relay.py").write_text(
        "\nfrom cluseq_cli.core import (\n    limits,\n)\nSTART = limits.START"
    )
    (tmp_path / "program.py").write_text(f"\n{line}" + KERNEL.replace("found = 0", "found = START"))

    def result_and_hits(start):
        (package / "core" / "limits.py").write_text(f"START = {start}")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment).split()

    assert list(map(result_and_hits, (0, 100, 0))) == [[b"45", b"0"], [b"145", b"0"], [b"45", b"1"]]


@pytest.mark.parametrize(("quota", "threads"), [(None, 8), (0.5, 1), (2.5, 3), (64, 8)])
def test_the_default_threads_keep_within_the_quota(monkeypatch, quota, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: quota)
    assert Workers().threads == threads


def test_memory_keeps_within_the_quota(monkeypatch):
    assert usable_memory() > 10**8
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(limit=10**8))
    assert usable_memory() == 10**8
