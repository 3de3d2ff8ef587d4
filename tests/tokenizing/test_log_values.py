import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cluseq_cli as api
from cluseq_cli.presets.log import PRESET
from cluseq_cli.tokenizing.log_values import slot_values


@pytest.mark.parametrize(
    ("line", "values"),
    [
        (
            "Jun  4 15:16:01 n1 app[19]: Copied /a/b.txt to 10.0.0.1:22 in  4 ms",
            ["/a/b.txt", "10.0.0.1:22", "4 ms"],
        ),
        ("10:00:01 3 files copied", ["3"]),
        ('INFO role "ann" does not exist\n\tat a.B(B.java:3)', ["ann"]),
        ("INFO job done id=4 queue=mail", ["4", "mail"]),
        ("用户登录失败3次", ["3"]),
        (json.dumps({"id": 7, "msg": 'café "a1" is 5 km off\n', "n": 5}), ["a1", "5"]),
        ('{"event": "enter", "n": 9, "msg": "room 12"}', ["12"]),
        ('::1 - - [05/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 500 9', ["/a HTTP/1.1", "500 9"]),
        ("nothing varies", []),
    ],
)
def test_each_slot_gives_its_text(line, values):
    assert api.cluster([line], preset="log", values=True).values == [values]


def test_a_masked_value_is_the_users_text():
    tokenizer = replace(PRESET.tokenizer, masks=("red|grün",))
    assert slot_values(tokenizer, ["sold grün pear 4"], [("sold <*> pear <*>",)]) == [["grün", "4"]]


def test_a_slot_may_hold_several_words():
    reasons = ["Connection refused", "Broken pipe", "timeout", "No such file (at all)", "disk is full"]
    found = api.cluster([f"Could not reach the server: {it}" for it in reasons], preset="log", values=True)
    assert found.values == [[reason] for reason in reasons]


@given(st.lists(st.text('ab7é ="{:[/\\', min_size=1, max_size=20), min_size=1, max_size=6))
def test_values_are_parts_of_their_records(lines):
    found = api.cluster([f"x {line}" for line in lines], preset="log", values=True)
    assert all(
        value in f"x {line}" for line, values in zip(lines, found.values, strict=True) for value in values
    )
