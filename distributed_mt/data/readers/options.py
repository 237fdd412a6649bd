"""The options of `read_data`, checked."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from ...layers import KINDS, MAX_STATES, checked_kind, takes_symbols
from ...settings.options.files import ReadingOptions
from ..checks import checked_focus, checked_image_shape, checked_missing
from ..focus import Focus


@dataclass(frozen=True, kw_only=True)
class Options(ReadingOptions):
    """The options for reading, with those that say what the units are. None means not given."""

    visible: str | None = None
    alphabet: Any = None
    focus: Focus | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        visible, alphabet = checked_kind(self.visible, self.alphabet)
        if takes_symbols(visible) and self.max_value is not None:
            raise InputError(
                "max_value scales grey levels, but categorical units have states; leave it out"
            )
        vars(self).update(
            visible=visible, alphabet=alphabet, missing=checked_missing(self.missing),
            image_shape=checked_image_shape(self.image_shape), focus=checked_focus(self.focus),
        )  # fmt: skip

    @property
    def takes_reals(self) -> bool:
        """Whether the units are continuous."""
        return self.visible is not None and KINDS[self.visible].is_continuous

    @property
    def largest(self) -> float:
        """The largest number that a unit can take."""
        if takes_symbols(self.visible):
            return len(self.alphabet or range(MAX_STATES)) - 1
        return math.inf if self.takes_reals else self.max_value or 1

    def require_only(self, name: str, *, variable: bool = False, axes: bool = False) -> None:
        """Refuse `variable` and `transpose`, unless the data has what they apply to."""
        if self.variable is not None and not variable:
            raise InputError(f"{name} has no named arrays; leave out variable={self.variable!r}")
        if self.transpose and not axes:
            raise InputError(
                f"{name} is not an array, so transpose=True does not apply; "
                "leave it out, and give the table with one row per example"
            )
