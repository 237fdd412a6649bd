"""The L1² penalty of Tubiana, Cocco and Monasson."""

from __future__ import annotations

from numba import float32, int32, int64

from .bits import WORD
from .gradient import ONE
from .jit import Array, kernel, reads, writes
from .simd import convert, load, repeat, select, store

_MAX_FORCE = 0.5  # so that the gradient's integers cannot overflow


@kernel(reads(float32, 3), int64, int64, float32, writes(int32, 3), preloaded=False)
def penalise_squared_l1(
    weights: Array, first_panel: int, last_panel: int, coefficient: float, gradient: Array
) -> None:
    """Add the gradient of -coefficient / 2 × Σ_hidden (Σ_visible |weight|)² to some panels."""
    for panel in range(first_panel, last_panel):
        sizes = repeat(0.0, float32, WORD)
        for row in range(weights.shape[1]):
            values = load(weights, (panel, row, 0), WORD)
            sizes += select(values > 0.0, values, 0.0 - values)
        force = select(sizes * coefficient < _MAX_FORCE, sizes * coefficient, _MAX_FORCE)
        pull = convert(force * ONE, int32)
        for row in range(weights.shape[1]):
            values, at = load(weights, (panel, row, 0), WORD), (panel, row, 0)
            change = select(values > 0.0, 0 - pull, select(values < 0.0, pull, 0))
            store(gradient, at, load(gradient, at, WORD) + change)
