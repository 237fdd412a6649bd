"""The binary Restricted Boltzmann Machine."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..errors import InputError
from ..files import PathLike
from ..kernels.jit import Array
from . import rbm_file

_ROWS_AT_A_TIME = 2048
_VECTORS = {"visible_bias": 0, "hidden_bias": 1, "base_rates": 0, "hidden_base_rates": 1}


@dataclass(frozen=True, eq=False, repr=False)
class RBM:
    """A binary RBM with E(v, h) = -vᵀ weights h - visible_biasᵀ v - hidden_biasᵀ h (eq. 1).

    The arrays are copied and read-only. float32 stays float32, and all else becomes float64.

    Attributes:
        weights: (visible, hidden).
        visible_bias: (visible,).
        hidden_bias: (hidden,).
        base_rates: (visible,), each unit's mean in the training data, if known.
        hidden_base_rates: (hidden,), likewise, given that data.
        image_shape: (height, width), if the visible units are pixels.
        columns: The visible units' names, if they have any.
    """

    weights: Array
    visible_bias: Array
    hidden_bias: Array
    _: KW_ONLY
    base_rates: Array | None = None
    hidden_base_rates: Array | None = None
    image_shape: tuple[int, int] | None = None
    columns: Sequence[str] | None = None

    def __post_init__(self) -> None:
        weights = _frozen("weights", self.weights)
        if weights.ndim != 2 or not weights.size:
            raise InputError(f"weights has shape {weights.shape}; give a (visible, hidden) matrix")
        checked: dict[str, object] = {"weights": weights}
        for name, axis in _VECTORS.items():
            if name.endswith("rates") and getattr(self, name) is None:
                continue
            checked[name] = vector = _frozen(name, getattr(self, name))
            if vector.shape != (weights.shape[axis],):
                raise InputError(
                    f"{name} has shape {vector.shape}, but weights of shape {weights.shape} need "
                    f"({weights.shape[axis]},); weights are (visible, hidden), so transpose them "
                    "if yours are (hidden, visible)"
                )
            if name.endswith("rates") and not ((vector >= 0) & (vector <= 1)).all():
                raise InputError(f"{name} has values outside [0, 1]; give each unit's mean")
        if self.image_shape is not None:
            shape = tuple(checks.whole_number("image_shape", side) for side in self.image_shape)
            if len(shape) != 2 or shape[0] * shape[1] != len(weights):
                raise InputError(
                    f"image_shape={shape} does not fit {len(weights)} visible units; "
                    "give (height, width)"
                )
            checked["image_shape"] = shape
        if self.columns is not None:
            if len(self.columns) != len(weights):
                raise InputError(
                    f"columns has {len(self.columns)} names; give one for each of the "
                    f"{len(weights)} visible units"
                )
            checked["columns"] = tuple(map(str, self.columns))
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return f"RBM({self.n_visible} visible, {self.n_hidden} hidden)"

    @property
    def n_visible(self) -> int:
        """The number of visible units."""
        return self.weights.shape[0]

    @property
    def n_hidden(self) -> int:
        """The number of hidden units."""
        return self.weights.shape[1]

    def free_energy(self, visible: Data | ArrayLike) -> Array:
        """F(v) = -log Σ_h exp(-E(v, h)), so that log p(v) = -F(v) - log Z.

        `visible` is (rows, visible) or a single row, and the result (rows,) or a scalar. Values
        between 0 and 1 enter the formula as they are.
        """
        return self._by_rows(
            visible, lambda rows, logits: -rows @ self.visible_bias - softplus(logits).sum(axis=1)
        )

    def hidden_features(self, visible: Data | ArrayLike) -> Array:
        """p(h = 1 | v): (rows, hidden) for (rows, visible), or (hidden,) for a single row."""
        return self._by_rows(visible, lambda _, logits: sigmoid(logits))

    def save(self, path: PathLike) -> None:
        """Write the model to exactly `path`, or to a URI, as a NumPy archive that `load` opens."""
        from ..store import Store  # it needs pyarrow, which workers can do without

        with Store(path).writing() as file:
            rbm_file.write(file, **vars(self))

    def fingerprint(self) -> str:
        """A hash that is equal for two models exactly when all their parameters are."""
        digest = hashlib.sha256(repr(self.weights.shape).encode())
        for values in (self.weights, self.visible_bias, self.hidden_bias):
            digest.update(values.astype("<f8").tobytes())
        return digest.hexdigest()

    def require_fit(self, data: Data, name: str = "data") -> None:
        """Raise unless the columns of `data` are this model's visible units."""
        if data.n_units != self.n_visible:
            raise InputError(
                f"{name} has {data.n_units} columns, but the model has {self.n_visible} visible "
                "units; give data with the columns that the model was trained on"
            )
        if self.columns is not None and data.columns is not None:
            for position, (ours, theirs) in enumerate(zip(self.columns, data.columns, strict=True)):
                if ours != theirs:
                    raise InputError(
                        f"column {position + 1} of {name} is {theirs!r}, but the model has "
                        f"{ours!r} there; put the columns in the model's order"
                    )

    def _by_rows(self, visible: Data | ArrayLike, result: Callable[[Array, Array], Array]) -> Array:
        single = not isinstance(visible, Data) and _is_one_row(visible)
        if not isinstance(visible, Data):
            visible = Data.from_array(np.atleast_2d(visible) if single else visible, name="visible")
        self.require_fit(visible, "visible")
        weights, parts = self.weights.astype(np.float64), []
        for start in range(0, len(visible), _ROWS_AT_A_TIME):
            rows = visible.probabilities(slice(start, start + _ROWS_AT_A_TIME)).astype(np.float64)
            parts.append(result(rows, rows @ weights + self.hidden_bias))
        return parts[0][0] if single else np.concatenate(parts)


def softplus(x: Array) -> Array:
    """log(1 + exp(x)), without overflow."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def sigmoid(x: Array) -> Array:
    """1 / (1 + exp(-x)), without overflow."""
    small = np.exp(-np.abs(x))
    return np.where(x > 0, 1, small) / (1 + small)


def _is_one_row(values: ArrayLike) -> bool:
    try:
        return np.ndim(values) == 1
    except ValueError:  # ragged, which `Data` explains
        return False


def _frozen(name: str, values: ArrayLike) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} is not an array of real numbers; give a NumPy array")
    array = np.array(array, np.float32 if array.dtype == np.float32 else np.float64, order="C")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity; give finite values")
    array.flags.writeable = False
    return array
