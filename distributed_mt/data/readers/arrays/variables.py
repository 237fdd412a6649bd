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

    def refusal(problem: str) -> InputError:
        structs = [each.name for each in variables if each.unusable == "a struct"]
        for struct in filter(str.isidentifier, structs[:1]):
            problem += " (structs are not read, so save such a matrix alone: "
            problem += f"X = {struct:.70}.FIELD; save('X.mat', 'X'))"
        return InputError(f"{name} {problem}")

    if not variables:
        raise refusal("holds no arrays; save one of (rows, units) in it")
    among, usable = variables, [each for each in variables if not each.unusable]
    if (wanted := options.variable) is not None:
        # In "s.X", it is s that the file would hold.
        among = [each for each in variables if each.name in (wanted, wanted.strip("/"))][-1:]
        among = among or [x for x in variables if x.unusable and wanted.startswith(f"{x.name}.")]
        if among and not among[0].unusable:
            return among[0]
        if usable and not among:
            raise refusal(f"has no variable={wanted!r}; give one of {listed(usable)}")
    if not (tables := [each for each in among if each.could_be_table]):
        fix = "save the data as a plain array of booleans or real numbers, (rows, units)"
        raise refusal(f"has no table in {listed(among or variables)}; {fix}")
    # A lone vector is a table of one row or one unit, but beside a struct it is hardly the data.
    matrices = [each for each in tables if sum(length > 1 for length in each.shape) > 1]
    first = (matrices or tables)[0]
    if len(rivals := matrices or variables) > 1:
        fix = f"choose one, such as with variable={first.name!r:.70}"
        raise refusal(f"holds several tables: {listed(rivals)}; {fix}")
    if others := [each for each in variables if each is not first]:
        logger.warning("%s: read %s, and set aside %s", name, first, listed(others))
    return first
