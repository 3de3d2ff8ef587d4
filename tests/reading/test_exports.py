import json

import pytest

from cluseq_cli.core.errors import CluseqError

TIME = "2024-03-05 10:00:00"
EVENT = (
    '<Event xmlns="urn:a"><System><Provider Name="Spooler"/><EventID>7</EventID></System>\n'
    '<EventData><Data Name="Who">Ann Lee</Data></EventData>{}</Event>\n'
)
RENDERED = EVENT.format("<RenderingInfo><Message>disk\nfull</Message></RenderingInfo>")
ENTRY = {"severity": "INFO", "message": "disk\nfull"}


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("time,Message,host\n" + f'{TIME},"disk\nfull",north\n' * 2, [2, 4]),
        ("sep=,\nMy report,,\n\ntime,Message,host\n" + f'{TIME},"disk\nfull",north\n' * 3, [5, 7, 9]),
        ("time\tMessage\n" + f'{TIME}\t"disk\nfull"\n' * 2, [2, 4]),
        ("day,level,Message\n" + '45356.4,INFO,"disk\nfull"\n' * 2, [2, 4]),
        ("#TYPE Record\ntime;Message\n" + f'{TIME};"disk\r\nfull"\r\n' * 2, [3, 5]),
        (
            "Ebene,Datum,Quelle,Ereignis-ID,Kategorie\n" + f'Fehler,{TIME},a,7,Keine,"disk\nfull"\n' * 2,
            [2, 4],
        ),
        (f'{TIME},"bob",ERROR,"disk\nfull",,\n' * 2, [1, 3]),
        (f'<?xml version="1.0"?>\n<Events>{RENDERED * 2}</Events>', [2, 5]),
        (RENDERED * 2, [1, 4]),
        (
            '<?xml version="1.0"?>\n<!DOCTYPE log SYSTEM "a.dtd">\n<log>'
            "<record><message>disk\nfull</message></record></log>",
            [3],
        ),
        (json.dumps([ENTRY] * 2, indent=1), [2, 6]),
        (f"{json.dumps(ENTRY, indent=1)}\n" * 2, [1, 5]),
        (f"{json.dumps(ENTRY)}\n" * 2, [1, 2]),
    ],
)
def test_an_export_is_known_by_its_content_and_read_by_its_records(read, content, lines):
    records = read(content)
    assert records.lines == lines
    assert {json.loads(text)["message"] for text in records.texts} == {"disk\nfull"}


def test_an_event_without_its_message_has_its_data(read):
    (text,) = read(EVENT.format("")).texts
    assert json.loads(text) == {
        "message": 'Data: Who="Ann Lee"',
        "xmlns": "urn:a",
        "Provider": "Spooler",
        "EventID": "7",
    }


@pytest.mark.parametrize("first", ["Starting, please wait", f"{TIME},1 INFO it begins"])
def test_commas_make_no_table_of_a_log(read, first):
    lines = [first, *[f"{TIME},123 INFO disk is full"] * 5]
    assert read("\n".join(lines)).texts == lines


def test_a_quote_that_never_closes_is_named(read):
    with pytest.raises(CluseqError, match="line 3: a quote"):
        read(f'time,message\n{TIME},fine\n{TIME},"disk\n{TIME},full\n')
