"""Typed values as JSON and back.

Every field is written, and every field must be there: no default has a say.
"""

import re
from base64 import b64decode, b64encode
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np

from cluseq_cli.core.errors import CluseqError

LARGEST_NUMBER = 1e18  # fits every type that a kernel gives a number
_ARRAY_TYPES = ("<f4", "<f8", "<i4", "<i8", "<u8")


def require(holds: object, fault: str) -> None:
    if not holds:
        raise CluseqError(f"the model is damaged: {fault}; copy or build it again")


def to_json(value: Any) -> Any:
    if kinds := _fields_of(type(value)):
        return {name: to_json(getattr(value, name)) for name in kinds}
    if is_dataclass(value):
        return {}
    if isinstance(value, tuple):
        return list(map(to_json, value))
    if isinstance(value, np.ndarray):
        stored = value.astype(value.dtype.newbyteorder("<"))
        return [stored.dtype.str, list(stored.shape), b64encode(stored.tobytes()).decode()]
    if isinstance(value, re.Pattern):
        assert re.compile(value.pattern) == value, "a stored pattern has its flags inside it"
        return value.pattern
    return value.item() if hasattr(value, "item") else value


def from_json(value: Any, kind: Any, name: str) -> Any:
    """Turn parsed JSON into the annotated type `kind`, or refuse it."""
    fault, origin, arguments = f"its `{name}` is not valid", get_origin(kind), get_args(kind)
    if origin is UnionType:  # always `X | None`
        return None if value is None else from_json(value, arguments[0], name)
    if origin is tuple:
        require(isinstance(value, list), fault)
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        require(len(kinds) == len(value), fault)
        return tuple(from_json(item, each, name) for item, each in zip(value, kinds, strict=True))
    if kind is np.ndarray:
        item_type, shape, data = from_json(value, tuple[str, tuple[int, ...], str], name)
        require(item_type in _ARRAY_TYPES, fault)
        try:
            stored = np.frombuffer(b64decode(data, validate=True), item_type).reshape(shape)
            return stored.astype(stored.dtype.type)
        except ValueError:
            require(False, fault)
    if origin is re.Pattern:
        try:
            return re.compile(from_json(value, str, name))
        except (re.error, OverflowError, RecursionError):
            require(False, fault)
    if (named := _fields_of(kind)) or is_dataclass(kind):
        require(isinstance(value, dict) and value.keys() == named.keys(), fault)
        return kind(**{key: from_json(item, named[key], key) for key, item in value.items()})
    require(type(value) is kind or (kind is float and type(value) is int), fault)
    require(kind not in (int, float) or abs(value) <= LARGEST_NUMBER, fault)
    return kind(value)


def _fields_of(kind: Any) -> dict[str, Any]:
    """Return the types of a data class's or a named tuple's fields."""
    if is_dataclass(kind):
        return {field.name: field.type for field in fields(kind)}
    return kind.__annotations__ if hasattr(kind, "_fields") else {}
