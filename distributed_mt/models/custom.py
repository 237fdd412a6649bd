"""A model that the user defines by a sweep and an energy."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .. import checks
from ..errors import InputError
from ..kernels.jit import Array
from ..layers import Layer, checked_kind, layer_of, takes_symbols
from ..storage.files import PathLike
from ..storage.model_file import Contents
from .model import Model, digest_of
from .user_code import UserCode, compiled
from .user_code_checks import plain_function, require_finite, trial


@dataclass(frozen=True, eq=False, repr=False)
class CustomModel(Model):
    """p(state) ∝ exp(-energy(state)), sampled by your own sweep.

    Both functions are compiled with Numba, and may be plain or `@njit` already. A state is an int8
    array, (unit,), of 0 and 1, of -1 and +1, or of positions in the alphabet. The functions'
    globals keep the values that they have now. Test a small instance with `check_exact`.

    Attributes:
        sweep: `sweep(state, beta, noise, *parameters)` changes `state` in place so that
            exp(-beta × energy) stays its distribution, for any beta from 0 to 1. `noise` holds
            `n_noise` uniforms in [0, 1), and must be its only source of randomness.
        energy: `energy(state, *parameters)` returns a finite number.
        n_units: The length of a state.
        parameters: Arrays and numbers for both functions. They are copied and read-only.
        n_noise: Uniforms per sweep. By default, one per unit.
        visible: "binary" (the default), "spin" or "categorical".
        alphabet: The symbols of categorical units' states.
        image_shape: (height, width), if the units lie on a grid.
        columns: The units' names, if they have any.
    """

    sweep: Callable[..., None]
    energy: Callable[..., float]
    _: KW_ONLY
    n_units: int
    parameters: Sequence[Any] = ()
    n_noise: int | None = None
    visible: str | None = None
    alphabet: Sequence[str] | None = None
    image_shape: tuple[int, int] | None = None
    columns: Sequence[str] | None = None

    def __post_init__(self) -> None:
        visible, alphabet = checked_kind(self.visible, self.alphabet)
        if takes_symbols(visible) and alphabet is None:
            raise InputError(
                "categorical units need an alphabet; give one, such as alphabet=range(3)"
            )
        if not isinstance(self.parameters, tuple | list):
            raise InputError("parameters is not a tuple; give one, as in parameters=(couplings,)")
        n_units = checks.whole_number("n_units", self.n_units)
        coding = layer_of(visible or "binary", n_units, alphabet)
        if coding.is_continuous or not coding.is_tuned:
            raise InputError(
                f"{coding.kind} units cannot be used in a CustomModel; use binary, spin or "
                "categorical units"
            )
        sweep = plain_function("sweep", self.sweep, len(self.parameters))
        energy = plain_function("energy", self.energy, len(self.parameters))
        n_noise = n_units if self.n_noise is None else self.n_noise
        n_noise = checks.whole_number("n_noise", n_noise, most=2**25)
        self._settle(
            n_units=n_units,
            n_noise=n_noise,
            visible=visible or "binary",
            alphabet=alphabet,
            parameters=tuple(_frozen(k, value) for k, value in enumerate(self.parameters)),
            _code=UserCode.of(sweep, energy),
        )
        self._settle(
            _behaviour=trial(self._user_code, self.coding, n_noise, tuple(self.parameters))
        )

    def __repr__(self) -> str:
        return f"CustomModel({self.n_units} {self.visible} units)"

    @property
    def coding(self) -> Layer:
        """The number and the kind of the units."""
        return layer_of(str(self.visible), self.n_units, self.alphabet)

    def fingerprint(self) -> str:
        """A hash of the parameters, and of what both functions do with a few fixed states."""
        description = repr((self.coding.visible, self.n_units, self.alphabet, self.n_noise))
        return digest_of(description, (*self.parameters, *vars(self)["_behaviour"]))

    def save(self, path: PathLike) -> None:
        """Code is never stored, so this always fails."""
        raise InputError(
            "a CustomModel is code, which is never stored; keep the script that makes it"
        )

    @property
    def _user_code(self) -> UserCode:
        return vars(self)["_code"]

    def _free_energy_formula(self) -> Callable[[Array], Array]:
        return self._energies

    def _energies(self, bits: Array) -> Array:
        return self._energies_of(self.coding.from_bits(bits.astype(np.uint8)))

    def _energies_of(self, states: Array) -> Array:
        out, loops = np.empty(len(states)), compiled(self._user_code, check_bounds=False)
        loops.energies(np.ascontiguousarray(states), tuple(self.parameters), out)
        return require_finite(out)

    def _contents(self) -> Contents:
        facts = {"n_units": self.n_units, "fingerprint": self.fingerprint(), **self._labels()}
        return Contents("custom", facts, {})


def _frozen(position: int, value: Any) -> Any:
    if isinstance(value, numbers.Real | np.bool_):
        return value
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        raise InputError(
            f"parameters[{position}] is a {type(value).__name__}; give NumPy arrays of real "
            "numbers, and single numbers"
        )
    array = np.array(value, order="C")
    array.flags.writeable = False
    return array
