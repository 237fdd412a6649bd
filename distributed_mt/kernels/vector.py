"""A fixed-width vector type for Numba, with the usual operators.

LLVM maps a vector of any width onto the registers that the processor has. Writing the width down
keeps sums in registers where the auto-vectoriser would not, and fixes the order of every
operation whatever the hardware. A scalar operand is converted to the lanes' type and repeated.
"""

from __future__ import annotations

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import types
from numba.extending import lower_builtin, models, register_model, type_callable

Vector: TypeAlias = Any
"""Annotates a value that exists only inside compiled code."""


class VectorType(types.Type):
    """`width` lanes of one numeric or boolean type."""

    def __init__(self, lane: Any, width: int) -> None:
        self.lane, self.width = lane, width
        super().__init__(name=f"{lane}x{width}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        lane = manager.lookup(vector.lane).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.width))


def shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    """Emit the vector made of the given lanes of `first` followed by `second`."""
    lanes = list(lanes)
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(first, second, mask)


def as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: VectorType) -> Any:
    """Emit `value` as a `vector`, repeating it if it is a scalar."""
    if isinstance(kind, VectorType):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, kind, vector.lane)
    single = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return shuffle(builder, single, empty, [0] * vector.width)


def common_type(left: Any, right: Any) -> VectorType | None:
    """The vector type of an operation's operands, or None if they do not agree on one."""
    vectors = {kind for kind in (left, right) if isinstance(kind, VectorType)}
    numeric = all(isinstance(kind, VectorType | types.Number) for kind in (left, right))
    return vectors.pop() if numeric and len(vectors) == 1 else None


def _define(function: Any, on_integers: str | None, on_floats: str | None) -> None:
    comparison = on_floats in ("<", ">")

    @type_callable(function)
    def _(context: Any) -> Any:
        def result(left: Any, right: Any) -> VectorType | None:
            vector = common_type(left, right)
            if vector is None:
                return None
            if (on_floats if isinstance(vector.lane, types.Float) else on_integers) is None:
                return None
            return VectorType(types.boolean, vector.width) if comparison else vector

        return result

    @lower_builtin(function, VectorType, VectorType)
    @lower_builtin(function, VectorType, types.Number)
    @lower_builtin(function, types.Number, VectorType)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = common_type(*signature.args)
        assert vector is not None
        operands = [
            as_vector(context, builder, value, kind, vector)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        floating = isinstance(vector.lane, types.Float)
        if comparison:
            return (builder.fcmp_ordered if floating else builder.icmp_signed)(on_floats, *operands)
        return getattr(builder, str(on_floats if floating else on_integers))(*operands)


for _functions, _on_integers, _on_floats in (
    ((operator.add, operator.iadd), "add", "fadd"),
    ((operator.sub, operator.isub), "sub", "fsub"),
    ((operator.mul, operator.imul), "mul", "fmul"),
    ((operator.truediv,), None, "fdiv"),
    ((operator.and_,), "and_", None),
    ((operator.or_,), "or_", None),
    ((operator.xor,), "xor", None),
    ((operator.lshift,), "shl", None),
    ((operator.rshift,), "lshr", None),  # always a logical shift
    ((operator.lt,), "<", "<"),  # integers compare as signed
    ((operator.gt,), ">", ">"),
):
    for _function in _functions:
        _define(_function, _on_integers, _on_floats)
