import io
import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.records import Records
from cluseq_cli.writing.assignments import assignment_table
from cluseq_cli.writing.summaries import choose_representatives, summary_table
from cluseq_cli.writing.tables import Text, write_table

RECORDS = Records(list("abcd"), [""] * 4, ["a one", "b", "c", "d"], ["x", "x", "y", "y"], [1, 2, 1, 2])
CLUSTERING = Clustering(
    4,
    ("1", "2"),
    np.array([0, 0, 2, 3]),
    np.array([1, 0, 0, 0]),
    np.array([9.5, 8, 3, 3]),
    np.array([[0, 4], [5, 9], [1, 2], [0, 0]]),
)


def written(*parts, table_format="tsv"):
    stream = io.StringIO()
    write_table(stream, parts, table_format)
    return stream.getvalue()


def test_a_row_for_each_record():
    assert written(assignment_table(RECORDS, CLUSTERING, sources=True, descriptions=True)).splitlines() == [
        "id\tcluster\talso\tscore\tstart\tend\tsource\tdescription",
        "a\t2\t1\t9.5\t1\t4\tx\ta one",
        "b\t-\t\t\t\t\tx\tb",
        "c\t1\t\t3\t2\t2\ty\tc",
        "d\t1\t\t3\t\t\ty\td",
    ]


def test_a_row_for_each_pair():
    table = assignment_table(RECORDS, CLUSTERING, sources=False, descriptions=False, every_row=True)
    assert (table["id"], table["cluster"]) == (list("aabcd"), list("21-11"))


def test_json_has_lists_numbers_and_nulls():
    table = assignment_table(RECORDS, CLUSTERING, sources=False, descriptions=False)
    rows = json.loads(written(table, table, table_format="json"))
    assert len(rows) == 8
    assert rows[0] == {"id": "a", "cluster": "2", "also": ["1"], "score": 9.5, "start": 1, "end": 4}
    assert rows[1] == {"id": "b", "cluster": "-", "also": [], "score": None, "start": None, "end": None}


def test_a_table_without_rows():
    assert written({"id": []}) == "id\n"
    assert json.loads(written({"id": []}, table_format="json")) == []


def test_numbers_are_short_but_positions_exact():
    numbers = np.array([123456789, 1 / 3, -0.0, 1e-9, -np.inf])
    assert written({"x": numbers}).split() == ["x", "123456789", "0.333333", "0", "1e-9", "-inf"]


def test_the_representative_is_the_best_member_and_ties_go_by_content():
    chosen = choose_representatives(CLUSTERING, np.array([0, 1, 3, 2]))
    table = summary_table(RECORDS, CLUSTERING, chosen, {"marks": [["GK", "DE"], []]}, sources=True)
    assert written(table).splitlines() == [
        "cluster\tsize\trepresentative\tmarks\trepresentative_source\tin:x\tin:y",
        "1\t2\td\tGK; DE\ty\t0\t2",
        "2\t1\ta\t\tx\t1\t0",
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", '"=1"'])
def test_descriptions_do_not_open_as_formulas_and_ids_stay(text):
    assert written({"id": [text], "about": Text([text])}).splitlines()[1] == f"{text}\t'{text}"


@given(st.text(st.characters(codec="utf-8") | st.sampled_from('\t\n\r\x1b\x85\x9b\u2028%"\\')))
def test_no_text_breaks_a_row_or_a_terminal_and_json_is_exact(text):
    table = {f"in:{text}": [text], "about": Text([text]), "marks": Text([[text]], joiner="; ")}
    tsv, as_json = written(table), written(table, table_format="json")
    assert [line.count("\t") for line in tsv.splitlines()] == [2, 2]
    assert {mark for mark in tsv + as_json if unicodedata.category(mark) == "Cc"} == {"\t", "\n"}
    assert json.loads(as_json) == [{f"in:{text}": text, "about": text, "marks": [text]}]
