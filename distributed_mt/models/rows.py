"""Rows of visible units that a user passed to a model."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ..data import Data, row_chunks
from ..data.arrays import as_array, as_numpy_if_foreign
from ..data.focus import Focus
from ..data.readers import as_data
from ..data.readers.memory import is_frame
from ..data.symbols import is_blank, is_lettered
from ..errors import InputError
from ..kernels.jit import Array
from .model import Model

_PATH = re.compile(r"[/\\]|\.[a-z]\w{0,7}$")


def rows_for(model: Model, source: Any, name: str, *, missing: str | None = None) -> Data:
    """A table or a single row, as data that is coded and named like the model's visible units."""
    if isinstance(source, str) and _is_mistaken_sequence(model, source):
        raise InputError(
            f"{name} has {len(source)} symbols, but the model needs {model.n_visible}, and no "
            f"file is called {source[:40]!r}; give one symbol per unit, or check the path"
        )
    source, _ = as_table(model, source)
    data = as_data(source, name=name, missing=missing, **units_of(model))
    model.require_fit(data, name)
    return data


def units_of(like: Model | Data) -> dict[str, Any]:
    """The reading options that give the units of a model, or of other data."""
    coding, focus = like.coding, like.focus
    if focus is None and is_lettered(coding.alphabet or ()):
        focus = Focus("", "-" * coding.n_units, range(coding.n_units))
    return {"visible": coding.visible, "alphabet": coding.alphabet, "focus": focus}


def to_data(model: Model, values: Array) -> Data:
    """States, (..., unit), as rows with the model's names and alphabet."""
    return Data.from_array(
        values.reshape(-1, model.n_visible), columns=model.columns, image_shape=model.image_shape,
        visible=model.coding.visible, alphabet=model.coding.alphabet,
    )  # fmt: skip


def as_table(model: Model, source: Any) -> tuple[Any, bool]:
    """`source` as a table if it is a single row or sequence, and whether it was."""
    source = as_numpy_if_foreign(source)
    if not _is_one_row(model, source):
        return source, False
    if hasattr(source, "to_frame") and any(
        isinstance(label, str) for label in getattr(source, "index", ())
    ):
        return source.to_frame().T.reset_index(drop=True), True  # so that its names are checked
    return source[None] if isinstance(source, np.ndarray) else [source], True


def _is_one_row(model: Model, source: Any) -> bool:
    if isinstance(source, str):
        is_sequence = model.coding.has_alphabet and _has_sites(model, source)
        return is_sequence and not os.path.exists(source)  # noqa: PTH110 (it may be too long)
    if isinstance(source, Data) or is_frame(source):
        return False
    try:
        array = np.asarray(source) if np.ndim(source) == 1 else None
    except ValueError:  # ragged, which `Data` explains
        return False
    if array is None or not len(array):
        return False
    return not _are_sequences(model, array)


def _are_sequences(model: Model, items: Array) -> bool:
    """Whether each item is a whole row, as opposed to a symbol or an identifier."""
    symbols = model.coding.alphabet or ()
    if not all(isinstance(item, str) for item in items):
        return False
    if model.n_visible == 1:
        return len(items) > 1
    if any(item in symbols for item in items):
        return False
    if is_lettered(symbols) and all(len(item) > 1 and not is_blank(item) for item in items):
        return True
    return all(len(item) == model.n_visible and not is_blank(item) for item in items)


def _has_sites(model: Model, text: str) -> bool:
    """Whether a string has a letter per unit, perhaps among insertions."""
    lengths = {model.n_visible, len(model.focus.record) if model.focus else model.n_visible}
    if len(text) in lengths:
        return "://" not in text
    return len(re.sub("[a-z.]", "", text)) == model.n_visible and not _PATH.search(text)


def _is_mistaken_sequence(model: Model, text: str) -> bool:
    """Whether this is more like a sequence of the wrong length than like a path."""
    symbols = model.coding.alphabet or ()
    if not is_lettered(symbols) or _has_sites(model, text) or os.path.exists(text):  # noqa: PTH110
        return False
    return not _PATH.search(text)


def by_rows(model: Model, source: Any, name: str, formula: Callable[[Array], Array]) -> Array:
    """`formula` of float64 bits, (row, bit), for a table of rows or for a single one."""
    if not model.coding.is_tuned:  # `Data` cannot hold its values
        values = _checked_values(model, source, name)
        results = formula(model.coding.to_bits(np.atleast_2d(values)).astype(np.float64))
        return results[0] if values.ndim == 1 else results
    data, single = rows_for(model, source, name), as_table(model, source)[1]
    chunks = row_chunks(len(data), max(1, model.coding.n_bits // 16))
    parts = [formula(data.probabilities(chunk).astype(np.float64)) for chunk in chunks]
    return parts[0][0] if single else np.concatenate(parts)


def _checked_values(model: Model, source: Any, name: str) -> Array:
    values, allowed = as_array(source, name), model.coding.values
    fits = values.ndim in (1, 2) and values.shape[-1] == model.n_visible
    if not fits or not np.isin(values, allowed).all():
        raise InputError(
            f"{name} is not one or more rows of {model.n_visible} {model.coding.kind} units; give "
            f"an array of the values {', '.join(map(str, allowed))}"
        )
    return values
