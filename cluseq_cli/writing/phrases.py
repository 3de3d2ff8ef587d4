"""What `stc` writes about phrases: search hits, base clusters and the suffix tree."""

from collections.abc import Sequence
from typing import IO

import numpy as np

from cluseq_cli.core.ragged import group
from cluseq_cli.reading.documents import TITLE_END, Documents
from cluseq_cli.stc.collection import Collection
from cluseq_cli.stc.drawing import Branch
from cluseq_cli.stc.naming import Speller
from cluseq_cli.stc.search import Hit
from cluseq_cli.writing.dot import Edge, Node, write_dot
from cluseq_cli.writing.tables import Column, Text

_CONTEXT = 40  # characters on each side of a hit


def hit_table(documents: Documents, hits: Sequence[Hit]) -> dict[str, Column]:
    """`start` and `end` count the characters of the field, from 1 and inclusive."""
    records, fields, shifts = documents.records, [], []
    for hit in hits:
        title = documents.title_lengths[hit.document]
        fields.append("title" if hit.start < title else "text")
        shifts.append(title + len(TITLE_END) if 0 < title <= hit.start else 0)
    found = [(records.texts[hit.document], hit.start, hit.stop) for hit in hits]
    around = (text[max(start - _CONTEXT, 0) : stop + _CONTEXT] for text, start, stop in found)
    table: dict[str, Column] = {
        "id": [records.ids[hit.document] for hit in hits],
        "phrase": Text([hit.phrase for hit in hits]),
        "field": fields,
        "start": np.array([hit.start + 1 for hit in hits]) - shifts,
        "end": np.array([hit.stop for hit in hits]) - shifts,
        "match": Text([text[start:stop] for text, start, stop in found]),
        "context": Text([" ".join(context.split()) for context in around]),
    }
    if documents.several:
        table["source"] = [records.sources[hit.document] for hit in hits]
    return table


def base_cluster_table(ids: Sequence[str], collection: Collection) -> dict[str, Column]:
    """A row for each base cluster, the best first."""
    base = collection.base_clusters()
    base = base.take(np.argsort(-base.scores(), kind="stable"))
    by_text, offsets = group(collection.text_of, len(collection.texts))
    documents_of = [part.tolist() for part in np.split(by_text, offsets[1:-1])]
    texts = np.split(base.texts, base.offsets[1:])[:-1]
    members = (
        sorted(document for text in held.tolist() for document in documents_of[text]) for held in texts
    )
    spell = Speller(base.words, collection.texts).commonest
    return {
        "phrase": Text([spell(base.places_of(row), length) for row, length in enumerate(base.lengths)]),
        "score": base.scores(),
        "size": base.document_counts(),
        "documents": Text([[ids[number] for number in held] for held in members], ",", descriptive=False),
    }


def write_suffix_tree(stream: IO[str], branches: Sequence[Branch], ids: Sequence[str]) -> None:
    """Leaves name their documents."""
    nodes, edges = [Node(0, "root")], []
    for number, (parent, label, documents) in enumerate(branches, 1):
        nodes.append(Node(number, "\n".join(ids[document] for document in sorted(set(documents)))))
        edges.append(Edge(parent, number, label))
    write_dot(stream, nodes, edges)
