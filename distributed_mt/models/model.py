"""The base class of every kind of model."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..data.focus import Focus
from ..errors import InputError
from ..kernels.jit import Array
from ..layers import Layer
from ..storage import model_file
from ..storage.files import PathLike
from ..storage.model_file import Contents


class Model(ABC):
    """A distribution over visible units, known up to its partition function Z."""

    columns: Sequence[str] | None
    image_shape: tuple[int, int] | None
    focus: Focus | None = None

    @property
    @abstractmethod
    def coding(self) -> Layer:
        """The number and the kind of the visible units."""

    @property
    def n_visible(self) -> int:
        """The number of visible units."""
        return self.coding.n_units

    @property
    def n_hidden(self) -> int:
        """The number of hidden units."""
        return 0

    @abstractmethod
    def fingerprint(self) -> str:
        """A hash that tells this model from others."""

    def save(self, path: PathLike) -> None:
        """Write the model to exactly `path`, or to a URI, as a NumPy archive that `load` opens."""
        from ..storage.store import Store  # it needs pyarrow, which workers can do without

        contents = self._contents()
        with Store(path).writing() as file:
            model_file.write(file, contents)

    def require_fit(self, data: Data, name: str = "data") -> None:
        """Raise unless the columns of `data` are this model's visible units."""
        if data.n_units != self.n_visible:
            known = set(self.columns or ())
            extra = [column for column in data.columns or () if column not in known]
            fix = "give data with the columns that the model was trained on"
            if known and extra and data.n_units - len(extra) == self.n_visible:
                fix = f"leave the others out when reading it, as with drop_columns={extra[0]!r}"
            raise InputError(
                f"{name} has {data.n_units} columns, but the model has {self.n_visible} visible "
                f"units; {fix}"
            )
        if data.coding != self.coding:
            raise InputError(
                f"{name} has {data.visible} units that are not coded like the model's; read it "
                f"with visible={self.coding.visible!r} and the model's alphabet, if it has one"
            )
        if self.columns is not None and data.columns is not None:
            for position, (ours, theirs) in enumerate(zip(self.columns, data.columns, strict=True)):
                if ours != theirs:
                    raise InputError(
                        f"column {position} (counting from 0) of {name} is {theirs!r}, but the "
                        f"model has {ours!r} there; put the columns in the model's order"
                    )

    @property
    def _shape(self) -> tuple[int, int]:
        """The number of bits in each layer, where a continuous unit counts as one."""
        return self.coding.n_bits, self.n_hidden

    @property
    def _n_hidden_bits(self) -> int:
        """The hidden units that a chain's state holds."""
        return 0

    @property
    def _n_rungs(self) -> int:
        """The length of a ladder on its trajectory, which ends at the model itself."""
        return 1

    @property
    def _working_bytes(self) -> int:
        """What its sampler holds beyond any weights between two layers."""
        return 0

    def _trajectory_fingerprint(self) -> str:
        """A hash of the earlier models on its trajectory."""
        return ""

    @property
    def _offset(self) -> float:
        """The constant that its energy gains on being written in bits."""
        return 0.0

    @abstractmethod
    def _free_energy_formula(self) -> Callable[[Array], Array]:
        """The function from visible bits, (row, bit), to -log p(v) - log Z, (row,)."""

    @abstractmethod
    def _contents(self) -> Contents:
        """The header and the arrays of the model's file."""

    def _labels(self) -> dict[str, Any]:
        """The entries of the file header that describe the visible units."""
        return {
            "visible": self.coding.visible,
            "alphabet": self.coding.alphabet,
            "image_shape": self.image_shape,
            "columns": self.columns,
        } | ({"focus": asdict(self.focus)} if self.focus else {})

    def _settle(self, **fields: object) -> None:
        """Put checked values in a frozen model's fields, then check the labels against them."""
        vars(self).update(fields)
        if self.image_shape is not None:
            shape = tuple(checks.whole_number("image_shape", side) for side in self.image_shape)
            if len(shape) != 2 or shape[0] * shape[1] != self.n_visible:
                raise InputError(
                    f"image_shape={shape} does not fit {self.n_visible} visible units; "
                    "give (height, width)"
                )
            vars(self)["image_shape"] = shape
        if self.focus is not None and len(getattr(self.focus, "sites", ())) != self.n_visible:
            raise InputError(
                f"focus does not fit {self.n_visible} visible units; give that of the model's data"
            )
        if self.columns is not None:
            if len(self.columns) != self.n_visible:
                raise InputError(
                    f"columns has {len(self.columns)} names; give one for each of the "
                    f"{self.n_visible} visible units"
                )
            vars(self)["columns"] = tuple(map(str, self.columns))


def frozen_array(name: str, values: ArrayLike) -> Array:
    """A read-only copy of finite real numbers. float32 stays, and all else becomes float64."""
    given: Any = values
    try:
        array = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)  # PyTorch
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} is not an array of real numbers; give a NumPy array")
    array = np.array(array, np.float32 if array.dtype == np.float32 else np.float64, order="C")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity; give finite values")
    array.flags.writeable = False
    return array


def digest_of(description: str, arrays: Iterable[Array]) -> str:
    """A SHA-256 of some text and some numbers, whatever their precision."""
    digest = hashlib.sha256(description.encode())
    for values in arrays:
        digest.update(np.asarray(values).astype("<f8").tobytes())
    return digest.hexdigest()
