"""Which of a file's columns are units, and how messages refer to them."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from .cells import is_identifier
from .options import Options

logger = logging.getLogger("distributed_mt")

_MAX_LISTED = 6
# Why a column is set aside.
TEXT, EMPTY, ROW_INDEX, PEDIGREE = "text", "empty", "a saved row index", "PLINK's pedigree"
ROW_NAME = "row_name"
"""The column in which `write_data` puts the rows' names."""
IDENTIFIER_NAMES = {"id", "name", "sample", "sample_id", "identifier"}
_INDEX_NAMES = {"", "unnamed: 0", "__index_level_0__"}
# The columns that PLINK puts before the genotypes. PLINK 2 may leave some out.
_PLINK_COLUMNS = {"FID", "#FID", "IID", "#IID", "SID", "PAT", "MAT", "SEX", "PHENOTYPE"}


@dataclass(frozen=True)
class Columns:
    """A file's `count` columns, with their names if it gives any."""

    count: int
    names: tuple[str, ...] | None = None

    def describe(self, position: int) -> str:
        if self._has_own_name(position):
            return f"column {self.key(position)}"
        return f"column {position} (counting from 0)"

    def key(self, position: int) -> str:
        """What to type after `drop_columns=` to drop this column."""
        if self.names and self._has_own_name(position):
            return repr(self.names[position])
        return str(position)

    def matches(self, key: str | int) -> list[int]:
        """The columns with this name or, failing that, the one at this position."""
        if named := [at for at, name in enumerate(self.names or ()) if name == key]:
            return named
        if re.fullmatch(r"-?\d+", str(key)) and -self.count <= int(key) < self.count:
            return [int(key) % self.count]
        return []

    def find(self, key: str | int, name: str, use: str = "to drop") -> list[int]:
        """The `matches`, of which there must be one at least."""
        if found := self.matches(key):
            return found
        choices = f"a position from 0 to {self.count - 1}"
        if self.names:
            choices += f", or a name such as {', '.join(map(repr, self.names[:3]))}"
        raise InputError(f"{name} has no column {key!r} {use}; give {choices}")

    def named_by(self, options: Options) -> set[int]:
        """The columns that the options drop or take for weights."""
        keys = (*options.dropped, options.weight_column)
        return {at for key in keys if key is not None for at in self.matches(key)}

    def by_convention(self) -> dict[int, str]:
        """The columns that their names alone show not to be units, each with what it is."""
        names = self.names or ()
        if names[:1] == (ROW_NAME,):
            return {0: "the rows' names"}
        pedigree = [at for at, name in enumerate(names) if name in _PLINK_COLUMNS]
        is_plink = len(pedigree) > 1 and any(names[at].endswith("IID") for at in pedigree)
        return dict.fromkeys(pedigree, PEDIGREE) if is_plink else {}

    def _has_own_name(self, position: int) -> bool:
        names = self.names or ()
        return bool(names and names[position]) and names.count(names[position]) == 1


@dataclass(frozen=True)
class Units:
    """The columns that are read, by their positions among all `columns`."""

    columns: Columns
    positions: Sequence[int]
    droppable: bool = True
    """False where the units are the elements of one column, out of reach of `drop_columns`."""
    weight: int | None = None
    """The position of the column of weights, which `weight_label` describes."""
    weight_label: str = ""

    @property
    def names(self) -> tuple[str, ...] | None:
        names = self.columns.names
        if names is None or names == (ROW_NAME, *map(str, range(len(names) - 1))):
            return None
        return tuple(names[at] for at in self.positions)

    def describe(self, unit: int | None) -> str:
        return self.weight_label if unit is None else self.columns.describe(self.positions[unit])

    def drop_option(self, unit: int) -> str:
        return f"drop_columns={self.columns.key(self.positions[unit])}"


def choose_units(
    columns: Columns, set_aside: Mapping[int, str], options: Options, name: str
) -> Units:
    """Leave out what the user drops and, with a notice, what the format sets aside."""
    dropped = {at for key in options.dropped for at in columns.find(key, name)}
    known = {**set_aside, **columns.by_convention()}
    reasons = {at: known[at] for at in sorted(known) if at not in dropped}
    key, left_out = options.weight_column, dropped | reasons.keys()
    weights = [] if key is None else columns.find(key, name, "of weights")
    if len(weights) > 1 or left_out.intersection(weights):
        raise InputError(
            f"{name}: weight_column={key!r} is not one column of numbers beside the units; "
            "give the name or position of one"
        )
    positions: Sequence[int] = range(columns.count)
    if left_out := left_out.union(weights):
        positions = [at for at in positions if at not in left_out]
    if not positions:
        raise InputError(f"{name} has no column of numbers left; give at least one")
    for reason in dict.fromkeys(reasons.values()):
        alike = [at for at in reasons if reasons[at] == reason]
        logger.warning("%s: set aside as %s: %s", name, reason, listed(alike, columns.describe))
    label = "".join(map(columns.describe, weights))
    return Units(columns, positions, weight=next(iter(weights), None), weight_label=label)


def listed(items: Iterable[Any], show: Callable[[Any], str] = str) -> str:
    """The first few, for a message."""
    every = list(items)
    more = f" and {len(every) - _MAX_LISTED} more" if len(every) > _MAX_LISTED else ""
    return ", ".join(map(show, every[:_MAX_LISTED])) + more


def name_column(units: Units, first_cells: Callable[[int], Sequence[str]]) -> int | None:
    """The column, among those that are not units, that evidently names the rows."""
    names = units.columns.names or ("",) * units.columns.count
    for at in units.columns.by_convention():
        if names[at].lstrip("#") in (ROW_NAME, "IID"):
            return at
    for at in sorted(set(range(len(names))).difference(units.positions, [units.weight])):
        cells = list(first_cells(at))
        is_distinct = cells and all(cells) and len(set(cells)) == len(cells)
        is_named = units.columns.names and names[at].lower() in IDENTIFIER_NAMES | _INDEX_NAMES
        is_default = cells == list(map(str, range(len(cells))))
        if is_distinct and not is_default and (is_named or is_identifier(cells)):
            return at
    return None
