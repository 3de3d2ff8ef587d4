"""The fields of a document, and documents that are objects in JSON."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from cluseq_cli.core.errors import CluseqError
from cluseq_cli.core.paths import place
from cluseq_cli.core.settings import DocumentOptions
from cluseq_cli.core.wording import quoted
from cluseq_cli.reading.files import TextFile
from cluseq_cli.reading.json_lines import json_objects, parse_json
from cluseq_cli.reading.tables import column_name

_TEXT_NAMES = ("text", "body", "content", "snippet", "abstract", "description")  # the first one present
_TITLE_NAMES = ("title", "subject")
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_WHOLE_OBJECT_FIRST = re.compile(r"\s*\{.*\}[ \t]*\n\s*\S")


class Document(NamedTuple):
    id: str
    title: str
    text: str
    line: int
    markup: str = ""  # of a page


class NoDocumentsError(CluseqError):
    """A table or a JSON file that has no field of text."""


class Fields(NamedTuple):
    id: str | None
    title: str | None
    texts: Sequence[str]


def read_json(file: TextFile, options: DocumentOptions, *, by_lines: bool) -> Iterator[Document]:
    """Read JSON Lines, an array of objects or strings, one object, or an object around one array of objects.

    A document without an id is known by its line, or in an array by its number.
    """
    if _ARRAY_OF_OBJECTS.match(file.head):
        items = ((number, *found) for number, found in enumerate(json_objects(file), 1))
    elif _WHOLE_OBJECT_FIRST.match(file.head) or (by_lines and not file.head.lstrip().startswith("[")):
        items = ((line, line, item) for line, item in json_objects(file))
    else:
        inner = _items(parse_json(file.text(), file), options)
        items = ((number, 1, item) for number, item in enumerate(inner, 1))
    return _from_objects(file, items, options)


def _items(value: Any, options: DocumentOptions) -> list[Any]:
    if isinstance(value, dict):
        arrays = [inner for inner in value.values() if isinstance(inner, list) and inner]
        arrays = [inner for inner in arrays if isinstance(inner[0], dict) and fields_among(inner[0], options)]
        if len(arrays) == 1 and not fields_among(value, options):
            return arrays[0]
    items = value if isinstance(value, list) else [value]
    return [{"text": item} if isinstance(item, str) else item for item in items]


def _from_objects(
    file: TextFile, items: Iterable[tuple[int, int, Any]], options: DocumentOptions
) -> Iterator[Document]:
    fields_of: dict[tuple[str, ...], Fields | None] = {}
    for index, (number, line, item) in enumerate(items):
        keys = tuple(item) if isinstance(item, dict) else ()
        fields = fields_of.get(keys) or fields_of.setdefault(keys, fields_among(keys, options))
        if not fields:
            error = no_fields(place(file.path, line), keys, options)
            raise CluseqError(*error.args) if index else error
        yield document_of(item, fields, number, line)


def fields_among(names: Iterable[str], options: DocumentOptions) -> Fields | None:
    """Find the fields among `names`, in any case. Those that the user named must all be there."""
    spelt = {column_name(name): name for name in reversed(list(names))}
    named = filter(None, (options.id_field, options.title_field, *options.text_fields))
    if any(column_name(name) not in spelt for name in named):
        return None

    def find(chosen: str | None, usual: Sequence[str]) -> str | None:
        return next(
            (spelt[name] for name in ([column_name(chosen)] if chosen else usual) if name in spelt), None
        )

    texts = [spelt[column_name(name)] for name in options.text_fields] or [find(None, _TEXT_NAMES) or ""]
    title = find(options.title_field, _TITLE_NAMES)
    fields = Fields(
        find(options.id_field, ["id"]), None if title in texts else title, list(filter(None, texts))
    )
    # Titles alone will do, unless the text may be in a field of another name.
    only_titles = fields.title and (options.title_field or set(spelt.values()) <= {fields.id, fields.title})
    return fields if fields.texts or only_titles else None


def no_fields(where: str, names: Sequence[str], options: DocumentOptions) -> NoDocumentsError:
    named = filter(None, (options.id_field, options.title_field, *options.text_fields))
    missing = next((name for name in named if column_name(name) not in map(column_name, names)), "text")
    found = ", ".join(map(quoted, names[:20])) or "none"
    advice = "; choose with --text-field" if missing == "text" else ""
    return NoDocumentsError(f"{where}: there is no field {quoted(missing)}; the fields are {found}{advice}")


def document_of(item: dict[str, Any], fields: Fields, number: int, line: int) -> Document:
    name = item[fields.id] if fields.id else None
    if not isinstance(name, str) and name is not None:
        name = json.dumps(name)
    title = _text(item[fields.title]) if fields.title else ""
    text = _text(item[fields.texts[0]] if len(fields.texts) == 1 else [item[key] for key in fields.texts])
    return Document(name or str(number), title, text, line)


def _text(value: Any) -> str:
    """Every string of an array or an object is a block."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return "\n\n".join(filter(None, map(_text, value.values() if isinstance(value, dict) else value)))
    return "" if value is None else json.dumps(value)
