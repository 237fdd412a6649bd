"""The Restricted Boltzmann Machine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..data.focus import Focus
from ..errors import InputError
from ..kernels.jit import Array
from ..layers import KINDS, Binary, Layer, Parameters, checked_kind, layer_of
from ..storage.files import PathLike
from ..storage.model_file import RBM_PARAMETERS, RBM_RATES, RUNG_PARAMETERS, Contents
from .bit_form import BitForm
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
        trajectory: Earlier models that training passed through, from one with zero weights on.
            Sampling and annealing go along them. It is empty if there are none.
        image_shape: (height, width), if the visible units are pixels.
        columns: The visible units' names, if they have any.
        focus: The first record of its alignment, as `Data.focus` gives it, for residue numbers.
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
    trajectory: Sequence[RBM] = ()
    image_shape: tuple[int, int] | None = None
    columns: Sequence[str] | None = None
    focus: Focus | None = None

    _hidden_kind: ClassVar[type[Layer]] = Binary

    def __post_init__(self) -> None:
        weights = frozen_array("weights", self.weights)
        visible, alphabet = checked_kind(self.visible, self.alphabet)
        visible = visible or ("categorical" if weights.ndim == 3 else "binary")
        lower = KINDS[visible].for_weights(weights.shape, alphabet)
        upper = self._hidden_kind(weights.shape[-1])
        checked: dict[str, Any] = {"visible": visible, "alphabet": lower.alphabet}
        for side, layer in (("visible", lower), ("hidden", upper)):
            for name, given in _by_name(side, layer, getattr(self, f"{side}_bias")).items():
                checked[name] = _checked_shape(name, given, layer.shape, weights)
        for name in RBM_RATES:
            if (given := getattr(self, name)) is None:
                continue
            layer = upper if name.startswith("hidden") else lower
            shape = (layer.n_units, layer.bits_per_unit) if layer.is_one_hot else layer.shape
            checked[name] = rates = _checked_shape(name, given, shape, weights)
            low, high = layer.mean_range
            if not ((rates >= low) & (rates <= high)).all():
                raise InputError(
                    f"{name} has values outside [{low}, {high}]; give each unit's mean"
                )
        self._settle(weights=weights, **checked)
        self._settle(trajectory=_checked_trajectory(self))

    def __repr__(self) -> str:
        kind = "" if self.visible == "binary" else f" {self.visible}"
        return f"RBM({self.n_visible}{kind} visible, {self.n_hidden} hidden)"

    @property
    def coding(self) -> Layer:
        """The number and the kind of the visible units."""
        return layer_of(str(self.visible), len(self.weights), self.alphabet)

    @property
    def hidden_layer(self) -> Layer:
        """The number and the kind of the hidden units."""
        return self._hidden_kind(self.n_hidden)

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
        return by_rows(self, visible, "visible", self._in_bits().hidden_means)

    def fingerprint(self) -> str:
        """A hash that is equal for two models exactly when all their parameters are."""
        kind = "" if self.visible == "binary" else repr((self.visible, self.alphabet))
        kind += "" if self._hidden_kind is Binary else f" hidden {self._hidden_kind.kind}"
        visible, hidden = self._parameters_of("visible"), self._parameters_of("hidden")
        arrays = (self.weights, *visible.values(), *hidden.values())
        return digest_of(repr(self.weights.shape) + kind, arrays)

    def save(self, path: PathLike, *, trajectory: bool = True) -> None:
        """Write the model to exactly `path`, or to a URI, as a NumPy archive that `load` opens.

        Without its `trajectory` the file is far smaller, and the model harder to sample.
        """
        is_whole = checks.switch("trajectory", trajectory) or not self.trajectory
        Model.save(self if is_whole else replace(self, trajectory=()), path)

    @property
    def _is_tuned(self) -> bool:
        """Whether the compiled kernels can draw both layers."""
        return self.coding.is_tuned and self._hidden_kind is Binary

    @property
    def _n_rungs(self) -> int:
        return len(self.trajectory) + 1

    def _trajectory_fingerprint(self) -> str:
        return digest_of("".join(rung.fingerprint() for rung in self.trajectory), ())

    @property
    def _offset(self) -> float:
        return self.coding.energy_offset(self.visible_bias)

    def _parameters_of(self, side: str) -> Parameters:
        """The parameters of the "visible" or the "hidden" layer, by name."""
        layer = self.coding if side == "visible" else self.hidden_layer
        return {name: getattr(self, f"{side}_{name}") for name in layer.parameter_names}

    def _in_bits(self) -> BitForm:
        visible, hidden = self._parameters_of("visible"), self._parameters_of("hidden")
        return BitForm.of((self.coding, self.hidden_layer), self.weights, visible, hidden)

    def _free_energy_formula(self) -> Callable[[Array], Array]:
        return self._in_bits().free_energies

    def _contents(self) -> Contents:
        if not self._is_tuned:
            raise InputError(
                "a model file holds only binary, spin or categorical units under binary hidden "
                "ones; keep the script that makes this model, and leave out `out`"
            )
        arrays = {name: getattr(self, name) for name in (*RBM_PARAMETERS, *RBM_RATES)}
        arrays |= rung_arrays(self.trajectory)
        return Contents("rbm", self._labels(), {k: x for k, x in arrays.items() if x is not None})


def rung_arrays(rungs: Sequence[RBM]) -> dict[str, Array]:
    """The parameters of some models as they are stored, with a first axis for the models."""
    names = zip(RUNG_PARAMETERS, RBM_PARAMETERS, strict=True) if rungs else ()
    return {stored: np.stack([getattr(rung, name) for rung in rungs]) for stored, name in names}


def rungs_in(arrays: Mapping[str, Array], visible: str | None, alphabet: Any) -> tuple[RBM, ...]:
    """The inverse of `rung_arrays`."""
    if RUNG_PARAMETERS[0] not in arrays:
        return ()
    rungs = zip(*(arrays[name] for name in RUNG_PARAMETERS), strict=True)
    return tuple(RBM(*parameters, visible=visible, alphabet=alphabet) for parameters in rungs)


def _checked_trajectory(model: RBM) -> tuple[RBM, ...]:
    rungs, units = model.trajectory, (model.coding, model.n_hidden)
    if not isinstance(rungs, tuple | list) or not all(
        isinstance(rung, RBM) and (rung.coding, rung.n_hidden) == units for rung in rungs
    ):
        raise InputError(
            f"trajectory does not fit {model!r}; give a list of RBMs with the same units, or "
            "trajectory=() for none"
        )
    if rungs and (rungs[0].weights.any() or not model._is_tuned):
        raise InputError(
            "trajectory does not start at a model whose draws are exact; begin it with one that "
            "has zero weights, and binary, spin or categorical units"
        )
    return tuple(rungs)


def _by_name(side: str, layer: Layer, given: Any) -> dict[str, Any]:
    """A layer's parameters as attributes. Those of a kind that has several come as a mapping."""
    names = layer.parameter_names
    if len(names) == 1:
        return {f"{side}_bias": given}
    if not isinstance(given, Mapping) or set(given) != set(names):
        raise InputError(
            f"{layer.kind} units have the parameters {', '.join(names)}; give {side}_bias as a "
            "mapping from those names to arrays"
        )
    return {f"{side}_{name}": given[name] for name in names}


def _checked_shape(name: str, given: Any, shape: tuple[int, ...], weights: Array) -> Array:
    array = frozen_array(name, given)
    if array.shape != shape:
        raise InputError(
            f"{name} has shape {array.shape}, but weights of shape {weights.shape} need {shape}; "
            "weights are (visible, hidden), so transpose them if yours are (hidden, visible)"
        )
    return array
