import pytest

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.records import Records
from cluseq_cli.evaluation.truth import OUTLIER, UNLABELLED, PatternLabeller, TableLabeller
from cluseq_cli.reading.labels import LabelTable


def records(*headers, source="in.fa"):
    ids = [header.split()[0] for header in headers]
    return Records(ids, [""] * len(ids), list(headers), [source] * len(ids), list(range(1, len(ids) + 1)))


def table(ids, labels, sources=None):
    return LabelTable("labels.tsv", list(ids), list(labels), sources, list(range(1, len(ids) + 1)))


def joined(labels, *batches, **options):
    labeller = TableLabeller(labels, [batch.sources[0] for batch in batches], **options)
    for batch in batches:
        labeller.add(batch)
    return labeller.truth()


def test_ids_on_one_side_are_counted_with_an_example(caplog):
    truth = joined(table("zcbaa", "XY-XX"), records("a", "b"), records("c", "d", "d"))
    assert (truth.names, truth.classes.tolist(), truth.missing) == (
        ("X", "Y"),
        [0, OUTLIER, 1, UNLABELLED, UNLABELLED],
        1,
    )
    assert caplog.messages == [
        "left out 2 records with no label, such as 'd'",
        "the input lacks 1 labelled id, such as 'z' (labels.tsv, line 1)",
    ]


def test_no_match_shows_both_sides():
    with pytest.raises(CluseqError, match=r"'a desc'.*'a'"):
        joined(table(["a desc"], "X"), records("a desc"))


def test_two_labels_for_one_id_are_refused():
    with pytest.raises(CluseqError, match="line 2: 'a' is labelled 'Y', but 'X' at line 1"):
        joined(table("aa", "XY"), records("a"))


def test_swapped_columns_are_refused_with_the_cure():
    with pytest.raises(CluseqError, match="header label, id"):
        joined(table("XXY", "abc"), records("a", "b", "c"))


def test_a_repeated_id_with_a_label_names_both_places():
    with pytest.raises(CluseqError, match=r"in\.fa, line 3: .* also at in\.fa, line 1"):
        joined(table("a", "X"), records("a", "b", "a"))
    with pytest.raises(CluseqError, match=r"two, line 1: .* also at one, line 1.*source column"):
        joined(table("a", "X"), records("a", source="one"), records("a", source="two"))


def test_a_source_column_joins_only_where_it_names_the_inputs():
    batches = records("a", source="data/one"), records("a", source="data/two")
    assert joined(table("aa", "XY", ["two", "data/one"]), *batches).classes.tolist() == [1, 0]
    assert joined(table("a", "X", ["UniProt"]), records("a")).classes.tolist() == [0]


def test_ids_that_another_tool_shortened_join_where_that_is_unambiguous():
    labels = table(["sp|P1|AB_HUMAN", "a" * 19 + "1", "b" * 19 + "1", "b" * 19 + "2"], "WXYZ")
    truth = joined(labels, records("P1", "a" * 19, "b" * 19), short_ids=True)
    assert (truth.classes.tolist(), truth.missing) == ([0, 1, UNLABELLED], 2)


def test_any_field_of_an_id_may_be_the_one_that_was_kept():
    labels = table(["gi|12|ref|NP_1.1|", "gnl|lab|ABC_1", "gnl|lab|ABC_2", "pir||S24"], "WXYZ")
    truth = joined(labels, records("NP_1.1", "ABC_2", "S24", "lab"), short_ids=True)
    assert truth.classes.tolist() == [0, 1, 2, UNLABELLED]


def test_ids_cut_beyond_telling_apart_get_advice():
    with pytest.raises(CluseqError, match="-d 0"):
        joined(table(["b" * 19 + "1", "b" * 19 + "2"], "XY"), records("b" * 19), short_ids=True)


def test_a_pattern_looks_in_the_header_and_then_in_the_path():
    labeller = PatternLabeller(r"fam=(\w+)|(\w+)\.fa")
    labeller.add(records("a fam=kinase", "b", source="data/globin.fa"))
    truth = labeller.truth()
    assert [truth.names[index] for index in truth.classes] == ["kinase", "globin"]
