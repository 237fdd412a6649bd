"""A number together with how far it can be trusted."""

from __future__ import annotations

from dataclasses import dataclass, replace

STANDARD_ERRORS = 3.0
"""To either side of an estimate, in an interval."""


@dataclass(frozen=True)
class Estimate:
    """A value in nats.

    Attributes:
        lower, upper: An interval for it. They equal `value` when that is exact.
        reliable: False if there is a sign that the interval should not be trusted.
        method: "exact", "ais" or "ladder".
        note: What the value means and how it was found, in words.
    """

    value: float
    lower: float
    upper: float
    reliable: bool
    method: str
    note: str

    @classmethod
    def exact(cls, value: float) -> Estimate:
        """A value found by enumeration."""
        return cls(value, value, value, True, "exact", "exact, by enumeration")

    def subtracted_from(self, minuend: float) -> Estimate:
        """`minuend` minus this."""
        return replace(
            self, value=minuend - self.value, lower=minuend - self.upper, upper=minuend - self.lower
        )

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        if self.method == "exact":
            return f"{self.value:.3f} ({self.note})"
        verdict = "" if self.reliable else "NOT RELIABLE; "
        return f"{self.value:.2f} in [{self.lower:.2f}, {self.upper:.2f}] ({verdict}{self.note})"
