import json
import os

import kernel_lists
import pytest

from cluseq_cli.runtime import first_run
from cluseq_cli.runtime.interpreters import in_new_interpreter
from cluseq_cli.runtime.workers import Workers

LISTS = json.loads(first_run.LISTS.read_bytes())


def test_the_lists_are_those_of_todays_runs():
    assert kernel_lists.lists() == LISTS, "run `make kernels`"


def test_every_listed_type_comes_back():
    for _, *arguments in (call for calls in LISTS.values() for call in calls):
        assert [first_run.described(first_run.type_from(each)) for each in arguments] == arguments


def test_a_run_finds_what_a_helper_compiled(cluseq, samples, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    in_new_interpreter(first_run._compile_all, LISTS["protein-cluseq"])
    assert "compiling" not in cluseq("cluster", samples / "proteins.fasta").stderr


@pytest.fixture
def started(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(first_run, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(first_run, "usable_cores", lambda: 64)
    monkeypatch.setattr(first_run.threading.Thread, "start", lambda thread: started.append(thread))
    return started


def run(threads=2):
    return first_run.compiling_ahead(next(iter(LISTS)), Workers(threads))


@pytest.mark.parametrize(("threads", "helpers"), [(1, 0), (2, 1), (64, 3)])
def test_only_the_first_run_starts_helpers_and_within_its_threads(threads, helpers, started):
    for _ in range(2):
        with run(threads), run(threads):
            assert len(started) == helpers


def test_the_run_after_an_interrupted_one_gets_help(started):
    with pytest.raises(KeyboardInterrupt), run():
        raise KeyboardInterrupt
    with run():
        assert len(started) == 2


def test_the_run_after_a_killed_one_gets_help(started, tmp_path):
    with run():
        os.utime(next(tmp_path.iterdir()), (0, 0))
        with run():
            assert len(started) == 2
