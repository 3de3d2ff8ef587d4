import os
import subprocess
import sys
import threading
import zlib
from unittest.mock import patch

import numpy as np
from families import tokenize
from hypothesis import given
from hypothesis import strategies as st

from cluseq_cli.core import corpus as corpus_module
from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.loop import State, Steps, run_loop
from cluseq_cli.core.pairs import PairTable
from cluseq_cli.core.ragged import batches_by_cost, spans
from cluseq_cli.core.settings import TokenOptions
from cluseq_cli.runtime.workers import Workers


@given(st.lists(st.text("ACDE", max_size=6), min_size=1), st.randoms(use_true_random=False))
def test_a_corpus_holds_each_sequence_once_whatever_the_order(texts, rng):
    corpus, shuffled = (
        tokenize(some, "protein", TokenOptions()) for some in (texts, rng.sample(texts, len(texts)))
    )
    spelt = [
        "".join(corpus.alphabet[symbol] for symbol in corpus.sequences.at(i)) for i in range(len(corpus))
    ]
    assert [spelt[index] for index in corpus.sequence_of] == texts
    assert corpus.weights.tolist() == [texts.count(text) for text in spelt]
    assert all(map(np.array_equal, corpus.sequences, shuffled.sequences))


def test_a_corpus_is_the_same_in_batches_and_where_checksums_collide(monkeypatch):
    colliding = [b"plumless", b"buckeroo"]
    assert len(set(map(zlib.crc32, colliding))) == 1
    records = [*colliding, b"", b"a", *colliding[::-1], b"a", b"bc", b""]
    monkeypatch.setattr(corpus_module, "_RECORDS_AT_ONCE", 2)
    corpus = corpus_module.Corpus.from_encoded(records, list(map(chr, range(256))))
    stored = [corpus.sequences.at(index).tobytes() for index in range(len(corpus))]
    assert stored == sorted(set(records), key=lambda record: (zlib.crc32(record), record))
    assert [stored[index] for index in corpus.sequence_of] == records


def test_segments_are_given_on_the_strand_that_was_written():
    corpus = tokenize(["AAAAACCCGG", "ccggguuuuu"], "dna", TokenOptions())
    rows = Clustering(1, ("1",), np.array([0]), np.array([0]), np.array([1.0]), np.array([[0, 4]]))
    assert rows.for_records(corpus).segment.tolist() == [[0, 4], [6, 10]]


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 100))))
def test_spans_are_slices_end_to_end(bounds):
    starts, lengths = np.array(bounds, np.int64).reshape(-1, 2).T
    expected = [value for start, length in bounds for value in range(start, start + length)]
    assert spans(np.arange(200), starts, lengths).tolist() == expected
    with patch("cluseq_cli.core.ragged._SPANS_AT_ONCE", 2):
        assert spans(np.arange(200), starts, lengths).tolist() == expected


@given(st.lists(st.integers(0, 30)))
def test_batches_cover_every_item_and_stop_at_the_budget(costs):
    batches = batches_by_cost(np.array(costs, np.int64), 10)
    assert [item for start, stop in batches for item in range(start, stop)] == list(range(len(costs)))
    assert all(sum(costs[start : stop - 1]) < 10 for start, stop in batches)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4))))
def test_a_pair_table_gives_the_last_value_of_an_unordered_pair(pairs):
    table, plain = PairTable(), {}
    for value, pair in enumerate(pairs):
        table.put(*np.array(pair)[:, None], np.array([value]))
        plain[frozenset(pair)] = value
    first, second = np.indices((5, 5)).reshape(2, -1)
    assert table.get(first, second, -1).tolist() == [
        plain.get(frozenset(p), -1) for p in zip(first, second, strict=True)
    ]


def test_results_come_in_order_though_batches_finish_out_of_it():
    second_done = threading.Event()

    def work(base, batch):
        second_done.set() if batch else second_done.wait(10)
        return base + batch

    assert list(Workers(2).map(work, (10,), [0, 1], "adding")) == [10, 11]


def test_the_loop_ends_when_clusters_are_only_renumbered():
    rounds = iter([[0, 0, -1], [0, 0, 1], [5, 5, 2], [0, 1, 2]])
    state = State(np.full(3, -1), 0.0)
    run_loop(state, Steps(10, reassign=lambda state: setattr(state, "labels", np.array(next(rounds)))))
    assert state.labels.tolist() == [5, 5, 2]


def run_a_kernel(folders, first="", dtype="float64"):
    """Return what a new process says while it runs one kernel."""
    script = (
        f"import logging, numpy, resource; logging.basicConfig(level='INFO'); {first}"
        f"from cluseq_cli.pst.scoring import best_segment; print(best_segment(numpy.ones(3, '{dtype}'))[:3])"
    )
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name} | folders
    done = subprocess.run(
        [sys.executable, "-B", "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.stdout == "(3.0, 0, 3)\n", done.stderr
    return done.stderr


def test_kernels_are_cached_privately_when_home_cannot_be_written(tmp_path):
    (tmp_path / "home").touch()  # no folder can be made inside a file, even by root
    folders = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    assert "compiling" in run_a_kernel(folders)
    assert not run_a_kernel(folders)
    assert next(tmp_path.glob("cluseq-*")).stat().st_mode & 0o777 == 0o700


def test_a_full_or_torn_cache_only_costs_time(tmp_path):
    folders = {"NUMBA_CACHE_DIR": str(tmp_path)}
    quota = "resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000));"
    assert "cannot keep compiled code" in run_a_kernel(folders, quota)
    assert "compiling" in run_a_kernel(folders)
    (saved,) = tmp_path.rglob("*.nbc")
    saved.write_bytes(saved.read_bytes()[:100])
    assert "compiling" in run_a_kernel(folders)
    assert not run_a_kernel(folders)


def test_runs_that_compile_at_once_for_other_types_share_no_file(tmp_path):
    """Each finds the cache empty, as two folders do here."""
    run_a_kernel({"NUMBA_CACHE_DIR": str(tmp_path / "one")}, dtype="float32")
    run_a_kernel({"NUMBA_CACHE_DIR": str(tmp_path / "other")})
    names = [path.name for path in tmp_path.rglob("*") if path.is_file()]
    assert len(set(names)) == len(names) == 2
