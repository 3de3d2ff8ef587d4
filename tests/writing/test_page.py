import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.records import Records
from cluseq_cli.evaluation.truth import Truth
from cluseq_cli.writing.page import ClusterPage, Contender, write_cluster_page, write_comparison_page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-extensions --disable-dev-shm-usage "
    "--enable-logging=stderr --virtual-time-budget=5000 --dump-dom"
)
MARKUP = '</script><!--<i id=made>$data & "more"</i>'


@pytest.fixture
def browse(tmp_path):
    """Open page.html at a view, act on it as a user would, and return what the browser then holds."""
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")

    def run(view="", actions=""):
        page = tmp_path / "page.html"
        if actions:  # the page's policy would stop the added script
            unguarded = re.sub("<meta http-equiv.*", "", page.read_text("utf-8"), count=1)
            page = tmp_path / "acted.html"
            page.write_text(f'{unguarded}<script type="module">{actions}</script>', "utf-8")
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        profile = f"--user-data-dir={tmp_path / 'profile'}"
        command = [CHROMIUM, *FLAGS.split(), *as_root, profile, f"{page.as_uri()}#{view}"]
        done = subprocess.run(command, capture_output=True, check=True, timeout=120, encoding="utf-8")
        assert ":CONSOLE" not in done.stderr
        return LexborHTMLParser(done.stdout)

    return run


def texts(document, selector):
    return [node.text() for node in document.css(selector)]


def rows(document, card):
    return [texts(row, "th, td") for row in document.css(f"#{card} tbody tr")]


def records_of(ids, sequences):
    return Records(ids, sequences, ids, ["in.fa"] * len(ids), list(range(len(ids))))


def test_the_page_of_a_run(cluseq, samples, browse):
    cluseq(
        "cluster", samples / "server.log", "--labels", samples / "server.labels.tsv", "--html", "page.html"
    )
    page = browse("cluster=2")
    assert texts(page, "dd")[:4] == ["400", "11", "0", "1.000"]
    assert len(page.css("#sizes rect")) == 11
    assert not page.css(".threshold")
    assert "There is no threshold" in page.css_first("#scores").text()
    assert texts(page, "tr.chosen .chip") == ["Failed password for <*> from <*> port <*>"]
    assert {row[2] for row in rows(page, "members")} == {"login-failed"}
    assert rows(page, "confusion")[1][:4] == ["login-failed", "", "60", ""]
    assert not page.css("[src], link, [href]:not([href^='#'])")


def test_the_page_says_what_its_threshold_means(cluseq, samples, browse):
    cluseq("cluster", samples / "proteins.fasta", "--html", "page.html")
    page = browse()
    assert len(page.css(".threshold line")) == 1
    assert "or else its alignments" in page.css_first("#scores").text()


def test_the_page_of_topics(cluseq, tmp_path, browse):
    stories = [f"{topic} {word}" for topic in ("Red foxes hunt", "Steam trains whistle") for word in "xyz"]
    (tmp_path / "stories.jsonl").write_text("".join(f'{{"text": "{story}"}}\n' for story in stories))
    cluseq("stc", "stories.jsonl", "--html", "page.html")
    page = browse("marks=foxes&search=steam")
    assert [row[1] for row in rows(page, "clusters")] == ["3"]
    assert sorted(texts(page, "#members .text")) == stories[3:]


def test_the_page_of_a_comparison(cluseq, samples, browse):
    labels = ("--labels", samples / "table7.labels.tsv")
    cluseq(
        "compare", samples / "table7.txt", "--methods", "qgram,levenshtein", *labels, "--html", "page.html"
    )
    assert sorted(texts(browse("measure=purity"), "text.label")) == ["levenshtein", "qgram"]


def test_users_text_stays_text(tmp_path, browse):
    clustering = Clustering.from_labels(np.array([0, -1]), np.array([np.inf, 0]))
    content = ClusterPage(records_of([MARKUP, "b"], ["x", MARKUP]), clustering, [[MARKUP]])
    write_cluster_page(str(tmp_path / "page.html"), [MARKUP], content, Truth.from_labels([MARKUP, "-"]), None)
    page = browse()
    assert not page.css("#made")
    assert texts(page, "h1") == texts(page, "#clusters .chip") == [MARKUP]
    assert rows(page, "members") == [[MARKUP, "1", MARKUP, "–", "x"], ["b", "-", "-", "–", MARKUP]]
    assert rows(page, "confusion") == [[MARKUP, "1", ""], ["-", "", "1"]]


def test_clicking_searching_and_paging_among_many_records(tmp_path, browse):
    count = 20_000
    clustering = Clustering.from_labels(np.arange(count) % 2, -np.arange(count, dtype=float))
    clustering = replace(clustering, segment=np.tile([1202, 1205], (count, 1)))
    records = records_of([f"p({number}" for number in range(count)], ["A" * 1200 + "M--KWHYLL"] * count)
    content = ClusterPage(records, clustering, [[], []], letters="residues")
    write_cluster_page(str(tmp_path / "page.html"), ["in.fa"], content, None, None)
    page = browse(
        actions="""
        const changed = () => new Promise((done) => addEventListener("hashchange", done));
        const box = document.querySelector("#members input");
        box.value = "P(19";
        box.dispatchEvent(new Event("input"));
        await changed();
        document.querySelectorAll("#clusters a")[1].click();
        await changed();
        for (const page of ["Last", "First", "Next"]) {
          document.querySelector(`#members [aria-label='${page} page']`).click();
        }
        """
    )
    assert texts(page, "#members .heading .faint") == ["26–50 of 556"]
    assert rows(page, "members")[0][:4] == ["p(1939", "2", "-1939.00", "1203–1205"]
    assert set(texts(page, "mark")) == {"WHY"}


def test_a_run_without_clusters(tmp_path, browse):
    content = ClusterPage(records_of(["a"], [""]), Clustering.from_labels(np.array([-1]), np.zeros(1)), [])
    write_cluster_page(str(tmp_path / "page.html"), ["-"], content, Truth.from_labels(["x"]), None)
    assert texts(browse(), "dd") == ["1", "0", "1"]


def test_quality_against_time(tmp_path, browse):
    slow = Contender("slow", 40.0, 3, {"ari": 0.5, "purity": np.nan}, "K=3")
    quick = Contender("quick", 0.0, 4, {"ari": 0.9, "purity": 1.0})
    write_comparison_page(str(tmp_path / "page.html"), ["in.fa"], [slow, quick])
    page = browse()
    better, worse = ([float(point.attrs[axis]) for axis in ("cx", "cy")] for point in page.css("circle"))
    assert texts(page, "text.label") == ["quick", "slow"]
    assert np.less(better, worse).all()
    assert rows(page, "methods")[0] == ["slowtold K=3", "3", "0.500", "–", "40.000", ""]
