"""Cuts an array or a frame of numbers into runs of rows, and those into blocks of its units."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

from numpy.typing import NDArray

from .. import row_chunks
from ..values import Block
from .columns import Units


def runs_of(shape: tuple[int, ...]) -> Iterator[slice]:
    """The runs of rows that are read at a time."""
    return row_chunks(shape[0], math.prod(shape[1:]))


def blocks_of(runs: Iterable[NDArray[Any]], units: Units) -> Iterator[Block]:
    """The units' columns of consecutive runs of rows."""
    start = 0
    for run in runs:
        values = run.reshape(len(run), units.columns.count)
        weights = None if units.weight is None else values[:, units.weight]
        if len(units.positions) < units.columns.count:
            values = values[:, units.positions]
        yield Block(values, range(start, start + len(run)), weights)
        start += len(run)
