"""The standard normal distribution, cut off on the left: its integral, its mean and its draws.

All rest on the mean excess beyond a point x ≥ 0, which is smooth and falls as 1 / x. Working with
the excess itself, and not with tail probabilities, keeps float32's relative precision however far
out the cut lies. Below, t ≥ 0 has a density in proportion to exp(centre × t - t² / 2).
"""

from __future__ import annotations

import math

from .exponential import exp_minus_abs, logarithms
from .jit import inlined
from .simd import select, square_root
from .vector import Vector

_SQRT_2_PI = math.sqrt(2 * math.pi)
_SMALLEST_COMPLEMENT = 2.0**-25  # half the spacing of the uniforms below 1


@inlined
def _mean_excess(x: Vector) -> Vector:
    # A least-squares fit of (x + 4) × the excess, to a relative error of 7e-7 on all of x ≥ 0.
    y = 1.0 / (x + 4.0)
    s = y * 8.0 - 1.0
    high = (((-0.00358477378 * s - 0.00407747361) * s + 0.0171856462) * s + 0.0310323779) * s
    middle = (((high - 0.0323050802) * s - 0.137967272) * s - 0.0677423731) * s
    return (((middle + 0.401922791) * s + 1.18221445) * s + 1.80485784) * y


@inlined
def integral(centre: Vector) -> tuple[Vector, Vector, Vector]:
    """Its integral as a factor and an exponent, factor × exp(exponent), and its mean."""
    is_inside = centre > 0.0
    size = select(is_inside, centre, 0.0 - centre)
    excess, half_square = _mean_excess(size), centre * centre * 0.5
    tail, density = 1.0 / (size + excess), exp_minus_abs(half_square)
    body = _SQRT_2_PI - tail * density
    mean = select(is_inside, centre + density / body, excess)
    return select(is_inside, body, tail), select(is_inside, half_square, 0.0), mean


@inlined
def _excess_at(x: Vector, chance: Vector) -> Vector:
    """The excess over x ≥ 0 that is passed with some `chance`, by Newton's method on its log."""
    surprise, excess = 0.0 - logarithms(chance), _mean_excess(x)
    first = x + excess  # the hazard, whose slope is first × excess
    t = surprise * 2.0 / (first + square_root(first * (first + excess * surprise * 2.0)))
    for _ in range(2):
        hazard = x + t + _mean_excess(x + t)
        t -= ((x + t * 0.5) * t + logarithms(hazard / first) - surprise) / hazard
    return select(t > 0.0, t, 0.0)


@inlined
def normal(size_noise: Vector, sign_noise: Vector) -> Vector:
    """Draws of the whole standard normal, from two uniforms in (0, 1]."""
    size = _excess_at(size_noise * 0.0, size_noise)
    return select(sign_noise > 0.5, size, 0.0 - size)


@inlined
def draw(centre: Vector, factor: Vector, noise: Vector) -> Vector:
    """The t that is passed with the chance `noise`, given the `factor` of its `integral`."""
    is_inside, kept = centre > 0.0, factor * (1 / _SQRT_2_PI)
    rest = select(noise < 1.0, 1.0 - noise, _SMALLEST_COMPLEMENT)
    cut = 1.0 - kept  # which needs no relative precision, since `rest` is never tiny
    above, below = noise * kept, select(cut > 0.0, cut, 0.0) + rest * kept
    chance = select(is_inside, select(above < below, above, below) * 2.0, noise)
    excess = _excess_at(select(is_inside, 0.0, 0.0 - centre), select(chance < 1.0, chance, 1.0))
    t = select(is_inside, select(above < below, centre + excess, centre - excess), excess)
    return select(t > 0.0, t, 0.0)
