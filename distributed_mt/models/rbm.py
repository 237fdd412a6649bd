"""The Restricted Boltzmann Machine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from ..coding import Coding, checked_kind, numbered
from ..data import Data
from ..errors import InputError
from ..kernels.jit import Array
from ..storage.model_file import RBM_PARAMETERS, RBM_RATES, Contents
from .bit_form import BitForm
from .functions import sigmoid
from .model import Model, digest_of, frozen_array
from .rows import by_rows


@dataclass(frozen=True, eq=False, repr=False)
class RBM(Model):
    """An RBM with E(v, h) = -vᵀ weights h - visible_biasᵀ v - hidden_biasᵀ h (eq. 1).

    Hidden units are 0 or 1. A categorical unit enters the energy as a one-hot vector, so its
    arrays have an axis for the states after that for the units.

    The arrays are copied and read-only. float32 stays float32, and all else becomes float64.

    Attributes:
        weights: (visible, hidden), or (visible, state, hidden).
        visible_bias: (visible,), or (visible, state).
        hidden_bias: (hidden,).
        visible: "binary" (0 or 1), "spin" (-1 or +1) or "categorical". By default it is
            "categorical" if the weights have three axes, else "binary".
        alphabet: The symbols of categorical units' states. By default, their numbers.
        base_rates: Like `visible_bias`: each unit's mean in the training data, if known.
        hidden_base_rates: (hidden,), likewise, given that data.
        reference_rates: Like `base_rates`: the means under the reference that training arrived at,
            from which tempering is known to reach the data's modes.
        image_shape: (height, width), if the visible units are pixels.
        columns: The visible units' names, if they have any.
    """

    weights: Array
    visible_bias: Array
    hidden_bias: Array
    _: KW_ONLY
    visible: str | None = None
    alphabet: Sequence[str] | None = None
    base_rates: Array | None = None
    hidden_base_rates: Array | None = None
    reference_rates: Array | None = None
    image_shape: tuple[int, int] | None = None
    columns: Sequence[str] | None = None

    def __post_init__(self) -> None:
        weights = frozen_array("weights", self.weights)
        visible, alphabet = _kind_of(weights, *checked_kind(self.visible, self.alphabet))
        checked: dict[str, object] = {"weights": weights, "visible": visible, "alphabet": alphabet}
        for name in (*RBM_PARAMETERS[1:], *RBM_RATES):
            if name in RBM_RATES and getattr(self, name) is None:
                continue
            checked[name] = vector = frozen_array(name, getattr(self, name))
            shape = weights.shape[-1:] if name.startswith("hidden") else weights.shape[:-1]
            if vector.shape != shape:
                raise InputError(
                    f"{name} has shape {vector.shape}, but weights of shape {weights.shape} need "
                    f"{shape}; weights are (visible, hidden), so transpose them if yours are "
                    "(hidden, visible)"
                )
            least = -1 if visible == "spin" and not name.startswith("hidden") else 0
            if name in RBM_RATES and not ((vector >= least) & (vector <= 1)).all():
                raise InputError(f"{name} has values outside [{least}, 1]; give each unit's mean")
        self._settle(**checked)

    def __repr__(self) -> str:
        kind = "" if self.visible == "binary" else f" {self.visible}"
        return f"RBM({self.n_visible}{kind} visible, {self.n_hidden} hidden)"

    @property
    def coding(self) -> Coding:
        """The number and the kind of the visible units."""
        alphabet = None if self.alphabet is None else tuple(self.alphabet)
        return Coding(str(self.visible), len(self.weights), alphabet)

    @property
    def n_hidden(self) -> int:
        """The number of hidden units."""
        return self.weights.shape[-1]

    def free_energy(self, visible: Data | ArrayLike) -> Array:
        """F(v) = -log Σ_h exp(-E(v, h)), so that log p(v) = -F(v) - log Z.

        `visible` is (rows, visible) or a single row, and the result (rows,) or a scalar. Values
        between 0 and 1 enter the formula as they are.
        """
        return by_rows(self, visible, "visible", self._free_energy_formula())

    def hidden_features(self, visible: Data | ArrayLike) -> Array:
        """p(h = 1 | v): (rows, hidden) for (rows, visible), or (hidden,) for a single row."""
        form = self._in_bits()
        return by_rows(self, visible, "visible", lambda x: sigmoid(x @ form.weights + form.hidden))

    def fingerprint(self) -> str:
        """A hash that is equal for two models exactly when all their parameters are."""
        kind = "" if self.visible == "binary" else repr((self.visible, self.alphabet))
        parameters = (self.weights, self.visible_bias, self.hidden_bias)
        return digest_of(repr(self.weights.shape) + kind, parameters)

    @property
    def _offset(self) -> float:
        return self._in_bits().offset if self.visible == "spin" else 0.0

    def _in_bits(self) -> BitForm:
        return BitForm.of(self.coding, self.weights, self.visible_bias, self.hidden_bias)

    def _free_energy_formula(self) -> Callable[[Array], Array]:
        return self._in_bits().free_energies

    def _contents(self) -> Contents:
        arrays = {name: getattr(self, name) for name in (*RBM_PARAMETERS, *RBM_RATES)}
        return Contents("rbm", self._labels(), {k: x for k, x in arrays.items() if x is not None})


def _kind_of(
    weights: Array, visible: str | None, alphabet: tuple[str, ...] | None
) -> tuple[str, tuple[str, ...] | None]:
    visible = visible or ("categorical" if weights.ndim == 3 else "binary")
    if visible != "categorical":
        if weights.ndim != 2 or not weights.size:
            raise InputError(f"weights has shape {weights.shape}; give a (visible, hidden) matrix")
        return visible, None
    if weights.ndim != 3 or not weights.size or (alphabet and len(alphabet) != weights.shape[1]):
        states = f"{len(alphabet)} states" if alphabet else "state"
        raise InputError(
            f"weights has shape {weights.shape}; for categorical units give (visible, {states}, "
            "hidden)"
        )
    return visible, checked_kind(visible, alphabet or numbered(weights.shape[1]))[1]
