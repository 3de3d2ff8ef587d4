"""Models as the first release wrote them. Never remake them: users keep theirs."""

import csv
import io
import lzma
from pathlib import Path

import pytest

import cluseq_cli as api

FOLDER = Path(__file__).parent / "format_1"
LARGE = sorted(path.name.removesuffix(".pst.xz") for path in FOLDER.glob("large/*.pst.xz"))


def answers(table):
    rows = list(csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE))
    return [(row["id"], row["cluster"]) for row in rows], [float(row["score"] or "nan") for row in rows]


def records_of(name):
    return next(path for kind in ("input", "jsonl") for path in FOLDER.glob(f"large/{name}.{kind}.xz"))


def placed(model, name):
    return [
        (member.id, str(member.cluster or "-")) for member in api.score(model, files=records_of(name)).members
    ]


@pytest.mark.parametrize("engine", ["homology", "markers", "composition", "templates", "paper"])
def test_a_saved_model_still_gives_its_answers(cluseq, engine):
    clusters, scores = answers(cluseq("score", FOLDER / f"{engine}.pst", FOLDER / f"{engine}.input").stdout)
    expected_clusters, expected_scores = answers((FOLDER / f"{engine}.tsv").read_text())
    assert clusters == expected_clusters
    assert scores == pytest.approx(expected_scores, rel=1e-3, nan_ok=True)


def test_no_fixture_is_lost():
    assert len(LARGE) == 27


@pytest.mark.parametrize("name", LARGE)
def test_records_near_the_border_stay_on_their_side(name):
    expected, _ = answers(lzma.decompress((FOLDER / f"large/{name}.tsv.xz").read_bytes()).decode())
    found = dict(placed(api.load(FOLDER / f"large/{name}.pst.xz"), name))
    for was_placed in (True, False):
        kept = [
            found.get(record) == cluster for record, cluster in expected if (cluster != "-") == was_placed
        ]
        assert sum(kept) >= 0.98 * len(kept) > 50


@pytest.mark.parametrize(
    "name", ["homology-dna", "markers-both", "composition-words-french", "templates-mask"]
)
def test_a_migrated_model_is_saved_whole(name, tmp_path):
    old = api.load(FOLDER / f"large/{name}.pst.xz")
    old.save(tmp_path / "new.pst")
    assert api.load(tmp_path / "new.pst").inner.rule == old.inner.rule
    assert placed(api.load(tmp_path / "new.pst"), name) == placed(old, name)
