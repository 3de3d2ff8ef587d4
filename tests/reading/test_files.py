import bz2
import gzip
import io
import lzma
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from cluseq_cli.core import limits
from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.streams import open_bytes
from cluseq_cli.presets import NAMES as PRESETS
from cluseq_cli.reading import files, inputs
from cluseq_cli.reading.assignments import read_assignments
from cluseq_cli.reading.inputs import Inputs
from cluseq_cli.reading.labels import read_labels

CLEAN = {
    "fasta": ">a one\nACGT\nAC\n>b\nGGCC\n",
    "fastq": "@a one\nACGT\n+\nIIII\n@b\nGG\n+\nII\n",
    "text": "Où est le café?\nThe second line.\n",
    "events": "5 22 11 9\n5 22\n",
    "log": "10:01:07 boom\n\tat a.B\n10:01:08 fine\n",
}
TABLE_FIELDS = {"session_field": "s", "event_field": "e", "time_field": "t"}


def zstd(data):
    buffer = io.BytesIO()
    with xopen(buffer, "wb", format="zst", threads=0) as stream:
        stream.write(data)
    return buffer.getvalue()


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd]
SAVED_AS = [
    *COMPRESSORS,
    lambda data: b"\xef\xbb\xbf" + data,
    lambda data: data.replace(b"\n", b"\r\n"),
    lambda data: data.replace(b"\n", b"\r", 1),
    lambda data: data.rstrip(b"\n"),
    lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]),
]


@pytest.mark.parametrize("change", SAVED_AS)
@pytest.mark.parametrize("kind", CLEAN)
def test_the_way_a_file_is_saved_changes_nothing(read, kind, change):
    assert read(change(CLEAN[kind].encode())) == read(CLEAN[kind])


def test_compression_goes_by_content(read):
    assert read(CLEAN["fasta"], name="plain.gz").ids == ["a", "b"]
    assert read(lzma.compress(CLEAN["fasta"].encode()), name="really-xz.gz").ids == ["a", "b"]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_cut_archive_is_refused(read, compress):
    with pytest.raises(CluseqError, match="input: cut short"):
        read(compress(CLEAN["fasta"].encode() * 50)[:-6])


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
@given(st.lists(st.tuples(st.integers(0, 3000), st.sampled_from([0, 4, 70_000])), min_size=1, max_size=4))
def test_every_stream_is_read_whatever_the_padding(saved, compress, streams):
    parts = [b"%d\n" % count * count * 20 for count, _ in streams]
    content = b"".join(compress(part) + bytes(zeros) for part, (_, zeros) in zip(parts, streams, strict=True))
    with open_bytes(saved(content)) as (stream, _):
        assert stream.read() == b"".join(parts)


@pytest.mark.parametrize("compress", COMPRESSORS)
@given(st.data())
def test_damage_in_a_later_stream_never_drops_records(read, compress, data):
    stream = compress(b"first line\nsecond line\n")
    damaged = bytearray(stream)
    damaged[data.draw(st.integers(0, len(stream) - 1))] ^= data.draw(st.integers(1, 255))
    with suppress(CluseqError):  # some bytes, such as gzip's time, mean nothing
        assert len(read(stream + damaged + stream, "text")) >= 5
    with pytest.raises(CluseqError, match="cut short or damaged"):
        read(stream + b"a line that was appended as it is\n", "text")


def test_skippable_zstd_frames_are_skipped(read):
    frames = b"\x5a\x2a\x4d\x18\x04\0\0\0size" + zstd(b"a line\n")
    assert read(frames * 2).texts == ["a line"] * 2


def test_other_encodings_must_be_named(read):
    for content in (b"caf\xe9 noir\n", "café noir\n".encode("utf-16"), "noir\n".encode("utf-16-le")):
        with pytest.raises(CluseqError, match=r"input.*--encoding"):
            read(content)
    assert read(b"caf\xe9 noir\n", encoding="cp1252").texts == ["café noir"]


@pytest.mark.parametrize("content", ["", "\n \n", "\ufeff"])
@pytest.mark.parametrize("preset", ["auto", *PRESETS])
def test_a_file_without_records_is_refused(read, content, preset):
    with pytest.raises(CluseqError, match=r"input: it (is empty|holds no records)"):
        read(content, preset)


def test_a_line_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 4)
    with (
        files.open_text(saved("short\n" + "x" * 11 + "\n")) as file,
        pytest.raises(CluseqError, match=r"line 2.*limit"),
    ):
        list(file.lines(longest_line=10))


def test_records_past_the_limits_are_refused(read, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 16)
    monkeypatch.setattr(limits, "SEQUENCE_LETTERS", 100)
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 100)
    with pytest.raises(CluseqError, match=r"line 3.*limit"):
        read(">a\nAC\n>b\n" + "ACGT\n" * 50)
    with pytest.raises(CluseqError, match=r"line 2.*limit"):
        read("fine\nboom\n" + " at\n" * 50, "log")


def test_json_nested_past_the_limit_is_refused(read):
    with pytest.raises(CluseqError, match=r"line 1.*nested"):
        read('{"s": ' + "[" * 100_000, **TABLE_FIELDS)
    assert read('{"s": 1, "t": 2, "e": "' + "[" * 1000 + '"}', **TABLE_FIELDS).ids == ["1"]


def test_batches_are_bounded_and_lose_nothing(saved, monkeypatch):
    path = saved("".join(f">{number}\nACGTACGTACGT\n" for number in range(100)))
    assert [len(batch) for batch in Inputs([path]).batches(30)] == [30, 30, 30, 10]
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 50)
    monkeypatch.setattr(inputs, "BATCH_SYMBOLS", 120)
    batches = list(Inputs([path]).batches())
    assert max(map(len, batches)) < 15
    assert [name for batch in batches for name in batch.ids] == list(map(str, range(100)))


PIECES = [
    *'>@+;,\t"{}[]: \n\n\n\0\x1b\ufeff-1é',
    "ACGT",
    "id",
    "label",
    "cluster",
    "s,e,t\n",
    "//\n",
    "\n>\nACGT\n",
    "10:01:07",
]
STARTS = [
    "",
    ">a\n",
    "@a\nAC\n+\n",
    "s,e,t\n",
    "id\tcluster\n",
    ">Cluster 0\n",
    "LOCUS       a 4 bp\n",
    "ID   a; 4 BP.\n",
    "ID   a b 4 AA.\n",
]
ANYTHING = st.builds(
    str.__add__, st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=20).map("".join)
)


@given(ANYTHING | st.binary(max_size=40))
def test_any_content_gives_records_or_an_error_that_names_the_file(saved, read, content):
    readers = [lambda preset=preset: read(content, preset) for preset in ("auto", *PRESETS)]
    readers += [lambda: read(content, **TABLE_FIELDS), lambda: read_labels(saved(content))]
    readers += [lambda: read_assignments(saved(content), "utf-8-sig")[0]]
    for reader in readers:
        try:
            result = reader()
        except CluseqError as error:
            assert str(error).startswith("input")
        else:
            assert len(result.ids) == len(result.lines) > 0
            assert all(result.ids)


def test_progress_counts_the_bytes_of_all_inputs(saved, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 10_000)
    opened = Inputs([saved("some words\n" * 5000, name) for name in "ab"], "text")
    read = [opened.bytes_read() for _ in opened.batches(1000)]
    assert read == sorted(read)
    assert 0 < read[0] < read[-1] == opened.size() == 110_000


def test_a_workbook_is_not_blamed_on_its_encoding(saved):
    with zipfile.ZipFile(saved("", "labels.xlsx"), "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(CluseqError, match=r"labels\.xlsx: a zip archive or an office file"):
        read_labels("labels.xlsx")
