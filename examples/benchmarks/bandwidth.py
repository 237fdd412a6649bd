"""How fast one core can load, and how many bytes of weights a sweep needs."""

import numba
import numpy as np
from pairs import Timer, seconds

from distributed_mt.kernels.memory import aligned
from distributed_mt.kernels.simd import load, repeat, total

BUFFERS = {"16 KiB (L1)": 16 << 10, "256 KiB (L2)": 256 << 10, "4 MiB (L3)": 4 << 20}
"""Sizes that stay within each level of cache on most x86-64 processors."""


@numba.njit
def _add_up(values: np.ndarray, passes: int) -> int:
    sums = repeat(0, numba.int32, 64)
    for _ in range(passes):
        for start in range(0, len(values), 64):
            sums += load(values, start, 64)
    return total(sums)


def loading(size: int) -> Timer:
    """Times one byte of a buffer that is read in order, again and again."""
    values, passes = aligned((size // 4,), np.int32), (1 << 30) // size
    values[:] = 1  # untouched pages would all be the same page
    return lambda: seconds(lambda: _add_up(values, passes)) / (size * passes)


def row_bytes(before: list[np.ndarray], after: list[np.ndarray]) -> float:
    """The bytes of weight rows that one chain's sweep needs, given both layers before and after.

    A layer needs the rows of the units that flipped, or of those that are on if they are fewer.
    Dense states are summed from tables, which load about half as much, so they can beat the peak.
    """
    needed = 0.0
    for old, new, other in zip(before, after, reversed(after), strict=True):
        rows = np.minimum((old != new).sum(axis=1), new.sum(axis=1))
        needed += rows.mean() * 4 * other.shape[1]
    return needed
