"""A saved model leans on no constant or pattern in the code."""

import dis
import json
import pkgutil
import re
import sys
import zlib
from contextlib import suppress
from dataclasses import is_dataclass
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cluseq_cli as api
from cluseq_cli import presets
from cluseq_cli.core.errors import CluseqError

# What says how symbols are spelt, how work is cut up, or when an input is too large. None decides a
# placement.
STRUCTURAL = re.compile(
    r"_?(UNKNOWN|UNCLUSTERED|SLOT|NAME|FREE|PLAIN_WEIGHT|LETTER|ESCAPES|BLANK_LINE|TIME_DIGITS|STRETCH|UNBEGUN"
    r"|ALPHABET|BROKEN|CHUNK_END|LETTER|JOINER|DIGIT|SLASH|NO_DIGIT|STEPS|.*LANES|.*_BITS|FLANK|AHEAD"
    r"|BUCKET_SIZE|VOTE_LEVELS|MOST_PARTS|.*BATCH.*|SYMBOLS_PER_TREE_GRAM|TABLE_CELLS|LEAST_RATIO|FEWEST_SHAPES"
    r"|WORK_PER_BASE|COLUMN_OVERHEAD|LONGEST_QUERY|HIGHEST_SCORE|MOST_CELLS|LEAST_PIECE"
    r"|BUCKET|FLANKS|PLACE|MATCH|IDENTICAL|START|STOP|.*DOUBT|TARGET|DIAGONAL|VOTES|KMERS|LAST_KMER|BEST|AGREEING|COMPARED|FLANK_LETTERS"
    r"|FIRST|SIZE|LEAST|ENTRY|KMER|TALLY|POSITION|RARE_KMERS|RANK|BEST_MATCH|NEXT|RUN|FULL|NEVER|BLOCK|SIEVE"
    r"|WORTH_A_TRIM|WORTH_KEEPING|LONGEST_KMER|LONGEST_TEMPLATE)"
)
# These define an alignment; a model stores their scores.
ALIGNERS = (".smith_waterman", ".both_ways", ".banded", ".chaining", ".pairwise")
RUNS = {
    "proteins": ("proteins.fasta", []),
    "identity": ("proteins.fasta", ["--identity", "0.5"]),
    "fragments": ("fragments.fasta", []),
    "sentences": ("sentences.txt", []),
    "sessions": ("sessions.txt", ["--preset", "events"]),
    "log": ("server.log", []),
    "words": ("tickets.jsonl", ["--preset", "words"]),
    "paper": ("sentences.txt", ["--method", "cluseq-paper"]),
}


def modules():
    for package in ("engines", "seqsearch", "tokenizing", "presets", "pst"):
        prefix = f"cluseq_cli.{package}"
        for module in pkgutil.walk_packages(import_module(prefix).__path__, f"{prefix}."):
            if not module.name.endswith(ALIGNERS):
                yield import_module(module.name)


def tuned_names(module):
    for name, value in list(vars(module).items()):
        is_value = isinstance(value, int | float | tuple | dict | re.Pattern) or is_dataclass(value)
        if (
            name.isupper()
            and is_value
            and name not in ("PRESET", "NAMES", "TYPE_CHECKING")
            and not STRUCTURAL.fullmatch(name)
        ):
            yield name


def saved(cluseq, samples, tmp_path, run):
    cluseq("cluster", samples / RUNS[run][0], *RUNS[run][1], "--save-model", "m.pst")
    return tmp_path / "m.pst", samples / RUNS[run][0]


@pytest.mark.parametrize("run", RUNS)
def test_answers_stay_when_the_constants_and_patterns_change(cluseq, samples, tmp_path, monkeypatch, run):
    path, records = saved(cluseq, samples, tmp_path, run)

    def answers():
        model = api.load(path)
        # How clusters are described may change.
        monkeypatch.setattr(type(model.inner.rule), "describe", lambda _, it: [[] for _ in it.names])
        return api.score(model, files=records).members

    before = answers()
    assert any(member.cluster for member in before)
    spoilt = [(module, name) for module in modules() for name in tuned_names(module)]
    assert len(spoilt) > 100
    for module, name in spoilt:
        monkeypatch.setattr(module, name, None)  # any use of it now fails
    for name in presets.NAMES:
        preset = presets.preset_named(name)
        emptied = object.__new__(type(preset.tokenizer))
        spoilt_preset = type(preset)(**vars(preset) | {"engine": None, "tokenizer": emptied})
        monkeypatch.setattr(sys.modules[f"cluseq_cli.presets.{name}"], "PRESET", spoilt_preset)
    assert answers() == before


def test_no_tuned_constant_is_compiled_into_a_kernel_that_places():
    """The test above cannot see those."""
    learning_only = re.compile(r"cluseq_cli\.engines\.(hmm|paper)\.")
    kernels = [
        (module, value.py_func)
        for module in modules()
        for value in vars(module).values()
        if hasattr(value, "py_func") and value.py_func.__module__ == module.__name__
    ]
    assert len(kernels) > 20
    for module, function in kernels:
        used = {step.argval for step in dis.get_instructions(function) if step.opname == "LOAD_GLOBAL"}
        assert learning_only.match(module.__name__) or not used & set(tuned_names(module)), function


def places_in(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value[:3]):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places_in(inner)


@pytest.mark.parametrize("run", ["proteins", "identity", "fragments", "log", "words"])
def test_a_changed_rule_is_followed_or_refused(cluseq, samples, tmp_path, run):
    path, _ = saved(cluseq, samples, tmp_path, run)
    signature, line, body = path.read_bytes()[:-4].split(b"\n", 2)
    text = (
        "ACGTTGCAAC" * 9
        if run in ("proteins", "identity", "fragments")
        else 'disk 1 is full, msg="so it is" a=b'
    )

    @settings(max_examples=60)
    @given(st.data(), st.sampled_from([-1, 0, 1, 10**6, 0.5, "", "(", "F", [], None]))
    def check(data, value):
        header = json.loads(line)
        places = [*places_in(header["rule"]), *places_in(header["tokens"])]
        owner, key = places[data.draw(st.integers(0, len(places) - 1))]
        owner[key] = value
        content = b"\n".join([signature, json.dumps(header).encode(), body])
        path.write_bytes(content + zlib.crc32(content).to_bytes(4, "little"))
        with suppress(CluseqError):
            assert len(api.score(api.load(path), [text]).members) == 1

    check()
