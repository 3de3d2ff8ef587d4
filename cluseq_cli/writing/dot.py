"""Graphs in Graphviz's DOT language. Users' text only ever appears as a quoted label."""

from collections.abc import Iterable
from typing import IO, NamedTuple

# Graphviz reads backslashes and HTML entities in a label, and cannot draw control characters.
_ESCAPES = {code: f"\\\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))} | str.maketrans(
    {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}
)
_PIECE = 2_000  # characters; Graphviz refuses a quoted string of over 16 kB, but joins shorter ones


class Node(NamedTuple):
    number: int
    label: str  # may have several lines
    dashed: bool = False


class Edge(NamedTuple):
    tail: int
    head: int
    label: str = ""


def quoted(text: str) -> str:
    """Return the DOT string that Graphviz draws as `text`."""
    pieces = (text[start : start + _PIECE] for start in range(0, max(len(text), 1), _PIECE))
    return " + ".join(f'"{piece.translate(_ESCAPES)}"' for piece in pieces)


def write_dot(out: IO[str], nodes: Iterable[Node], edges: Iterable[Edge], *, title: str = "") -> None:
    """Write one directed graph, laid out from left to right."""
    out.write(f"digraph {{\n  label={quoted(title)};\n  labelloc=t;\n  rankdir=LR;\n  node [shape=box];\n")
    for number, label, dashed in nodes:
        out.write(f"  {number} [label={quoted(label)}{', style=dashed' if dashed else ''}];\n")
    for tail, head, label in edges:
        out.write(f"  {tail} -> {head} [label={quoted(label)}];\n")
    out.write("}\n")
