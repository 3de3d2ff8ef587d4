import random

import pytest

import cluseq_cli as api

CASES = {
    "ask check print send": 300,
    "ask print check send": 120,
    "ask": 80,
    "ask check print send send": 30,
    "ask check wait print send": 3,
}
SESSIONS = [path for path, count in CASES.items() for _ in range(count)]


def lives(count):
    chance, kinds = random.Random(0), [("school", "work", 8), ("school", "work", 50), ("work", "school", 30)]
    chosen = [chance.randrange(3) for _ in range(count)]
    turns = [(*kinds[kind][:2], kinds[kind][2] + chance.randint(-5, 5)) for kind in chosen]
    return chosen, [" ".join([first] * turn + [second] * (60 - turn)) for first, second, turn in turns]


def test_common_paths_lead_journeys_and_mark_them():
    found = api.cluster(SESSIONS, preset="events")
    assert [(cluster.size, cluster.marks) for cluster in found.clusters] == [
        (333, ["ask > check > print > send (90.1%)", "ask > check > print > send ×2 (9.0%)"]),
        (120, ["ask > print > check > send (100.0%)"]),
        (80, ["ask (100.0%)"]),
    ]


def test_a_saved_model_follows_the_paths(tmp_path):
    api.cluster(SESSIONS, preset="events").model.save(tmp_path / "m.pst")
    new = ["ask", "ask print print check send", "ask check print send", "buy sell"]
    assert api.score(api.load(tmp_path / "m.pst"), new).labels == [3, 2, 1, None]


@pytest.mark.parametrize("options", [{"clusters": 2}, {"granularity": "coarse"}])
def test_fewer_journeys_on_request(options):
    sessions = SESSIONS + ["ask check print send"] * 400
    assert len(api.cluster(sessions, preset="events", **options).clusters) == 2


def test_the_length_and_the_order_of_spells_part_lives():
    kinds, sessions = lives(300)
    found = api.cluster(sessions, preset="events")
    assert len(set(zip(kinds, found.labels, strict=True))) == len(found.clusters) == 3
    assert found.labels[::-1] == api.cluster(sessions[::-1], preset="events").labels
    assert all("×" in cluster.marks[0] for cluster in found.clusters)


def test_one_source_of_spells_stays_whole():
    chance = random.Random(0)
    sessions = [
        " ".join(f"{chance.choice('abcd')} " * chance.randint(2, 9) for _ in range(12)) for _ in range(300)
    ]
    assert len(api.cluster(sessions, preset="events").clusters) == 1
