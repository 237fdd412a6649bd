"""Every state of some units, by number."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from ..kernels.jit import Array
from ..layers import Layer

MAX_BITS = 25
"""States are enumerated if there are at most 2 to this power."""

T = TypeVar("T")


def log2_states(coding: Layer) -> float:
    """The base-2 logarithm of the number of states."""
    return math.inf if coding.is_continuous else coding.n_units * math.log2(len(coding.values))


def n_states(coding: Layer) -> int:
    """The number of states."""
    return len(coding.values) ** coding.n_units


def values_of(coding: Layer, numbers: Array) -> Array:
    """The states of these numbers as int8 values, (state, unit). Unit 0 varies fastest."""
    radix = len(coding.values)
    digits = numbers[:, None] // radix ** np.arange(coding.n_units) % radix
    return np.array(coding.values, np.int8)[digits]


def numbers_of(coding: Layer, values: Array) -> Array:
    """The inverse of `values_of`."""
    digits = np.searchsorted(coding.values, values)
    return digits @ len(coding.values) ** np.arange(coding.n_units)


def bits_of(coding: Layer, numbers: Array) -> Array:
    """The states of these numbers as float64 bits, (state, bit)."""
    return coding.to_bits(values_of(coding, numbers)).astype(np.float64)


def in_parallel(work: Callable[[int], T], starts: Iterable[int], n_threads: int) -> Iterator[T]:
    """The results in order. What has not begun is dropped if the caller stops early."""
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield from pool.map(work, starts)
    finally:
        pool.shutdown(cancel_futures=True)
