"""Which of a file's columns are units, and how messages refer to them."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from distributed_mt.data.readers.options import Options
from distributed_mt.data.readers.text.cells import is_identifier
from distributed_mt.errors import InputError

logger = logging.getLogger("distributed_mt")

_LABEL_NAMES = {"label", "labels", "class", "target", "id", "index", "unnamed: 0", ""}
_SMALLEST_IMAGE_SIDE = 8
ROW_NAME = "row_name"
"""The column in which `write_data` puts the rows' names."""
IDENTIFIER_NAMES = {"id", "name", "sample", "sample_id", "identifier"}
_INDEX_NAMES = {"", "unnamed: 0", "__index_level_0__"}
# The columns that PLINK puts before the genotypes. PLINK 2 may leave some out.
_PEDIGREE = {"FID", "#FID", "IID", "#IID", "SID", "PAT", "MAT", "SEX", "PHENOTYPE"}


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

    def find(self, key: str | int, file_name: str, use: str = "to drop") -> list[int]:
        """The `matches`, of which there must be one at least."""
        if found := self.matches(key):
            return found
        choices = f"a position from 0 to {self.count - 1}"
        if self.names:
            choices += f", or a name such as {', '.join(map(repr, self.names[:3]))}"
        raise InputError(f"{file_name} has no column {key!r} {use}; give {choices}")

    def by_convention(self) -> dict[int, str]:
        """The columns that their names alone show not to be units, each with what it is."""
        names = self.names or ()
        if names[:1] == (ROW_NAME,):
            return {0: "the rows' names"}
        pedigree = [at for at, name in enumerate(names[: len(_PEDIGREE)]) if name in _PEDIGREE]
        is_plink = len(pedigree) > 1 and any(names[at].endswith("IID") for at in pedigree)
        return dict.fromkeys(pedigree, "PLINK's pedigree") if is_plink else {}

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

    @property
    def names(self) -> tuple[str, ...] | None:
        names = self.columns.names
        if names is None or names == (ROW_NAME, *map(str, range(len(names) - 1))):
            return None
        return tuple(names[at] for at in self.positions)

    def describe(self, unit: int) -> str:
        return self.columns.describe(self.positions[unit])

    def drop_option(self, unit: int) -> str:
        return f"drop_columns={self.columns.key(self.positions[unit])}"


def choose_units(
    columns: Columns, set_aside: Mapping[int, str], options: Options, file_name: str
) -> Units:
    """Leave out what the user drops and, with a notice, what the format sets aside."""
    dropped = {at for key in options.drop_columns or () for at in columns.find(key, file_name)}
    known = {**set_aside, **columns.by_convention()}
    reasons = {at: known[at] for at in sorted(known) if at not in dropped}
    positions: Sequence[int] = range(columns.count)
    if dropped or reasons:
        positions = [at for at in positions if at not in dropped and at not in reasons]
    if not positions:
        raise InputError(f"{file_name} has no column of numbers left; give at least one")
    for reason in dict.fromkeys(reasons.values()):
        alike = [at for at in reasons if reasons[at] == reason]
        listed = ", ".join(columns.describe(at) for at in alike[:5])
        more = f" and {len(alike) - 5} more" if len(alike) > 5 else ""
        logger.warning("%s: set aside as %s: %s%s", file_name, reason, listed, more)
    return Units(columns, positions)


def name_column(units: Units, first_cells: Callable[[int], Sequence[str]]) -> int | None:
    """The column, among those that are not units, that evidently names the rows."""
    names = units.columns.names or ("",) * units.columns.count
    for at in units.columns.by_convention():
        if names[at].lstrip("#") in (ROW_NAME, "IID"):
            return at
    for at in sorted(set(range(len(names))).difference(units.positions)):
        cells = list(first_cells(at))
        is_distinct = cells and all(cells) and len(set(cells)) == len(cells)
        is_named = units.columns.names and names[at].lower() in IDENTIFIER_NAMES | _INDEX_NAMES
        is_default = cells == list(map(str, range(len(cells))))
        if is_distinct and not is_default and (is_named or is_identifier(cells)):
            return at
    return None


def weight_unit(units: Units, options: Options, file_name: str) -> int | None:
    """Which of the units is the column of weights, if there is one."""
    if (key := options.weight_column) is None:
        return None
    found = units.columns.find(key, file_name, "of weights")
    if len(found) > 1 or found[0] not in units.positions or len(units.positions) < 2:
        raise InputError(
            f"{file_name}: weight_column={key!r} is not one column of numbers beside the units; "
            "give the name or position of one"
        )
    return list(units.positions).index(found[0])


def is_label(name: str) -> bool:
    """Whether a column of this name may hold labels."""
    return name.lower() in _LABEL_NAMES


def possible_labels(units: Units, options: Options, file_name: str) -> str | None:
    """A message about any column that may be a label and yet lie within the range of the values."""
    if options.drop_columns is not None or not units.droppable:
        return None
    keep = "or keep every column with drop_columns=''"
    labels = [at for at, name in enumerate(units.names or ()) if is_label(name)]
    if labels:
        return (
            f"{file_name}: {' and '.join(map(units.describe, labels))} may be a label, not a unit; "
            f"leave it out with {units.drop_option(labels[0])} {keep}"
        )
    n_units = len(units.positions)
    side = math.isqrt(n_units - 1)
    scaled = (options.max_value or 1) > 1
    if scaled and side >= _SMALLEST_IMAGE_SIDE and side * side + 1 == n_units:
        return (
            f"{file_name} has one column more than a {side} × {side} image, which may be a label; "
            f"leave it out with {units.drop_option(0)} or {units.drop_option(-1)} {keep}"
        )
    return None
