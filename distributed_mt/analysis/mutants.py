"""A sequence's mutants, and their names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..data import Data
from ..data.focus import Focus
from ..data.readers import as_data
from ..errors import InputError
from ..models.model import Model
from ..models.rows import as_table, rows_for, units_of
from .sites import GAP, has_residues, labels_of, residue_states

_OF_RESIDUE = re.compile(r"(?P<old>[^\d\s])(?P<site>\d+(?:\.\d+)?)(?P<new>[^\d\s])")
_OF_VALUE = re.compile(r"(?P<site>.+)=(?P<new>.+)")
_WILD_TYPE = ("", "wt", "_wt", "wild_type", "wildtype")


class Change(NamedTuple):
    """One site's label and two symbols. `unit` is None at a residue that is not aligned."""

    site: str
    old: str
    new: str
    unit: int | None


class WildType:
    """The row that mutants differ from.

    Attributes:
        row: The row, as data.
        symbols: The text of each state that a unit can have.
    """

    def __init__(self, model: Model, sequence: Any) -> None:
        coding = model.coding
        self._has_residues = has_residues(coding)
        self.row, self._focus = _first_row(model, sequence)
        self.symbols = coding.alphabet or tuple(map(str, coding.values))
        self._labels = labels_of(model, self._focus)
        self._units = {label: unit for unit, label in enumerate(self._labels)}
        states = np.searchsorted(coding.values, np.asarray(self.row)[0])
        self._letters = [self.symbols[state] for state in states]

    def single_changes(self) -> Iterator[Change]:
        """Every substitution. In a sequence, none is from or to a gap."""
        states = residue_states(self.row.coding) or range(len(self.symbols))
        symbols = [self.symbols[state] for state in states]
        for unit, (site, old) in enumerate(zip(self._labels, self._letters, strict=True)):
            if old in symbols:
                yield from (Change(site, old, new, unit) for new in symbols if new != old)

    def name_of(self, change: Change) -> str:
        """As "H24A" in a sequence, and otherwise as "17=1"."""
        if self._is_numbered:
            return f"{change.old}{change.site}{change.new}"
        return f"{change.site}={change.new}"

    def changes_in(self, mutant: str) -> list[Change]:
        """The changes in a name like "H24A:K32R". That of the wild type has none."""
        if mutant.strip().lower() in _WILD_TYPE:
            return []
        # A unit's own name may hold a colon, as a position on a chromosome does.
        parts = (
            re.split(r"[:;,+/\s]+", mutant.strip())
            if self._is_numbered
            else re.findall(r":?\s*([^=]+=[^:]*|.+)", mutant.strip())
        )
        changes = [self._change(part.strip(), mutant) for part in parts]
        if len({change.site for change in changes}) < len(changes):
            raise InputError(f"{mutant!r} changes one site twice; give each site once in a mutant")
        return changes

    @cached_property
    def _is_numbered(self) -> bool:
        return self._has_residues and all(re.fullmatch(r"\d+(\.\d+)?", x) for x in self._labels)

    @cached_property
    def _insertions(self) -> dict[str, str]:
        residues = self._focus.residues if self._focus else {}
        return {str(k): letter for k, letter in residues.items() if str(k) not in self._units}

    def _change(self, text: str, mutant: str) -> Change:
        found = (_OF_RESIDUE if self._is_numbered else _OF_VALUE).fullmatch(text)
        if found is None:
            example = "H24A or H24A:K32R" if self._is_numbered else "UNIT=VALUE, joined by colons"
            raise InputError(f"{mutant!r:.60} is not a mutant; write it like {example}")
        site, new = found["site"].strip(), self._symbol(found["new"].strip())
        unit = self._units.get(site)
        old = self._insertions.get(site) if unit is None else self._letters[unit]
        if old is None:
            raise InputError(f"{mutant!r} is at {site}, which is no site; {self._numbering()}")
        if self._is_numbered and self._symbol(found["old"]) != old:
            has = "a gap" if old == GAP else old
            raise InputError(
                f"{mutant!r} expects {found['old']} at {site}, but the sequence has {has} there; "
                f"{self._numbering()}"
            )
        if new not in self.symbols:
            raise InputError(
                f"{mutant!r} changes a site to {new}, which the model does not know; leave it out, "
                f"or use one of {' '.join(self.symbols)}"
            )
        return Change(site, old, new, unit)

    def _symbol(self, text: str) -> str:
        return text.upper() if text not in self.symbols and self._has_residues else text

    def _numbering(self) -> str:
        if self._focus is None:
            return f"name the sites from {self._labels[0]} to {self._labels[-1]}"
        numbers = self._focus.residues
        return (
            f"use the residue numbers of {self._focus.name!r:.60}, which run from {min(numbers)} "
            f"to {max(numbers)}"
        )


def _first_row(model: Model, sequence: Any) -> tuple[Data, Focus | None]:
    """The row, and the record that numbers it: the model's, or else that of the row's own file."""
    focus = model.focus
    if sequence is None:
        if focus is None:
            raise InputError(
                "this model has no alignment's first record to mutate; give the wild type as "
                "sequence=..."
            )
        sequence = [focus.record]
    rows = rows_for(model, sequence, "sequence")
    if not has_residues(model.coding) and len(rows) > 1:
        raise InputError(f"sequence has {len(rows):,} rows; give the one to mutate")
    if not rows.is_certain:
        raise InputError("sequence has values between 0 and 1; round them")
    if focus is None and has_residues(model.coding) and not as_table(model, sequence)[1]:
        units = units_of(model)
        del units["focus"]
        focus = as_data(sequence, **units).focus
    is_usable = focus is not None and focus.residues and len(focus.sites) == model.n_visible
    return rows[:1], focus if is_usable else None
