"""Finding a column that only counts the rows, as vcftools and many loops write one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..values import Block
from .columns import KEEP_COLUMNS, Units

# Chance can make a short run, so the first column is suspected sooner than the others.
_MIN_ROWS_OF_FIRST, _MIN_ROWS = 5, 12


def watched_for_counters(
    blocks: Iterator[Block], units: Units, name: str, doubt: Callable[[str], None]
) -> Iterator[Block]:
    """The blocks. A unit whose first values count up from 0 or 1 is doubted as they pass."""

    def report(unit: int) -> None:
        fix = f"leave it out with {units.drop_option(unit)} {KEEP_COLUMNS}"
        doubt(f"{name}: {units.describe(unit)} counts the rows; {fix}")

    first: list[NDArray[Any]] = []
    suspects = np.arange(len(units.positions) if len(units.positions) > 1 else 0)
    for block in blocks:
        for row in block.values[: _MIN_ROWS - len(first)]:
            first.append(row)
            start = first[0][suspects].astype(np.float64)
            suspects = suspects[np.isin(start, (0, 1)) & (row[suspects] == start + len(first) - 1)]
            if suspects.size and len(first) == _MIN_ROWS:
                report(suspects[0])
        yield block
    if 0 in suspects and _MIN_ROWS_OF_FIRST <= len(first) < _MIN_ROWS:
        report(0)
