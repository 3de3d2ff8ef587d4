"""Arrays whose references a kernel does not count."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic


def _borrowed(typing: Any, argument: Any) -> Any:
    """Return an argument of an outermost kernel, an array or tuples of arrays, for use until it ends.

    Every slice of an array updates one count of references, for which threads would otherwise queue.
    No part of the result may be returned to Python.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _uncounted(context, builder, argument, arguments[0])

    return argument(argument), generate


borrowed: Callable[..., Any] = intrinsic(prefer_literal=False)(_borrowed)


def _uncounted(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()
    parts: Any = kind if isinstance(kind, types.BaseTuple) else ()
    for place, part in enumerate(parts):
        item = _uncounted(context, builder, part, builder.extract_value(value, place))
        value = builder.insert_value(value, item, place)
    return value
