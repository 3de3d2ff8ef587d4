"""Vectors of integers for kernels, where the compiler cannot find the parallelism by itself.

They are LLVM's portable vectors: one register with AVX-512, two with AVX2, four with NEON.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32
HALF = LANES // 2
WORD_LANES = 8  # of 64-bit words: one cache line
_INDEX = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = WORD_LANES if dtype.bitwidth == 64 else LANES
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.IntType(vector.dtype.bitwidth), vector.lanes))


def _operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(prefer_literal=True)(definition)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Point at the vector that starts at `array[index]`, the first two arguments."""
    array_type = signature.args[0]
    data = context.make_array(array_type)(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes))


def _call(builder: Any, name: str, result: Any, *vectors: Any) -> Any:
    signature = ir.FunctionType(result, [vector.type for vector in vectors])
    full_name = f"llvm.{name}.v{vectors[0].type.count}{vectors[0].type.element}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), vectors)


@_operation
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=1)

    return Vector(array.dtype)(array, index), generate


@_operation
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=1)

    return types.void(array, index, vector), generate


@_operation
def filled(typing: Any, like: Any, value: Any) -> Any:
    """Put `value` in every lane of a vector with the item type of `like`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        item = context.cast(builder, arguments[1], signature.args[1], like.dtype)
        return _shuffle(
            builder, builder.insert_element(empty, item, _INDEX(0)), empty, [0] * empty.type.count
        )

    return Vector(like.dtype)(like, value), generate


def _lane_by_lane(name: str) -> Callable[..., Any]:
    def operation(typing: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _call(builder, name, arguments[0].type, *arguments)

        return first(first, first), generate

    return _operation(operation)


larger = _lane_by_lane("smax")
plus = _lane_by_lane("sadd.sat")  # sums and differences stop at the type's limits
minus = _lane_by_lane("ssub.sat")


@_operation
def shifted(typing: Any, vector: Any, distance: Any, filling: Any) -> Any:
    """Move every lane up by a constant `distance`, or down. The lanes of `filling` follow at either end."""
    lanes = [lane - distance.literal_value for lane in range(LANES)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _shuffle(builder, arguments[0], arguments[2], [lane % (2 * LANES) for lane in lanes])

    return vector(vector, distance, vector), generate


@_operation
def shifted_in_halves(typing: Any, vector: Any, distance: Any, filling: Any) -> Any:
    """Move the lanes of each half up by a constant `distance`. For bytes that is one instruction."""
    up = distance.literal_value
    lanes = [lane - up if lane % HALF >= up else LANES + HALF + lane - up for lane in range(LANES)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _shuffle(builder, arguments[0], arguments[2], lanes)

    return vector(vector, distance, vector), generate


@_operation
def looked_up(typing: Any, table: Any, indices: Any) -> Any:
    """Return `table[indices]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = arguments[0]
        for lane in map(_INDEX, range(LANES)):
            item = builder.extract_element(arguments[0], builder.extract_element(arguments[1], lane))
            result = builder.insert_element(result, item, lane)
        return result

    return table(table, indices), generate


@_operation
def narrowed(typing: Any, vector: Any) -> Any:
    """Turn small integers into signed bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.trunc(arguments[0], context.get_value_type(signature.return_type))

    return Vector(types.int8)(vector), generate


@_operation
def widened(typing: Any, vector: Any, like: Any) -> Any:
    """Turn signed bytes into the item type of `like`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sext(arguments[0], context.get_value_type(signature.return_type))

    return Vector(like.dtype)(vector, like), generate


@_operation
def where_equal(typing: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_signed("==", *arguments[:2]), *arguments[2:])

    return then(first, second, then, otherwise), generate


@_operation
def lanes_above(typing: Any, first: Any, second: Any) -> Any:
    """Return a bit for each lane, set where `first` is the greater."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed(">", *arguments), ir.IntType(first.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(first, second), generate


@_operation
def equal_nibbles(typing: Any, first: Any, second: Any, counted: Any) -> Any:
    """Count, in each lane, the equal groups of four bits among those whose lowest bit is set in `counted`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        differences = builder.xor(*arguments[:2])
        for distance in (2, 1):
            moved = builder.lshr(differences, ir.Constant(differences.type, distance))
            differences = builder.or_(differences, moved)
        return _call(
            builder, "ctpop", differences.type, builder.and_(builder.not_(differences), arguments[2])
        )

    return first(first, first, first), generate


@_operation
def largest(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "vector.reduce.smax", arguments[0].type.element, *arguments)

    return vector.dtype(vector), generate


@_operation
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start bringing `array[index]` into the cache. The index need not be valid."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.bitcast(_pointer(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _INDEX(0), _INDEX(3), _INDEX(1)])  # to read, to keep, data

    return types.void(array, index), generate


@_operation
def set_bits(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return word(word), generate


@_operation
def lowest_bit(typing: Any, word: Any) -> Any:
    """Return the place of the lowest bit that is set in 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(word), generate
