"""Models as releases 0.2.0 and 0.3.0 wrote them. Never remake them: users keep theirs."""

import csv
import io
import lzma
from collections import Counter
from pathlib import Path

import pytest

import cluseq_cli as api

FOLDER = Path(__file__).parent
NAMES = sorted(
    f"{it.parent.name}/{it.name.removesuffix('.pst.xz')}" for it in FOLDER.glob("format_[23]/*.pst.xz")
)
NOT_GROWING = ("paper", "topics", "embeddings")


def records_of(name):
    return next(path for kind in ("input", "jsonl") for path in FOLDER.glob(f"{name}.{kind}.xz"))


def assert_answers(model, name):
    table = lzma.decompress((FOLDER / f"{name}.tsv.xz").read_bytes()).decode()
    rows = list(csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE))
    members = api.score(model, files=records_of(name)).members
    assert [(it.id, str(it.cluster or "-")) for it in members] == [
        (row["id"], row["cluster"]) for row in rows
    ]
    scores = [float(row["score"]) for row in rows if row["cluster"] != "-"]
    leeway = 0.03 if name.endswith("embeddings") else 1e-3  # the encoder's 8-bit sums vary with the processor
    assert [it.score for it in members if it.cluster] == pytest.approx(scores, rel=1e-3, abs=leeway)


def test_no_fixture_is_lost():
    assert Counter(Path(name).parent.name for name in NAMES) == {"format_2": 18, "format_3": 20}


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_still_gives_its_answers_and_is_saved_whole(name, tmp_path):
    model = api.load(FOLDER / f"{name}.pst.xz")
    assert_answers(model, name)
    model.save(tmp_path / "again.pst")
    assert_answers(api.load(tmp_path / "again.pst"), name)


@pytest.mark.parametrize("name", [name for name in NAMES if not Path(name).name.startswith(NOT_GROWING)])
def test_a_saved_model_grows(name, tmp_path):
    model = api.load(FOLDER / f"{name}.pst.xz")
    found = api.cluster(files=records_of(name), from_model=model)
    found.model.save(tmp_path / "grown.pst")
    names = api.load(tmp_path / "grown.pst").names
    assert names[: len(model.names)] == model.names
    assert set(found.labels) & set(model.names)
    assert set(found.labels) <= {None, *names}


def test_a_saved_model_still_reads_directives_as_lines(tmp_path):
    (tmp_path / "web.log").write_text("#path\tweb\n#fields\tts\tpage\n1700000000.5\tcart\n")
    assert len(api.score(api.load(FOLDER / "format_2/log.pst.xz"), files=tmp_path / "web.log").members) == 3
