"""One HTML page that needs nothing else. Python gathers the data, and the scripts in `page_files` draw it."""

import base64
import hashlib
import json
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import numpy as np

from cluseq_cli import __version__
from cluseq_cli.core.clustering import UNCLUSTERED, Clustering
from cluseq_cli.core.records import Records
from cluseq_cli.evaluation.quality import Evaluation
from cluseq_cli.evaluation.truth import OUTLIER, UNLABELLED, Truth
from cluseq_cli.tokenizing.residues import GAPS
from cluseq_cli.writing.files import open_output

# Records share this many characters of text, so that a page of 200,000 still opens at once.
_TEXT_BUDGET = 20_000_000
_SHORTEST_EXCERPT, _LONGEST_EXCERPT = 40, 1500
_LONGEST_TITLE = 200
_MOST_MARKS = 12
_MOST_CLASSES, _MOST_COLUMNS = 30, 40  # what a confusion matrix can show and still be read
_NO_GAPS = str.maketrans("", "", GAPS)


@dataclass(frozen=True)
class ClusterPage:
    records: Records
    clustering: Clustering
    marks: Sequence[Sequence[str]]  # for each cluster, as are the thresholds
    thresholds: np.ndarray | None = None
    rule: str = ""  # how they bear on the scores
    letters: str | None = None  # as the preset has it


class Contender(NamedTuple):
    """One method of a comparison."""

    method: str
    seconds: float
    clusters: int
    quality: Mapping[str, float]  # empty without labels
    told: str = ""  # the number of clusters, if it was given one


def write_cluster_page(
    path: str, inputs: Sequence[str], page: ClusterPage, truth: Truth | None, evaluation: Evaluation | None
) -> None:
    data = {
        "clusters": {
            "name": page.clustering.names,
            "size": page.clustering.sizes().tolist(),
            "marks": [marks[:_MOST_MARKS] for marks in page.marks],
            "threshold": None if page.thresholds is None else _numbers(page.thresholds),
        },
        "records": _members(page) | {"class": truth and truth.classes.tolist()},
        "rule": page.rule,
        "letters": page.letters,
        "classes": truth and truth.names,
        "quality": evaluation and _measures(evaluation.overall),
        "confusion": truth and _confusion(truth, page.clustering),
    }
    _write(path, "clusters.js", inputs, data)


def write_comparison_page(path: str, inputs: Sequence[str], contenders: Sequence[Contender]) -> None:
    methods = [contender._asdict() | {"quality": _measures(contender.quality)} for contender in contenders]
    _write(path, "comparison.js", inputs, {"methods": methods})


def _write(path: str, script_name: str, inputs: Sequence[str], data: dict[str, Any]) -> None:
    style, script = _file("page.css"), _file("drawing.js") + _file(script_name)
    data = {"version": __version__, "inputs": list(inputs)} | data
    # With no "<" in it, nothing that a user wrote can end the element that holds it.
    compact = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    payload = compact.replace("<", "\\u003c")
    policy = f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    with open_output(path) as stream:
        stream.write(
            Template(_file("page.html")).substitute(policy=policy, style=style, data=payload, script=script)
        )


def _file(name: str) -> str:
    return (files("cluseq_cli.writing") / "page_files" / name).read_text("utf-8")


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _numbers(values: np.ndarray) -> list[float | None]:
    return np.where(np.isfinite(values), values.astype(float).round(3), np.array(None)).tolist()


def _measures(quality: Mapping[str, float]) -> dict[str, float | None]:
    return dict(zip(quality, _numbers(np.array(list(quality.values()))), strict=True))


def _members(page: ClusterPage) -> dict[str, Any]:
    """Return a column for each thing that is known about the records."""
    records, best = page.records, page.clustering.best()
    scores, segments = np.full(len(records), np.nan), np.zeros((len(records), 2), np.int64)
    scores[best.record] = best.score
    if best.segment is not None:
        segments[best.record] = best.segment
    room = min(max(_TEXT_BUDGET // max(len(records), 1), _SHORTEST_EXCERPT), _LONGEST_EXCERPT)
    texts = _as_counted(records.texts, page.letters)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    # An excerpt begins a little before the best segment.
    skipped = np.minimum(segments[:, 0] - room // 5, lengths - room).clip(0) * bool(page.letters)
    titles = map(_title, records.descriptions, records.ids, records.texts)
    return {
        "id": records.ids,
        "title": [title[: min(room, _LONGEST_TITLE)] for title in titles],
        "source": _sources(records.sources),
        "cluster": page.clustering.labels().tolist(),
        "score": _numbers(scores),
        "segment": None if best.segment is None else segments.T.tolist(),
        "excerpt": [text[start : start + room] for text, start in zip(texts, skipped.tolist(), strict=True)],
        "skipped": skipped.tolist(),
        "length": lengths.tolist(),
    }


def _title(description: str, name: str, text: str) -> str:
    """Keep what a description says beyond the id and the text."""
    return "" if description == name or text.startswith(description) else description.removeprefix(f"{name} ")


def _as_counted(texts: list[str], letters: str | None) -> list[str]:
    """Spell texts so that a segment's positions fall on the right letters."""
    if letters == "residues":
        return [text.translate(_NO_GAPS) for text in texts]
    return [unicodedata.normalize("NFC", text) for text in texts] if letters else texts


def _sources(sources: list[str]) -> dict[str, Any] | None:
    number = {name: index for index, name in enumerate(dict.fromkeys(sources))}
    return {"names": list(number), "of": [number[name] for name in sources]} if len(number) > 1 else None


def _confusion(truth: Truth, clustering: Clustering) -> dict[str, Any]:
    """Count the largest classes against the clusters that hold most of them, along a diagonal."""
    labelled = truth.classes != UNLABELLED
    classes, clusters = truth.classes[labelled], clustering.labels()[labelled]
    rows = _commonest(classes[classes != OUTLIER], _MOST_CLASSES)
    left_out = len(truth.names) - len(rows)
    rows += [OUTLIER] if OUTLIER in classes else []
    columns = _commonest(clusters[np.isin(classes, rows) & (clusters != UNCLUSTERED)], _MOST_COLUMNS)
    column_of = np.full(len(clustering.names) + 1, len(columns))  # then "others", and last the unclustered
    column_of[[*columns, UNCLUSTERED]] = [*range(len(columns)), len(columns) + 1]
    counts = np.zeros((len(rows), len(columns) + 2), np.int64)
    for row, number in zip(counts, rows, strict=True):
        row += np.bincount(column_of[clusters[classes == number]], minlength=len(row))
    order = sorted(range(len(columns)), key=lambda column: counts[:, column].argmax())
    return {
        "rows": rows,
        "columns": [columns[column] for column in order],
        "counts": counts[:, [*order, -2, -1]].tolist(),
        "leftOut": left_out,
    }


def _commonest(numbers: np.ndarray, most: int) -> list[int]:
    distinct, counts = np.unique(numbers, return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")[:most]].tolist()
