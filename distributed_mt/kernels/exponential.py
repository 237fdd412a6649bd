"""Exponentials and logarithms, from plain additions and multiplications.

The C library's `exp` is scalar, and its last bit differs between processors.
"""

from __future__ import annotations

from numba import float32, float64, int32, int64

from .jit import inlined
from .simd import convert, reinterpret, repeat, select, total
from .vector import Vector

_LOG2_E = 1.4426950408889634
_SQRT_2 = 1.4142135623730951
# ln 2 in two parts. The first has 32 bits, so its product with an exponent is exact.
_LN2_HIGH = float.fromhex("0x1.62e42feep-1")
_LN2_LOW = 1.9082149292705877e-10
# Adding 1.5 × 2^mantissa rounds to an integer, and leaves that integer in the lowest bits.
_ROUND32 = 1.5 * 2**23
_ROUND64 = 1.5 * 2**52
_ONE_BITS, _HALF_SQRT_2_BITS = 0x3F800000, 0x3F3504F3  # in float32


@inlined
def exp_minus_abs(x: Vector) -> Vector:
    """exp(-|x|) in float32, never below 2^-60 so that nothing downstream turns subnormal."""
    size = reinterpret(reinterpret(x, int32) & 0x7FFFFFFF, float32)
    power = size * -_LOG2_E
    power = select(power > -60.0, power, -60.0)
    rounded = power + _ROUND32
    f = power - (rounded - _ROUND32)
    # Minimax fit of 2^f on [-1/2, 1/2], to a relative error of 9e-8.
    series = (0.001326472731307149 * f + 0.009671512991189957) * f + 0.05550733581185341
    series = ((series * f + 0.24022242426872253) * f + 0.6931470036506653) * f + 1.0
    return reinterpret(reinterpret(series, int32) + (reinterpret(rounded, int32) << 23), float32)


@inlined
def sigmoid(x: Vector) -> Vector:
    """1 / (1 + exp(-x)) in float32."""
    small = exp_minus_abs(x)
    return select(x > 0.0, 1.0, small) / (small + 1.0)


@inlined
def exp_negative(x: Vector) -> Vector:
    """exp(x) for x ≤ 0 in float64, to rounding error. It is 0 below -700, -inf included."""
    in_range = x > -700.0
    x = select(in_range, x, 0.0)
    rounded = x * _LOG2_E + _ROUND64
    power = rounded - _ROUND64
    r = x - power * _LN2_HIGH - power * _LN2_LOW
    # Taylor's series in Estrin's arrangement, whose short dependency chains run side by side.
    r2 = r * r
    r4 = r2 * r2
    terms2 = (1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120))
    terms6 = (1 / 720 + r * (1 / 5040)) + r2 * (1 / 40320 + r * (1 / 362880))
    terms10 = (1 / 3628800 + r * (1 / 39916800)) + r2 * (1 / 479001600 + r * (1 / 6227020800))
    series = 1.0 + (r + r2 * ((terms2 + r4 * terms6) + (r4 * r4) * terms10))
    scaled = reinterpret(series, int64) + (reinterpret(rounded, int64) << 52)
    return select(in_range, reinterpret(scaled, float64), 0.0)


@inlined
def logarithm(x: float) -> float:
    """log(x) for a positive float64 that is not subnormal, to within 1e-12."""
    bits = reinterpret(repeat(x, float64, 1), int64)
    mantissa = total(reinterpret((bits & (2**52 - 1)) | (1023 << 52), float64))
    # log m = log √2 + 2 artanh(s), and |s| < 0.18.
    s = (mantissa - _SQRT_2) / (mantissa + _SQRT_2)
    series = 0.0
    for power in range(15, 0, -2):
        series = series * (s * s) + 2.0 / power
    return (total(bits >> 52) - 1022.5) * (_LN2_HIGH + _LN2_LOW) + s * series


@inlined
def logarithms(x: Vector) -> Vector:
    """log(x) in float32, for positive values that are not subnormal."""
    shifted = reinterpret(x, int32) + (_ONE_BITS - _HALF_SQRT_2_BITS)
    mantissa = reinterpret((shifted & (2**23 - 1)) + _HALF_SQRT_2_BITS, float32)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    s2 = s * s
    series = (((s2 * (2 / 9) + 2 / 7) * s2 + 2 / 5) * s2 + 2 / 3) * s2 + 2.0
    return convert((shifted >> 23) - 127, float32) * (_LN2_HIGH + _LN2_LOW) + s * series
