"""What `cluseq compare` was asked for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    view: str  # methods, pairs, matrix, newick or explain
    methods: tuple[str, ...]  # only the measure, in a pairwise view
    sample: int | None
    ids: tuple[str, ...]
    html: str | None
