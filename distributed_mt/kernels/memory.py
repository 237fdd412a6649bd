"""Arrays that start on a cache line, so that no vector load straddles two."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .jit import Array

_LINE_BYTES = 64
LINE = _LINE_BYTES // 4
"""The weights, or fields, in one cache line."""


def aligned(shape: tuple[int, ...], dtype: Any, *, zeroed: bool = False) -> Array:
    """A new C-contiguous array."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = (np.zeros if zeroed else np.empty)(size + _LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.__array_interface__["data"][0] % _LINE_BYTES)
