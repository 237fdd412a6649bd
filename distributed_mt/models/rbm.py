"""The Restricted Boltzmann Machine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..data.focus import Focus
from ..errors import InputError
from ..kernels.jit import Array
from ..layers import HIDDEN_KINDS, KINDS, Layer, Parameters, checked_kind, layer_of
from ..storage.files import PathLike
from ..storage.model_file import RBM_ARRAYS, RBM_EXTRAS, RBM_RATES, Contents
from .bit_form import BitForm
from .model import Model, digest_of, frozen_array
from .normalisable import RunawayError, runs_away
from .rows import by_rows


@dataclass(frozen=True, eq=False, repr=False)
class RBM(Model):
    """An RBM with E(v, h) = -vᵀ weights h - visible_biasᵀ v - hidden_biasᵀ h (eq. 1).

    A categorical unit enters the energy as a one-hot vector, so its arrays have an axis for the
    states after that for the units. A continuous unit x adds precision × x² / 2 to the energy. A
    visible one also adds the constant that completes the square.

    The arrays are copied and read-only. float32 stays float32, and all else becomes float64.

    Attributes:
        weights: (visible, hidden), or (visible, state, hidden).
        visible_bias: (visible,), or (visible, state).
        hidden_bias: (hidden,).
        visible: "binary" (0 or 1), "spin" (-1 or +1), "categorical" or "gaussian". By default it
            is "categorical" if the weights have three axes, else "binary".
        hidden: "binary", "gaussian", "relu" (a Gaussian on h ≥ 0) or "drelu" (one on each side).
        visible_precision: (visible,), for Gaussian units: 1 / the variance given h. By default 1.
        hidden_precision: (hidden,), likewise for continuous hidden units.
        hidden_negative_bias, hidden_negative_precision: (hidden,), what "drelu" units have in
            place of the bias and the precision below 0. By default, the same.
        temperature: The distribution is p(v)^(1 / temperature), where p is that of the energy.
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
    hidden: str = "binary"
    visible_precision: Array | None = None
    hidden_precision: Array | None = None
    hidden_negative_bias: Array | None = None
    hidden_negative_precision: Array | None = None
    temperature: float = 1.0
    base_rates: Array | None = None
    hidden_base_rates: Array | None = None
    reference_rates: Array | None = None
    trajectory: Sequence[RBM] = ()
    image_shape: tuple[int, int] | None = None
    columns: Sequence[str] | None = None
    focus: Focus | None = None

    def __post_init__(self) -> None:
        weights = frozen_array("weights", self.weights)
        visible, alphabet = checked_kind(self.visible, self.alphabet)
        visible = visible or ("categorical" if weights.ndim == 3 else "binary")
        lower = KINDS[visible].for_weights(weights.shape, alphabet)
        upper = KINDS[checks.choice("hidden", self.hidden, KINDS)](weights.shape[-1])
        checked: dict[str, Any] = {"visible": visible, "alphabet": lower.alphabet}
        checked["temperature"] = checks.number("temperature", self.temperature, positive=True)
        for side, layer in (("visible", lower), ("hidden", upper)):
            for name, given in _by_name(self, side, layer).items():
                checked[name] = _checked_shape(name, given, layer.shape, weights)
                if name.endswith("precision") and not (checked[name] > 0).all():
                    raise InputError(f"{name} has values of 0 or less; give 1 / each variance")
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
        if (
            lower.is_continuous or upper.is_continuous or self.temperature != 1
        ) and not self._is_built_in:
            raise InputError(
                f"{self!r} is not supported; with continuous units or a temperature, give binary, "
                f"spin, categorical or gaussian visible units, and {' or '.join(HIDDEN_KINDS)} ones"
            )
        if lower.is_continuous and runs_away(self._in_bits()):
            raise RunawayError(
                "these weights are so large that the density grows without bound; make them "
                "smaller, or the precisions larger"
            )

    def __repr__(self) -> str:
        below, above = ("" if x == "binary" else f" {x}" for x in (self.visible, self.hidden))
        heat = "" if self.temperature == 1 else f", at temperature {self.temperature:g}"
        return f"RBM({self.n_visible}{below} visible, {self.n_hidden}{above} hidden{heat})"

    @property
    def coding(self) -> Layer:
        """The number and the kind of the visible units."""
        return layer_of(str(self.visible), len(self.weights), self.alphabet)

    @property
    def hidden_layer(self) -> Layer:
        """The number and the kind of the hidden units."""
        return KINDS[self.hidden](self.n_hidden)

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
        """The hidden units' means given v, which for binary ones are p(h = 1 | v).

        The result is (rows, hidden) for (rows, visible), or (hidden,) for a single row.
        """
        return by_rows(self, visible, "visible", self._in_bits().hidden_means)

    def fingerprint(self) -> str:
        """A hash that is equal for two models exactly when all their parameters are."""
        kind = "" if self.visible == "binary" else repr((self.visible, self.alphabet))
        kind += "" if self.hidden == "binary" else f" hidden {self.hidden}"
        return digest_of(repr(self.weights.shape) + kind, self._arrays().values())

    def save(self, path: PathLike, *, trajectory: bool = True) -> None:
        """Write the model to exactly `path`, or to a URI, as a NumPy archive that `load` opens.

        Without its `trajectory` the file is far smaller, and the model harder to sample.
        """
        is_whole = checks.switch("trajectory", trajectory) or not self.trajectory
        Model.save(self if is_whole else replace(self, trajectory=()), path)

    @property
    def _is_tuned(self) -> bool:
        """Whether the fixed-point kernels can draw both layers."""
        return self._is_built_in and not self._is_dense

    @property
    def _is_built_in(self) -> bool:
        """Whether any kernels can."""
        return self.coding.is_tuned and self.hidden in HIDDEN_KINDS

    @property
    def _is_dense(self) -> bool:
        """Whether it takes the floating-point kernels, whose states have no hidden units."""
        is_real = self.coding.is_continuous or self.hidden_layer.is_continuous
        return is_real or self.temperature != 1

    @property
    def _n_hidden_bits(self) -> int:
        return 0 if self._is_dense else self.n_hidden

    @property
    def _n_rungs(self) -> int:
        return len(self.trajectory) + 1

    def _trajectory_fingerprint(self) -> str:
        return digest_of("".join(rung.fingerprint() for rung in self.trajectory), ())

    @property
    def _offset(self) -> float:
        return self.coding.energy_offset(self.visible_bias) / self.temperature

    def _parameters_of(self, side: str) -> Parameters:
        """The parameters of the "visible" or the "hidden" layer, by name."""
        layer = self.coding if side == "visible" else self.hidden_layer
        return {name: getattr(self, f"{side}_{name}") for name in layer.parameter_names}

    def _in_bits(self) -> BitForm:
        visible, hidden = self._parameters_of("visible"), self._parameters_of("hidden")
        form = BitForm.of((self.coding, self.hidden_layer), self.weights, visible, hidden)
        if "negative_bias" in hidden:  # it moves with the bias, as spins' weights make that do
            moved = hidden["negative_bias"] + (form.hidden - hidden["bias"])
            form = replace(form, hidden_extras={**form.hidden_extras, "negative_bias": moved})
        return replace(form, power=1 / self.temperature)

    def _arrays(self) -> dict[str, Array]:
        """All its parameters by the names of their attributes, with any `temperature` last."""
        sides = {
            f"{x}_{k}": v for x in ("visible", "hidden") for k, v in self._parameters_of(x).items()
        }
        heat = {} if self.temperature == 1 else {"temperature": np.array(self.temperature)}
        return {"weights": self.weights, **sides, **heat}

    def _units(self) -> dict[str, Any]:
        """The arguments that give another RBM the same kinds of unit."""
        return {"visible": self.visible, "alphabet": self.alphabet, "hidden": self.hidden}

    def _free_energy_formula(self) -> Callable[[Array], Array]:
        return self._in_bits().free_energies

    def _contents(self) -> Contents:
        if not self._is_built_in:
            raise InputError(
                "a model file holds only the package's own kinds of unit; keep the script that "
                "makes this model, and leave out `out`"
            )
        rates = {k: x for k in RBM_RATES if (x := getattr(self, k)) is not None}
        facts = self._labels() | ({} if self.hidden == "binary" else {"hidden": self.hidden})
        return Contents("rbm", facts, self._arrays() | rates | rung_arrays(self.trajectory))


def rbm_in(arrays: Mapping[str, Array], prefix: str, **others: Any) -> RBM:
    """The RBM whose `_arrays` are among `arrays`, each under `prefix` and its name."""
    own: dict[str, Any] = {x: arrays[prefix + x] for x in RBM_ARRAYS if prefix + x in arrays}
    own["temperature"] = float(own.get("temperature", 1))
    return RBM(**own, **others)


def rung_arrays(rungs: Sequence[RBM]) -> dict[str, Array]:
    """The parameters of some models as they are stored, with a first axis for the models."""
    each = [rung._arrays() for rung in rungs]
    names = [name for name in RBM_ARRAYS if any(name in x for x in each)]
    return {f"trajectory_{name}": np.stack([x.get(name, 1.0) for x in each]) for name in names}


def rungs_in(arrays: Mapping[str, Array], **units: Any) -> tuple[RBM, ...]:
    """The inverse of `rung_arrays`."""
    stacked = {name: x for name, x in arrays.items() if name.startswith("trajectory_")}
    rungs = (dict(zip(stacked, x, strict=True)) for x in zip(*stacked.values(), strict=True))
    return tuple(rbm_in(rung, "trajectory_", **units) for rung in rungs)


def _checked_trajectory(model: RBM) -> tuple[RBM, ...]:
    rungs, units = model.trajectory, (model.coding, model.hidden_layer)
    if not isinstance(rungs, tuple | list) or not all(
        isinstance(rung, RBM) and (rung.coding, rung.hidden_layer) == units for rung in rungs
    ):
        raise InputError(
            f"trajectory does not fit {model!r}; give a list of RBMs with the same units, or "
            "trajectory=() for none"
        )
    if rungs and (rungs[0].weights.any() or rungs[0].temperature != 1 or not model._is_built_in):
        raise InputError(
            "trajectory does not start at a model whose draws are exact; begin it with one that "
            "has zero weights, and the package's own kinds of unit"
        )
    return tuple(rungs)


def _by_name(model: RBM, side: str, layer: Layer) -> dict[str, Any]:
    """A layer's parameters as attributes. Those of a user's own kind come as a mapping."""
    names, bias = (
        [f"{side}_{name}" for name in layer.parameter_names],
        getattr(model, f"{side}_bias"),
    )
    for name in RBM_EXTRAS:
        if name.startswith(side) and name not in names and getattr(model, name) is not None:
            raise InputError(f"{layer.kind} units have no {name}; leave it out, or change {side}")
    if len(names) == 1 or layer.is_continuous:
        given = {names[0]: bias}
        for name in names[1:]:
            default = given.get(name.replace("negative_", ""), np.ones(layer.shape))
            given[name] = default if getattr(model, name) is None else getattr(model, name)
        return given
    if not isinstance(bias, Mapping) or set(bias) != set(layer.parameter_names):
        raise InputError(
            f"{layer.kind} units have the parameters {', '.join(layer.parameter_names)}; give "
            f"{side}_bias as a mapping from those names to arrays"
        )
    return {f"{side}_{name}": bias[name] for name in layer.parameter_names}


def _checked_shape(name: str, given: Any, shape: tuple[int, ...], weights: Array) -> Array:
    array = frozen_array(name, given)
    array = array[0] if array.shape == (1, *shape) else array
    if array.shape != shape:
        raise InputError(
            f"{name} has shape {array.shape}, but weights of shape {weights.shape} need {shape}; "
            "weights are (visible, hidden), so transpose them if yours are (hidden, visible)"
        )
    return array
