"""The choice of one among the named arrays of a file, or the sheets of a workbook.

Without `variable`, the file must hold exactly one table: an array of two or three axes. Scalars,
vectors (one row or one column, too) and whatever is not an array do not count beside a table.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ....errors import InputError
from ..columns import listed, logger
from ..options import Options

_MATLAB_NUMBERS = re.compile(r"|double|single|logical|sparse|u?int\d+")
_MATLAB_OTHERS = {"cell": "a cell array", "struct": "a struct", "char": "text"}


@dataclass(frozen=True)
class Variable:
    """One named thing in a file, and the `place` by which its format finds it again."""

    name: str
    shape: tuple[int, ...]
    place: Any
    unusable: str | None = None
    """What it is, if it is not an array of values: "a cell array", for example."""

    @property
    def could_be_table(self) -> bool:
        return self.unusable is None and len(self.shape) in (2, 3) and min(self.shape) > 0

    def __str__(self) -> str:
        size = " × ".join(map(str, self.shape)) or "one value"
        return f"{self.name!r:.70} ({self.unusable or size})"


def unusable_matlab_class(kind: str) -> str | None:
    """What a variable of this class is, unless it holds numbers."""
    return None if _MATLAB_NUMBERS.fullmatch(kind) else _MATLAB_OTHERS.get(kind, "an object")


def choose_variable(variables: Sequence[Variable], options: Options, name: str) -> Variable:
    """The array that the user named, or else the only one that could be the data."""
    if not variables:
        raise InputError(f"{name} holds no arrays; save one of (rows, units) in it")
    usable = [each for each in variables if not each.unusable]
    if options.variable is not None:
        # In "s.X", it is s that the file would hold.
        named = [each for each in variables if each.name == options.variable] or [
            each
            for each in variables
            if each.unusable and options.variable.startswith(f"{each.name}.")
        ]
        if not usable and not named:
            raise _no_table(variables, name)
        if not named:
            raise InputError(
                f"{name} has no variable={options.variable!r}; give one of {listed(usable)}"
                f"{_struct_advice(variables)}"
            )
        if named[-1].unusable:
            raise _no_table(named[-1:], name)
        return named[-1]
    tables = [each for each in variables if each.could_be_table]
    # A lone vector is a table of one row or one unit, but beside a struct it is hardly the data.
    matrices = [each for each in tables if sum(length > 1 for length in each.shape) > 1]
    candidates = matrices or tables
    if not candidates:
        raise _no_table(variables, name)
    if len(candidates) > 1 or (not matrices and len(variables) > 1):
        raise InputError(
            f"{name} holds several tables: {listed(candidates if matrices else variables)}; "
            f"choose one, such as with variable={candidates[0].name!r:.70}"
            f"{_struct_advice(variables)}"
        )
    if others := [each for each in variables if each is not candidates[0]]:
        logger.warning("%s: read %s, and set aside %s", name, candidates[0], listed(others))
    return candidates[0]


def _no_table(variables: Sequence[Variable], name: str) -> InputError:
    return InputError(
        f"{name} has no table in {listed(variables)}; "
        "save the data as a plain array of booleans or real numbers, (rows, units)"
        f"{_struct_advice(variables)}"
    )


def _struct_advice(variables: Sequence[Variable]) -> str:
    structs = [each.name for each in variables if each.unusable == "a struct"]
    if not structs:
        return ""
    struct = structs[0] if structs[0].isidentifier() else "s"
    return (
        " (structs are not read, so save such a matrix alone: "
        f"X = {struct:.70}.FIELD; save('X.mat', 'X'))"
    )
