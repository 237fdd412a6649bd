"""The values of an HDF5 group's data sets."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...errors import InputError
from ...kernels.jit import Array


def numbers_in(group: Any, name: str) -> Array:
    """A data set of numbers."""
    values = _value(group, name)
    if values.dtype.kind not in "biuf":
        raise ValueError(f"{name} does not hold numbers")
    return values


def text_in(group: Any, name: str) -> str:
    """A data set of one string."""
    text = _value(group, name).item()
    return text.decode() if isinstance(text, bytes) else str(text)


def _value(group: Any, name: str) -> Array:
    dataset = group.get(name)
    if not hasattr(dataset, "shape"):
        raise ValueError(f"it lacks {name}")
    if dataset.is_virtual or dataset.external:
        raise InputError(f"{name} is kept in other files; save it in this one")
    return np.asarray(dataset[()])
