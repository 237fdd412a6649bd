"""An alignment's first record, by whose residues its sites are numbered."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from ..errors import InputError

_RANGE = re.compile(r"/(\d+)-\d+$")


@dataclass(frozen=True)
class Focus:
    """The sequence that an alignment was made around.

    Attributes:
        name: The record's name. If it ends like "/24-286", its first residue has the number 24,
            and otherwise 1.
        record: Its sequence as it is written, with any gaps and insertions.
        sites: For each visible unit, its position in `record`, counting from 0.
    """

    name: str
    record: str
    sites: Sequence[int]

    def __post_init__(self) -> None:
        object.__setattr__(self, "sites", tuple(map(int, self.sites)))
        if not all(a < b for a, b in pairwise((-1, *sorted(self.sites), len(self.record)))):
            raise InputError("the focus has sites outside its record; give a position for each")

    @cached_property
    def residues(self) -> dict[int, str]:
        """Each of its residues in upper case, by number. Insertions count, and gaps do not."""
        letters = filter(str.isalpha, self.record.upper())
        return dict(enumerate(letters, self._first_number))

    @cached_property
    def numbers(self) -> tuple[int | None, ...]:
        """The residue number of each unit, or None where the record has a gap."""
        before = list(accumulate(map(str.isalpha, self.record), initial=self._first_number))
        return tuple(before[at] if self.record[at].isalpha() else None for at in self.sites)

    @property
    def _first_number(self) -> int:
        found = _RANGE.search(next(iter(self.name.split()), ""))
        return int(found[1]) if found else 1
