import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.reading.assignments import read_assignments
from cluseq_cli.reading.files import open_text
from cluseq_cli.reading.labels import read_labels
from cluseq_cli.reading.tables import DelimitedFile


@pytest.mark.parametrize(
    "content",
    [
        "id\tlabel\na\tX, big\nb\tY\n",
        "a\tX, big\nb\tY",
        "\ufeffLabel\tnote\tID\r\nY\t\tb\r\n\r\n\t\t\r\nX, big\tsure\ta\r\n",
        'ID,Label\n"a","X, big"\nb, Y\nc,\n',
        "sep=;\nFamilies, May 2024;\n\nid;label\na;X, big\nb;Y\n",
        '"id"\t"label"\n"a"\t"X, big"\n"b"\t"Y"\n',
        "#accession\tpfam\na\tX, big\nb\tY\n",
        "Our families\nlocus_tag\tCOG\na\tX, big\nb\tY\n",
        "Orthogroup\tquery\nX, big\ta\nY\tb\n",
        ',family\na,"X, big"\nb,Y\n',
        "id\tlabel\n1\ta\tX, big\n2\tb\tY\n",
        '"id"\t"label"\n"1"\t"a"\t"X, big"\n"2"\t"b"\t"Y"\n',
        "Entry\tEntry Name\tProtein families\na\tA_HUMAN\tX, big\nb\tB_HUMAN\tY\n",
        "# Exported today\na\tX, big\nb\tY\n## 2 queries\n",
        "id\tlabel\na\tX, big\nid\tlabel\nb\tY\n",
    ],
)
def test_tables_as_people_save_them(saved, content):
    table = read_labels(saved(content))
    assert dict(zip(table.ids, table.labels, strict=True)) == {"a": "X, big", "b": "Y"}


def test_spaces_are_named_as_the_reason_for_a_single_field(saved):
    with pytest.raises(CluseqError, match=r"line 1: .*'a X'.*spaces do not"):
        read_labels(saved("a X\nb Y\n"))


def test_a_quote_is_ordinary_in_tsv(saved):
    assert read_labels(saved('a\t"Candidatus X\nb\tY\n')).labels == ['"Candidatus X', "Y"]


@pytest.mark.parametrize(
    "other", ["cafe\u0301 noir", "café\xa0noir", "café noir\0", "\x1b[31mcafé noir\x1b[0m"]
)
def test_labels_that_look_the_same_are_one(saved, caplog, other):
    (label,) = set(read_labels(saved(f"a\t{other}\nb\tcafé noir\n")).labels)
    assert label.isprintable() and not caplog.messages


@pytest.mark.parametrize("other", ["Dl", "dl.", "ｄｌ"])
def test_labels_that_look_alike_stay_apart_with_a_warning(saved, caplog, other):
    assert read_labels(saved(f"z\t\na\t{other}\nb\tdl\nc\tdl\n")).labels == [other, "dl", "dl"]
    assert caplog.messages == [f"input, line 2: the class '{other}' is kept apart from 'dl'"]


def test_a_label_may_be_spelt_like_a_column(saved):
    assert read_labels(saved("1\tid\n2\tfamily\n")).labels == ["id", "family"]
    assert read_labels(saved("a\tid\nb\tid\n")).ids == ["a", "b"]


def test_a_note_without_a_heading_is_not_taken_for_the_label(saved):
    assert read_labels(saved("id\tlabel\n1\tX\tsure\n2\tX\tmaybe\n")).labels == ["X", "X"]


def test_a_guessed_column_is_named(saved, caplog):
    assert read_labels(saved("Entry\tLength\tPfam\na\t120\tPF1\n")).labels == ["120"]
    assert caplog.messages == ["input, line 1: no column is called label, so 'Length' is taken for it"]


@given(
    st.lists(
        st.tuples(st.from_regex(r"[a-c|.]{0,3}[0-9]", fullmatch=True), st.text('XYé,;"# ', min_size=1)),
        min_size=1,
        unique_by=lambda row: row[0],
    ),
    st.sampled_from(",;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([[], [("ID", "Label")], [("Families", ""), ("", ""), ("id", "label")]]),
)
def test_any_labels_survive_a_spreadsheet(saved, pairs, delimiter, quoting, top):
    pairs = [(name, f"{' '.join(label.split())}{name}") for name, label in pairs]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([*top, ("a", "b"), *pairs])
    table = read_labels(saved(text.getvalue()))
    assert list(zip(table.ids, table.labels, strict=True)) == [("a", "b"), *pairs]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tX\nb\n", "line 2: expected 2 fields but found 1"),
        ("id,label\na,X, big\n", "line 2: expected 2 fields but found 3"),
        ("a\tX\n\tY\n", "line 2: the row has no id"),
        ("id\tlabel\n", "no labels"),
        ("\n", "empty"),
    ],
)
def test_faults_name_their_line(saved, content, message):
    with pytest.raises(CluseqError, match=message):
        read_labels(saved(content))


@pytest.mark.parametrize(
    "content",
    [
        "id\tcluster\talso\tscore\na\t1\t\t5\nb\t1\t2\t4\nc\t-\t\t\n",
        '[\n{"id": "a", "cluster": "1"},\n{"id": "b", "cluster": 1},\n{"id": "c", "cluster": null}\n]\n',
        "a\ta\na\tb\nc\tc\n",
        "centroid\tmember\nb\ta\nb\tb\nc\tc\n",
        "representative\tmember\nb\ta\nb\tb\nc\tc\n",
        "Cluster_ID,size,Gene\n7,2,a\n7,2,b\n8,1,c\n",
        "a,7\nb,7\nc,8\n",
        ">Cluster 0\n0\t98aa, >a... *\n1\t90aa, >b... at 91.00%\n>Cluster 1\n0\t80nt, >c... *\n",
    ],
)
def test_assignments_of_any_tool(saved, content):
    records, clustering = read_assignments(saved(content), "utf-8")
    a, b, c = clustering.labels()
    assert records.ids == ["a", "b", "c"]
    assert a == b != c


def test_numbered_records_are_not_taken_for_representatives(saved):
    records, _ = read_assignments(saved("1\t1\n2\t2\n3\t1\n"), "utf-8")
    assert records.ids == ["1", "2", "3"]


@pytest.mark.parametrize("content", ['text\n"a, b\nc, d\ne, f"\n', 'text;id\n"a, b\nc, d\ne, f";1\n'])
def test_marks_inside_quoted_cells_do_not_choose_the_delimiter(saved, content):
    with open_text(saved(content, "table.csv")) as file:
        assert [row.cells[0].count(",") for row in DelimitedFile(file).top] == [0, 3]


def test_labels_that_differ_only_in_white_space_are_one(saved):
    table = read_labels(saved("a\tABC\u00a0pump\nb\tABC pump\nc\tABC  pump\nd\tABCpump\n"))
    assert len(set(table.labels[:3])) == 1 and table.labels[3] == "ABCpump"


@pytest.mark.parametrize("noise", ["-1", "-1.000e+00"])
def test_the_noise_label_is_no_cluster_unless_a_class_is_named_so(cluseq, tmp_path, noise):
    (tmp_path / "found.tsv").write_text(f"id\tcluster\na\t1\nb\t1\nc\t{noise}\nd\t{noise}\n")
    command = "evaluate", "found.tsv", "--format", "json", "--labels"
    assert '"coverage": 0.5' in cluseq(*command, "found.tsv").stdout
    assert '"coverage": 1' in cluseq(*command, "found.tsv", "--by-name").stdout
