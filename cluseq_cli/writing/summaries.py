"""Tables and documents that describe a clustering as a whole."""

from collections.abc import Mapping, Sequence
from typing import IO, Any

import numpy as np

from cluseq_cli.core.clustering import Clustering
from cluseq_cli.core.ragged import rank_in_run
from cluseq_cli.core.records import Records
from cluseq_cli.evaluation.quality import Evaluation
from cluseq_cli.writing.assignments import pick
from cluseq_cli.writing.tables import Column, Text, write_json, write_table

_FEW_SOURCES = 50


def choose_representatives(
    clustering: Clustering, tie_ranks: np.ndarray, preference: np.ndarray | None = None
) -> np.ndarray:
    """Return each cluster's member of highest score; among equals, that of lowest rank and then the first.

    A higher `preference` goes before the score. A cluster that is no record's best takes one of the records
    that are also in it.
    """
    is_second_best = rank_in_run(clustering.record) > 0
    preferred = () if preference is None else (-preference[clustering.record],)
    keys = (tie_ranks[clustering.record], -clustering.score, *preferred, is_second_best, clustering.cluster)
    ranked = clustering.rows(np.lexsort(keys))
    return ranked.record[rank_in_run(ranked.cluster) == 0]


def summary_table(
    records: Records,
    clustering: Clustering,
    representatives: np.ndarray,
    marks: Mapping[str, Sequence[Sequence[str]]],
    *,
    sources: bool,
    more: Mapping[str, Column] | None = None,
) -> dict[str, Column]:
    """A row for each cluster.

    `marks` has for each name a list of texts per cluster, and `more` comes last.
    """
    table: dict[str, Column] = {
        "cluster": clustering.names,
        "size": clustering.sizes(),
        "representative": pick(records.ids, representatives),
    }
    table |= {name: Text(cells, joiner="; ") for name, cells in marks.items()}
    names = list(dict.fromkeys(records.sources))
    # Where each file is one record, as in a folder of pages, the columns would say nothing.
    if sources and (len(names) < len(records) or len(names) <= _FEW_SOURCES):
        table["representative_source"] = pick(records.sources, representatives)  # line numbers repeat
        best = clustering.best()
        number = {name: index for index, name in enumerate(names)}
        source = np.array([number[name] for name in records.sources])[best.record]
        counts = np.zeros((len(names), len(clustering.names)), np.int32)
        np.add.at(counts, (source, best.cluster), 1)
        table |= {f"in:{name}": column for name, column in zip(names, counts, strict=True)}
    return table | dict(more or {})


def named_by_marks(marks: Sequence[Sequence[str]]) -> dict[str, Column]:
    """Return the column `name`, for clusters that go by their best phrase, path or template."""
    return {"name": Text([of_cluster[0] if of_cluster else "" for of_cluster in marks])}


def quality_document(evaluation: Evaluation) -> dict[str, Any]:
    counts = {name: getattr(evaluation, name) for name in ("labelled", "unlabelled", "missing")}
    return evaluation.overall | counts


def write_report(stream: IO[str], evaluation: Evaluation, table_format: str) -> None:
    """In TSV the first row holds the overall measures, and a row for each class follows."""
    columns = evaluation.classes._asdict()
    columns = {"class": columns.pop("name")} | columns
    if table_format == "json":
        classes = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        write_json(stream, quality_document(evaluation) | {"classes": classes})
        return
    overall: dict[str, Column] = {
        "class": ["(overall)"],
        "records": np.array([evaluation.labelled]),
        "cluster": [""],
    }
    overall |= {name: np.array([value]) for name, value in evaluation.overall.items()}
    names = list(columns | overall)
    blank = np.full(len(evaluation.classes.name), np.nan)
    parts = [{name: part.get(name, blank) for name in names} for part in (overall, columns)]
    write_table(stream, parts, table_format)
