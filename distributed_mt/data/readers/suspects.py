"""Columns of numbers that are probably not units: labels, row counters and pedigrees."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..values import Block
from .columns import Units, listed, logger
from .options import Options

_KEEP_COLUMNS = "or keep every column with drop_columns=''"
_LABEL_NAMES = {"label", "labels", "class", "target", "id", "index", "unnamed: 0", ""}
_PEDIGREE_NAMES = {"fid", "iid", "father", "mother", "sex", "phenotype", "pheno"}
_SMALLEST_IMAGE_SIDE = 8
# Chance can make a short run, so the first column is suspected sooner than the others.
_MIN_ROWS_OF_FIRST, _MIN_ROWS = 4, 12


def is_label(name: str) -> bool:
    """Whether a column of this name may hold labels."""
    return name.lower() in _LABEL_NAMES


def possible_labels(units: Units, options: Options, name: str) -> str | None:
    """A message about any column that may be a label and yet lie within the range of the values."""
    if options.drop_columns is not None or not units.droppable:
        return None
    if labels := [at for at, title in enumerate(units.names or ()) if is_label(title)]:
        return (
            f"{name}: {' and '.join(map(units.describe, labels))} may be a label, not a unit; "
            f"leave it out with {units.drop_option(labels[0])} {_KEEP_COLUMNS}"
        )
    side = math.isqrt(n_pixels := len(units.positions) - 1)
    if (options.max_value or 1) > 1 and side >= _SMALLEST_IMAGE_SIDE and side * side == n_pixels:
        return (
            f"{name} has one column more than a {side} × {side} image, which may be a label; "
            f"leave it out with {units.drop_option(0)} or {units.drop_option(-1)} {_KEEP_COLUMNS}"
        )
    return None


def note_pedigree(units: Units, name: str, rows: Sequence[Sequence[str]] = ()) -> None:
    """Give notice of units that are named like a pedigree, or whose first `rows` look like one."""
    names = units.names or ()
    found = [at for at, title in enumerate(names) if title.lower() in _PEDIGREE_NAMES]
    # Family, individual, two parents, sex (1 or 2) and phenotype come before the genotypes.
    if not names and len({row[1] for row in rows if len(row) > 6}) == len(rows) > 2:
        are_people = all(row[2] == "0" or len(row[2]) > 1 for row in rows)
        if are_people and {row[4] for row in rows} in ({"1", "2"}, {"2"}):
            found = [unit for unit, at in enumerate(units.positions[:6]) if at < 6]
    if found:
        keys = ", ".join(units.columns.key(units.positions[unit]) for unit in found)
        notice = "%s: read as units, but perhaps a pedigree: %s; if so, give drop_columns=[%s]"
        logger.warning(notice, name, listed(found, units.describe), keys)


def watched_for_counters(
    blocks: Iterator[Block], units: Units, name: str, doubt: Callable[[str], None]
) -> Iterator[Block]:
    """The blocks. A unit whose first values rise by 1 in each row is doubted as they pass."""

    def report(unit: int) -> None:
        fix = f"leave it out with {units.drop_option(unit)} {_KEEP_COLUMNS}"
        doubt(f"{name}: {units.describe(unit)} counts the rows; {fix}")

    n_seen, suspects = 0, np.arange(len(units.positions) if len(units.positions) > 1 else 0)
    for block in blocks:
        for row in block.values[: _MIN_ROWS - n_seen]:
            if not n_seen:
                start = row.astype(np.float64)
            suspects = suspects[row[suspects] == start[suspects] + n_seen]
            n_seen += 1
            if suspects.size and n_seen == _MIN_ROWS:
                report(suspects[0])
        yield block
    if 0 in suspects and _MIN_ROWS_OF_FIRST <= n_seen < _MIN_ROWS and start[0] in (0, 1):
        report(0)
