import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluseq_cli.reading import files
from cluseq_cli.reading.inputs import Inputs


def test_blank_lines_are_counted_and_ids_stay_line_numbers(read, caplog):
    caplog.set_level(logging.INFO)
    records = read("\nsame\n  \nsame\n磁盘已满\u2028still\n", "text")
    assert (records.ids, records.texts) == (["2", "4", "5"], ["same", "same", "磁盘已满\u2028still"])
    assert "skipped 2 blank lines in input" in caplog.messages


def test_a_log_loses_its_colours(read):
    assert read("\x1b[1;31mERROR\x1b[0m disk full\x1b[K\n", "log").texts == ["ERROR disk full"]


def test_indented_lines_join_the_record_above_only_in_a_log(read):
    content = "ERROR boom\n\tat a.B(B.java:3)\n\n  at c.D\nINFO fine\n"
    records = read(content, "log")
    assert (records.ids, records.texts[0]) == (["1", "5"], "ERROR boom\n\tat a.B(B.java:3)\n  at c.D")
    assert read(content, "text").ids == ["1", "2", "4", "5"]


def test_an_empty_rotated_log_is_no_fault(saved):
    paths = [saved("", "app.log"), saved("started\n", "app.log.1")]
    assert Inputs(paths).read_all().sources == ["app.log.1"]


@given(st.lists(st.sampled_from(["a", "bb b", " c", "\td", "", " "])), st.integers(1, 12))
def test_log_records_do_not_depend_on_the_block_size(read, monkeypatch, lines, block):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", block)
    expected = []
    for number, line in enumerate([*lines, "end"], 1):
        if line.strip() and line[0].isspace() and expected and not expected[-1][1][0].isspace():
            expected[-1][1] += f"\n{line}"
        elif line.strip():
            expected.append([number, line])
    records = read("\n".join([*lines, "end"]), "log")
    assert list(map(list, zip(records.lines, records.texts, strict=True))) == expected


@pytest.mark.parametrize("preset", ["text", "events"])
def test_colour_codes_are_dropped_from_any_line(read, preset):
    assert read("\x1b[31mhome\x1b[0m cart\n", preset).texts == ["home cart"]


JAVA = "a.b.StoreException: no room\nin the table\n\tat a.B(B.java:3)\nCaused by: a.Full: so\n\t... 7 more"
PYTHON = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    f()\nKeyError: 4'
WHOLE_RECORDS = [
    "10:00:00 INFO fine",
    f"10:00:01 ERROR not stored\n{JAVA}",
    "a line without a time",
    f"10:00:02 ERROR failed\n{PYTHON}\n\nDuring handling of the above exception:\n\n{PYTHON}\n[SQL: x]",
    PYTHON,
    JAVA,
    'Exception in thread "main" a.Error\n\tat a.B(B.java:3)',
    "10:00:02 ERROR no\nStack trace:\n#0 /a.php(4): f()\n#1 {main}",
    "Starting without a time",
    f"Failed to store\n{JAVA}",
    f"10:00:03 ERROR failed\n{PYTHON}\nand a second line",
    "10:00:03 INFO still fine",
    "ValueError: named, but with no trace",
    "panic: no\n\ngoroutine 1 [running]:\nmain.f()\n\t/a.go:3",
    "10:00:04 WARN failed\n\tat a.B(B.java:3)",
]


@pytest.mark.parametrize("block", [7, 100, 1 << 20])
def test_a_trace_belongs_to_its_line(read, monkeypatch, block):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", block)
    records = read("\n".join(WHOLE_RECORDS * 3), "log")
    assert records.texts == [text.replace("\n\n", "\n") for text in WHOLE_RECORDS] * 3
    assert records.ids[:5] == ["1", "2", "8", "9", "22"]
