"""The parameter update, in one pass over memory."""

from __future__ import annotations

from numba import float32, int32

from .gradient import ONE
from .jit import Array, inlined, kernel, writes
from .simd import convert, load, reinterpret, repeat, select, store
from .vector import Vector


@inlined
def _flushed(x: Vector) -> Vector:
    # What only ever decays would turn subnormal, which some processors are very slow at.
    return select(reinterpret(reinterpret(x, int32) & 0x7FFFFFFF, float32) < 1e-20, 0.0, x)


@kernel(writes(float32, 1), writes(float32, 1), writes(int32, 1), float32, float32, float32)
def ascend(
    values: Array, velocity: Array, sums: Array, rate: float, momentum: float, weight_decay: float
) -> None:
    """Take one step up the gradient in `sums`, and zero `sums` for the next.

    Lengths are multiples of 32. `velocity` is not touched when `momentum` is 0.
    """
    for start in range(0, len(values), 32):
        value = load(values, start, 32)
        step = convert(load(sums, start, 32), float32) * (1 / ONE) - value * weight_decay
        if momentum:
            step = _flushed(step + load(velocity, start, 32) * momentum)
            store(velocity, start, step)
        store(values, start, _flushed(value + step * rate))
        store(sums, start, repeat(0, int32, 32))
