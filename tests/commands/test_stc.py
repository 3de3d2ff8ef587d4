import json
import os

import pytest

FIGURE_4 = "cat ate cheese\nmouse ate cheese too\ncat ate mouse too\n"


def rows(text):
    return [line.split("\t") for line in text.splitlines()]


def test_the_samples_topics_are_found_and_named(cluseq, samples, tmp_path):
    labels = "--labels", samples / "tickets.labels.tsv", "--min", "ari=0.9"
    outputs = "--summary", "topics.json", "--report", "report.tsv", "--html", "page.html"
    done = cluseq("stc", samples / "tickets.jsonl", *labels, *outputs)
    assert [row[0] for row in rows(done.stdout)] == ["id", *(f"t{number:02}" for number in range(1, 35))]
    topics = json.loads((tmp_path / "topics.json").read_text())
    assert {topic["phrases"][0] for topic in topics} == {"printer", "password", "invoice", "Wi-Fi"}
    assert "toner cartridge" in (tmp_path / "page.html").read_text()
    assert "(overall)" in (tmp_path / "report.tsv").read_text()


def test_a_failed_gate_still_writes_the_rows(cluseq, samples):
    labels = "--labels", samples / "tickets.labels.tsv", "--min", "accuracy=0.9"
    done = cluseq("stc", samples / "tickets.jsonl", "--clusters", 2, *labels, status=1)
    assert {row[1] for row in rows(done.stdout)[1:]} == {"1", "2", "-"}
    assert "left out 2" in done.stderr


def test_a_folder_is_labelled_by_its_paths_and_never_overwritten(cluseq, tmp_path):
    for topic in ("fox", "whale"):
        (tmp_path / "pages" / topic).mkdir(parents=True)
        for verb in ("hunts", "sleeps", "plays"):
            (tmp_path / "pages" / topic / f"{verb}.html").write_text(
                f"<p>The young wild {topic}<p>{topic} life"
            )
    cluseq("stc", "pages", "--label-pattern", r"pages/(\w+)/", "--min", "ari=1")
    assert "is also an input" in cluseq("stc", "pages", "-o", "pages/fox/hunts.html", status=2).stderr


def test_a_terminal_gets_the_table_of_topics(samples, on_a_terminal):
    shown = on_a_terminal("stdout", "-m", "cluseq_cli", "stc", samples / "tickets.jsonl")
    assert "toner cartridge" in shown
    assert "t01" not in shown


def test_search_gives_places_in_the_field(cluseq):
    document = json.dumps({"id": "a", "title": "Red foxes", "text": "Not red. Fox? A RED  fox!"})
    found = rows(cluseq("stc", "-", "--search", "red fox", stdin=document).stdout)
    assert [row[2:6] for row in found[1:]] == [
        ["title", "1", "9", "Red foxes"],
        ["text", "17", "24", "RED  fox"],
    ]


@pytest.mark.parametrize(
    ("name", "before", "match", "after"),
    [
        (
            "a.html",
            "<nav>red fox</nav>\n<p title='red fox'>é &amp; ",
            "Red <b>fo</b>xes",
            "<footer>red fox</footer>",
        ),
        ("a.html", "<script>red fox</script>\n<title>", "red&nbsp;fox", "</title><p>A dog"),
        ("a.md", "# [Dogs](red-fox)\nA **", "red** fox", " runs"),
        ("a.txt", "Dogs\nA ", "red fox", " runs"),
    ],
)
def test_search_gives_places_in_the_file(cluseq, tmp_path, name, before, match, after):
    (tmp_path / name).write_text(before + match + after)
    (hit,) = json.loads(cluseq("stc", name, "--search", "red fox", "--format", "json").stdout)
    assert (hit["line"], hit["start"], hit["end"]) == (2, len(before) + 1, len(before + match))


def test_the_options_of_other_commands_are_accepted(cluseq, samples):
    tickets = samples / "tickets.jsonl"
    assert cluseq("stc", tickets, "--threads", 2, "--seed", 7).stdout == cluseq("stc", tickets).stdout


def test_base_clusters_are_listed_by_score(cluseq):
    done = cluseq("stc", "-", "--lines", "--base-clusters", "--stop-words", "none", stdin=FIGURE_4)
    assert rows(done.stdout)[:4] == [
        ["phrase", "score", "size", "documents"],
        ["cat ate", "4", "2", "1,3"],
        ["ate cheese", "4", "2", "1,2"],
        ["ate", "1.5", "3", "1,2,3"],
    ]


def test_stop_words_come_from_a_file(cluseq, tmp_path):
    (tmp_path / "stop.txt").write_text("ATE\n")
    done = cluseq("stc", "-", "--lines", "--base-clusters", "--stop-words", "stop.txt", stdin=FIGURE_4)
    assert {row[0] for row in rows(done.stdout)[1:]} == {"cat", "cheese", "mouse", "too"}


def test_the_tree_is_drawn(cluseq):
    assert '[label="cat ate"]' in cluseq("stc", "-", "--lines", "--dot", stdin=FIGURE_4).stdout
    assert cluseq("stc", "-", "--dot", "--characters", stdin="information").stdout.count(" -> ") == 15


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--dot", "--base-clusters"], "only one of"),
        (["--search", "?!"], "holds no word"),
        (["--search", "cat", "--summary", "x"], "--summary applies only"),
        (["--stemmer", "paice-husk", "--language", "german"], "is for English"),
        (["--stop-words", "missing.txt"], "missing.txt"),
        (["--dot", "--characters"], "past the limit"),
    ],
)
def test_bad_usage_is_refused(cluseq, tmp_path, words, message):
    (tmp_path / "long.txt").write_text(FIGURE_4 * 1000)
    assert message in cluseq("stc", "long.txt", *words, status=2).stderr


def test_a_run_loads_nothing_heavy(cluseq, samples):
    loaded = cluseq(
        "stc", samples / "tickets.jsonl", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    ).stderr
    assert " pydivsufsort\n" in loaded
    assert not [
        name
        for name in ("numba", "rich", "selectolax", "onnxruntime", "tokenizers", "huggingface_hub")
        if f" {name}\n" in loaded
    ]
