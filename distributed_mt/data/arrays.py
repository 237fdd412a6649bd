"""An array that a user passed, as a table of numbers."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from .symbols import infer_alphabet, position, spelled
from .values import MISSING_FIX


def as_numpy_if_foreign(values: Any) -> Any:
    """A PyTorch tensor, or one column of Arrow or Polars, as an array. Anything else is kept."""
    library = {kind.__module__.partition(".")[0] for kind in type(values).__mro__}
    if "torch" in library and hasattr(values, "detach"):
        tensor = values.detach().cpu().to_dense()
        is_narrow = tensor.is_floating_point() and tensor.element_size() < 4  # as bfloat16 is
        array = (tensor.float() if is_narrow else tensor).numpy()
        return array[:, 0] if array.ndim == 4 and array.shape[1] == 1 else array  # one channel
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        return list(map(as_numpy_if_foreign, values))
    if library & {"pyarrow", "polars"} and hasattr(values, "null_count"):
        return values if hasattr(type(values), "columns") else np.asarray(values)
    return values


def as_array(values: Any, name: str) -> NDArray[Any]:
    """`np.asarray`, with an explanation if the rows are ragged."""
    try:
        return np.asarray(as_numpy_if_foreign(values))
    except ValueError as error:
        raise InputError(
            f"{name} has rows of different lengths; give every row one value per unit"
        ) from error


def as_table(values: ArrayLike, name: str, *, allow_missing: bool) -> NDArray[Any]:
    """A table or a stack of images, of numbers with NaN for gaps or of strings with blanks."""
    if np.ma.is_masked(values) and not allow_missing:
        raise InputError(f"{name} has a masked value; {MISSING_FIX}")
    array = as_array(values, name)
    if array.ndim == 0:
        raise InputError(
            f"{name} is a {type(values).__name__}, not a table; give an array, (rows, units)"
        )
    if array.size == 0:
        raise InputError(f"{name} has no values; give at least one row and one column")
    if array.ndim not in (2, 3):
        raise InputError(
            f"{name} has shape {array.shape}; reshape it to (rows, units) "
            "or (images, height, width)"
        )
    if array.dtype.kind not in "biufU":
        array = _from_objects(array, name)
    if np.ma.is_masked(values):
        return np.where(np.ma.getmask(values), "" if array.dtype.kind == "U" else np.nan, array)
    return array


def refuse_one_hot(states: NDArray[Any], name: str) -> None:
    """Raise if what was given as states is (rows, units, states), or (rows, states, units)."""
    if states.ndim == 3 and min(states.shape[1:]) > 1 and np.isin(states, (0, 1)).all():
        for axis in (axis for axis in (2, 1) if (states.sum(axis) == 1).all()):
            raise InputError(
                f"{name} is one-hot, but categorical units take each state's number; "
                f"give its argmax(axis={axis})"
            )


def from_symbols(
    array: NDArray[np.str_], alphabet: tuple[str, ...] | None, name: str, *, gaps: bool
) -> tuple[NDArray[np.float32], tuple[str, ...]]:
    """Strings as positions in the alphabet, which is inferred if it is None."""
    distinct, inverse = np.unique(array, return_inverse=True)
    cells: list[str] = distinct.tolist()

    def refusal(cell: str, cause: str) -> InputError:
        place = tuple(np.argwhere(array == cell)[0].tolist())
        return InputError(f"{name} has {cell[:40]!r} at index {place}, which is {cause}")

    if alphabet is None:
        for cell in filter(_spells_a_number, cells):
            raise refusal(cell, "text, not a real number; convert it, or give an alphabet")
        alphabet = infer_alphabet(cells, name)
    positions = [position(cell, alphabet, gaps=gaps) for cell in cells]
    if None in positions:
        cause = f"not in the alphabet {spelled(alphabet)}; correct it"
        raise refusal(cells[positions.index(None)], cause)
    return np.array(positions, np.float32)[inverse].reshape(array.shape), alphabet


def _spells_a_number(cell: str) -> bool:
    return cell.strip().lstrip("+-").replace(".", "", 1).isdecimal()


def _from_objects(array: NDArray[Any], name: str) -> NDArray[Any]:
    has_text = array.dtype.kind in "OT" and any(isinstance(value, str) for value in array.flat)
    for place, value in np.ndenumerate(array):
        if array.dtype.kind not in "OT" or not isinstance(
            value, numbers.Real | np.bool_ | str | None
        ):
            raise InputError(
                f"{name} has {str(value)[:40]!r} at index {place}, which is not a real number; "
                "give booleans, numbers or symbols"
            )
    if not has_text:
        return array.astype(np.float64)
    return np.array(["" if cell is None else str(cell) for cell in array.flat]).reshape(array.shape)
