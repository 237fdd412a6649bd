"""The factorised distribution at the hot end of the path."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array

# No unit is ever certain under a reference, or the path could not reach the states that need it.
_LEAST_VISIBLE = 1e-3
_LEAST_HIDDEN = 0.02


def logits(rates: Array, least: float = _LEAST_VISIBLE) -> Array:
    """Log-odds of rates in [0, 1], first moved a little towards one half. float32."""
    smoothed = least + (1 - 2 * least) * np.asarray(rates, np.float64)
    return np.log(smoothed / (1 - smoothed)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Reference:
    """Independent units, given by their log-odds: (visible,) and (hidden,), float32."""

    visible: Array
    hidden: Array

    @classmethod
    def uniform(cls, n_visible: int, n_hidden: int) -> Reference:
        """Fair coins, which makes the path the paper's: β times the whole energy."""
        return cls(np.zeros(n_visible, np.float32), np.zeros(n_hidden, np.float32))

    @classmethod
    def from_base_rates(cls, visible: Array, hidden: Array) -> Reference:
        """Units at about the given rates."""
        return cls(logits(visible), logits(hidden, _LEAST_HIDDEN))
