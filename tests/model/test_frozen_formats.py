"""Models as release 0.2.0 wrote them. Never remake them: users keep theirs."""

import csv
import io
import lzma
from pathlib import Path

import pytest

import cluseq_cli as api

FOLDER = Path(__file__).parent / "format_2"
NAMES = sorted(path.name.removesuffix(".pst.xz") for path in FOLDER.glob("*.pst.xz"))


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
    assert [it.score for it in members if it.cluster] == pytest.approx(scores, rel=1e-3, abs=1e-3)


def test_no_fixture_is_lost():
    assert len(NAMES) == 18


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_still_gives_its_answers_and_is_saved_whole(name, tmp_path):
    model = api.load(FOLDER / f"{name}.pst.xz")
    assert_answers(model, name)
    model.save(tmp_path / "again.pst")
    assert_answers(api.load(tmp_path / "again.pst"), name)


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith(("paper", "topics"))])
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
    assert len(api.score(api.load(FOLDER / "log.pst.xz"), files=tmp_path / "web.log").members) == 3
