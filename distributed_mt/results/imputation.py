"""The result of filling in missing values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..data import Data
from ..kernels.jit import Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Imputation:
    """What a model says of the missing values in some rows, given the rest of each.

    Attributes:
        probabilities: (rows, unit), float32: the chance that a unit is 1, or +1. For categorical
            units, (rows, unit, state), and for Gaussian ones their means. Values that were there
            are carried over.
        standard_errors: Those of `probabilities`, from the sampling alone.
        filled: The rows, with each missing value replaced by its most probable one, or by its mean.
        missing: (rows, unit): which values were missing.
        reliable: False if there is a sign that the sampling behind it should not be trusted.
    """

    probabilities: Array
    standard_errors: Array
    filled: Data
    missing: Array
    reliable: bool

    def __repr__(self) -> str:
        return f"Imputation({self._size()})"

    def summary(self) -> str:
        """A line on what was filled in, and with what confidence."""
        if not self.missing.any():
            return "Filled:  nothing, since no value was missing"
        verdict = "" if self.reliable else "; NOT RELIABLE"
        confidence = "each is its mean given the rest"
        if not self.filled.coding.is_continuous:
            chance = self._chances().max(axis=1).mean()
            confidence = f"the chosen ones have a mean probability of {chance:.2f}"
        errors = f"with standard errors up to {self.standard_errors.max():.2g}"
        return f"Filled:  {self._size()}; {confidence}, {errors}{verdict}"

    def _chances(self) -> Array:
        """(missing value, possible value): the missing values' probabilities, row by row."""
        chances = self.probabilities[self.missing]
        return chances if chances.ndim == 2 else np.stack([1 - chances, chances], axis=1)

    def _size(self) -> str:
        return f"{self.missing.sum():,} values in {self.missing.any(axis=1).sum():,} rows"
