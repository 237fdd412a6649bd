"""For callers of `sample` that count in ladders, and so must know their length beforehand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import checks

_USUAL_TEMPERATURES = 4


def on_short_ladders(options: Mapping[str, Any]) -> tuple[dict[str, Any], int]:
    """Options of `sample` that leave the length of a ladder to no tuning, and that length."""
    length, betas = options.get("n_temperatures"), options.get("betas")
    if length is not None:
        return dict(options), checks.whole_number("n_temperatures", length)
    if betas is not None:
        return dict(options), checks.whole_number("n_temperatures", np.size(betas))
    if options.get("method") == "gibbs":
        return dict(options), 1
    return {**options, "n_temperatures": _USUAL_TEMPERATURES}, _USUAL_TEMPERATURES
