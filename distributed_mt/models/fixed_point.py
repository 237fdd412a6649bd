"""The 32-bit fixed point in which the sweeps hold a model's parameters."""

from __future__ import annotations

import math

from ..errors import InputError

MAX_FIELD = 2.0**18
"""Beyond this input to one unit, in nats, 32 bits would hold weights more coarsely than 0.0005."""


class FieldOverflowError(InputError):
    """The parameters are too large, or not finite."""


def scale_for(largest: float) -> float:
    """The steps per nat of the finest fixed point in which a field this large cannot overflow."""
    if not largest <= MAX_FIELD:
        raise FieldOverflowError(
            f"one unit's weights and bias add up to {largest:.3g} nats in size, and at most "
            f"{MAX_FIELD:.0f} can be sampled accurately; scale the parameters down"
        )
    return 2.0 ** (30 - math.frexp(max(largest, 1.0))[1])
