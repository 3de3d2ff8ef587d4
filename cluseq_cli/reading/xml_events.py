"""XML that lists events: process logs in XES, and the exports of Windows and Java logs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from xml.parsers import expat

from cluseq_cli.reading.files import TextFile

_PROLOGUE = r"\s*+(?>(?:<\?.*?\?>\s*+|<!--.*?-->\s*+|<!DOCTYPE[^>\[]*+>\s*+)*)"
_BEFORE_ROOT = re.compile(_PROLOGUE, re.DOTALL)
_XML = re.compile(r"\s*+<(?:\?xml|!--|!DOCTYPE|[A-Za-z][^<>]*+>\s*+<[A-Za-z])")
_XES = re.compile(rf"{_PROLOGUE}<log\b(?:[^>]*xes|.*?<trace\b)", re.DOTALL)
LOG_ELEMENTS = ("event", "record", "entry", "logentry", "logevent")
_LOG_ELEMENT = re.compile(rf"<(?:\w++:)?(?i:{'|'.join(LOG_ELEMENTS)})[\s>]")


@dataclass(slots=True)
class Element:
    name: str  # without its namespace
    line: int
    attributes: dict[str, str]
    text: str = ""
    children: list["Element"] = field(default_factory=list)


def looks_like_xml(file: TextFile) -> bool:
    return bool(_XML.match(file.head))


def is_xes(file: TextFile) -> bool:
    return bool(_XES.match(file.head))


def lists_events(file: TextFile) -> bool:
    return bool(_LOG_ELEMENT.search(file.head))


def elements(file: TextFile, names: tuple[str, ...]) -> Iterator[list[Element]]:
    """Yield the outermost elements of these names as they come. They need no root, as a stream has none."""
    parser, inside, done = expat.ParserCreate(), list[Element](), list[Element]()

    def start(name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        if inside or name.lower() in names:
            inside.append(Element(name, parser.CurrentLineNumber, attributes))

    def end(_: str) -> None:
        if inside:
            element = inside.pop()
            (inside[-1].children if inside else done).append(element)

    def text(characters: str) -> None:
        if inside and not inside[-1].children:
            inside[-1].text += characters

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    chunks = file.chunks()
    # Within a root of our own, no entity can be declared either.
    first = _BEFORE_ROOT.sub(lambda before: "<all>" + "\n" * before[0].count("\n"), next(chunks), count=1)
    try:
        for chunk in chain([first], chunks):
            parser.Parse(chunk, False)
            yield done.copy()
            done.clear()
        parser.Parse("</all>", True)
    except expat.ExpatError as error:
        raise file.error(
            error.lineno, f"the XML is cut short or not valid: {expat.ErrorString(error.code)}"
        ) from None
    yield done
