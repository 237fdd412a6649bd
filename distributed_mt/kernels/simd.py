"""Loads, stores, conversions and reductions of vectors, for use inside kernels."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .vector import VectorType, as_vector, common_type, shuffle

_with_literals = intrinsic(prefer_literal=True)


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any) -> Any:
    """The address of `array[index]`, which are an intrinsic's first two arguments."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True))
    else:
        parts = [(values[1], index_type)]
    assert array_type.layout == "C"
    assert array_type.ndim == len(parts)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    array = context.make_array(array_type)(context, builder, values[0])
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, pointee.as_pointer())


def _loading(vector: VectorType) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, signature, values, context.get_value_type(vector))
        return builder.load(pointer, align=1)

    return emit


@_with_literals
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """The `width` elements that start at `array[index]`. Bounds are not checked."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = VectorType(array.dtype, width.literal_value)
    return vector(array, index, width), _loading(vector)


@intrinsic
def load_like(_: Any, array: Any, index: Any, other: Any) -> Any:
    """`load`, as wide as another vector."""
    vector = VectorType(array.dtype, other.width)
    return vector(array, index, other), _loading(vector)


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes to consecutive elements, from `array[index]` on."""
    if vector.lane != array.dtype or not array.mutable:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _address(context, builder, signature, values, values[2].type)
        builder.store(values[2], pointer, align=1)

    return types.void(array, index, vector), emit


def _prefetcher(to_write: bool) -> Any:
    def fetch(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            pointer = _address(context, builder, signature, values, ir.IntType(8))
            flags = [ir.IntType(32)(flag) for flag in (int(to_write), 3, 1)]  # keep close, data
            kind = ir.FunctionType(ir.VoidType(), [pointer.type, *(flag.type for flag in flags)])
            function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            builder.call(function, [pointer, *flags])

        return types.void(array, index), emit

    return intrinsic(fetch)


prefetch = _prefetcher(to_write=False)
"""Start fetching the cache line that holds `array[index]`, which may be out of bounds."""
prefetch_for_write = _prefetcher(to_write=True)
"""Prefetch a cache line and take it from any other core, which is slow if left to a store."""


@_with_literals
def repeat(_: Any, value: Any, lane: Any, width: Any) -> Any:
    """`width` lanes that all hold `value`. `lane` is their type, or an array's dtype."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = VectorType(lane.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return as_vector(context, builder, values[0], value, vector)

    return vector(value, lane, width), emit


@_with_literals
def lane_numbers(_: Any, lane: Any, width: Any) -> Any:
    """The vector 0, 1, ..., `width` - 1."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = VectorType(lane.instance_type, width.literal_value)

    def emit(context: Any, *_: Any) -> Any:
        return ir.Constant(context.get_value_type(vector), list(range(vector.width)))

    return vector(lane, width), emit


@intrinsic
def convert(_: Any, vector: Any, lane: Any) -> Any:
    """Each lane's value in another type: integer to float, float to integer (towards zero), or
    either to a wider type of its kind. Integers count as signed."""
    result = VectorType(lane.instance_type, vector.width)
    instruction = {
        (False, False): "sext",
        (False, True): "sitofp",
        (True, False): "fptosi",
        (True, True): "fpext",
    }[isinstance(vector.lane, types.Float), isinstance(result.lane, types.Float)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(values[0], context.get_value_type(result))

    return result(vector, lane), emit


@intrinsic
def reinterpret(_: Any, vector: Any, lane: Any) -> Any:
    """The same bits as lanes of another type."""
    width = vector.width * vector.lane.bitwidth // lane.instance_type.bitwidth
    result = VectorType(lane.instance_type, width)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(vector, lane), emit


@intrinsic
def select(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes where `mask` holds, `otherwise` in the rest."""
    vector = common_type(chosen, otherwise)
    if vector is None:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0],
            as_vector(context, builder, values[1], chosen, vector),
            as_vector(context, builder, values[2], otherwise, vector),
        )

    return vector(mask, chosen, otherwise), emit


@intrinsic
def square_root(_: Any, vector: Any) -> Any:
    """Each lane's square root, which IEEE 754 fixes to the last bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        name = f"llvm.sqrt.v{vector.width}f{vector.lane.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return vector(vector), emit


@intrinsic
def to_word(_: Any, mask: Any) -> Any:
    """A mask of at most 64 lanes as an integer, lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.width)), ir.IntType(64))

    return types.uint64(mask), emit


@intrinsic
def to_mask(_: Any, word: Any) -> Any:
    """The bits of a 64-bit word as a mask, lane 0 from the lowest bit."""
    mask = VectorType(types.boolean, 64)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(mask))

    return mask(types.uint64), emit


@intrinsic
def interleave(_: Any, first: Any, second: Any) -> Any:
    """Two vectors shuffled like cards, as two vectors: (a0, b0, a1, b1, ...)."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = [lane + shift for lane in range(first.width) for shift in (0, first.width)]
        halves = [lanes[: first.width], lanes[first.width :]]
        shuffled = [shuffle(builder, values[0], values[1], half) for half in halves]
        return context.make_tuple(builder, signature.return_type, shuffled)

    return types.UniTuple(first, 2)(first, second), emit


def _reduction(combine: Any) -> Any:
    def reduce(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value, width = values[0], vector.width
            while width > 1:  # a fixed tree, so a float sum is the same on every processor
                width //= 2
                low = shuffle(builder, value, value, range(width))
                high = shuffle(builder, value, value, range(width, 2 * width))
                value = combine(builder, low, high, isinstance(vector.lane, types.Float))
            return builder.extract_element(value, ir.IntType(32)(0))

        return vector.lane(vector), emit

    return intrinsic(reduce)


total = _reduction(lambda builder, a, b, real: builder.fadd(a, b) if real else builder.add(a, b))
product = _reduction(lambda builder, a, b, _: builder.fmul(a, b))
largest = _reduction(lambda builder, a, b, _: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def lowest_one(_: Any, word: Any) -> Any:
    """The position of the lowest set bit in a 64-bit word that is not zero."""
    return (
        types.int64(types.uint64),
        lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(1)),
    )
