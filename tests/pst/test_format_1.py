"""Models as the first release wrote them, one for each engine. Never remake them: users keep theirs."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import pytest

from cluseq_cli.clustering.presets import ENGINES, engine_of
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.pst.model_file import read_model

FOLDER = Path(__file__).parent / "format_1"
every_engine = pytest.mark.parametrize("engine", ENGINES)


def answers(table):
    rows = list(csv.DictReader(io.StringIO(table), delimiter="\t"))
    return [(row["id"], row["cluster"]) for row in rows], [float(row["score"] or "nan") for row in rows]


@every_engine
def test_a_saved_model_still_gives_its_answers(cluseq, engine):
    clusters, scores = answers(cluseq("score", FOLDER / f"{engine}.pst", FOLDER / f"{engine}.input").stdout)
    expected_clusters, expected_scores = answers((FOLDER / f"{engine}.tsv").read_text())
    assert clusters == expected_clusters
    assert scores == pytest.approx(expected_scores, rel=1e-3, nan_ok=True)


@every_engine
def test_an_engine_refuses_the_models_of_the_others(engine):
    model = read_model(FOLDER / f"{engine}.pst")
    assert model.engine == engine
    for other in set(ENGINES) - {engine}:
        with pytest.raises(CluseqError, match=f"does not suit the {other} engine"):
            engine_of(replace(model, engine=other))
