"""The `;size=N` with which USEARCH and VSEARCH mark a record that stands for N reads."""

import re
from collections.abc import Sequence

import numpy as np

from cluseq_cli.core.records import Records

SIZE = re.compile(r"size=(?<![^;]size=)(\d{1,12})(?![^;\s])")  # a pattern that starts with letters is quick


def are_reads(records: Records) -> bool:
    """Whether they come from a sequencer, as FASTQ or dereplicated, and not from a collection of genes."""
    return len(records.qualities) == len(records) or all(map(SIZE.search, records.descriptions))


def reads_of(headers: Sequence[str]) -> np.ndarray:
    if not any("size=" in header for header in headers):
        return np.broadcast_to(np.int64(1), len(headers))
    return np.array([max(int(found[1]), 1) if found else 1 for found in map(SIZE.search, headers)], np.int64)
