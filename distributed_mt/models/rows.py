"""Rows of visible units that a user passed to a model."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from ..data import Data, row_chunks
from ..kernels.jit import Array
from ..readers import as_data
from .model import Model


def rows_for(model: Model, source: Any, name: str, *, missing: str | None = None) -> Data:
    """`source` as data that is coded and named like the model's visible units."""
    coding = model.coding
    data = as_data(
        source, name=name, visible=coding.visible, alphabet=coding.alphabet, missing=missing
    )
    model.require_fit(data, name)
    return data


def as_table(model: Model, source: Any) -> tuple[Any, bool]:
    """`source` as a table if it is a single row or sequence, and whether it was."""
    if not _is_one_row(model, source):
        return source, False
    return source[None] if isinstance(source, np.ndarray) else [source], True


def _is_one_row(model: Model, source: Any) -> bool:
    if isinstance(source, str):
        is_sequence = model.coding.alphabet is not None and len(source) == model.n_visible
        return is_sequence and not os.path.exists(source)  # noqa: PTH110 (it may be too long)
    if isinstance(source, Data) or hasattr(source, "schema"):
        return False
    try:
        array = np.asarray(source) if np.ndim(source) == 1 else None
    except ValueError:  # ragged, which `Data` explains
        return False
    if array is None or not len(array):
        return False
    symbols = model.coding.alphabet or ()
    return not isinstance(array[0], str) or len(array[0]) != model.n_visible or array[0] in symbols


def by_rows(model: Model, source: Any, name: str, formula: Callable[[Array], Array]) -> Array:
    """`formula` of float64 bits, (row, bit), for a table of rows or for a single one."""
    table, single = as_table(model, source)
    data = rows_for(model, table, name)
    chunks = row_chunks(len(data), max(1, model.coding.n_bits // 16))
    parts = [formula(data.probabilities(chunk).astype(np.float64)) for chunk in chunks]
    return parts[0][0] if single else np.concatenate(parts)
