"""A model that the user defines by a sweep and an energy."""

from __future__ import annotations

import inspect
import numbers
import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from .. import checks
from ..coding import Coding, checked_kind
from ..errors import InputError
from ..files import PathLike
from ..kernels import bits, philox
from ..kernels.jit import Array
from .model import Model, digest_of
from .model_file import Contents
from .reference import Reference
from .user_code import UserCode, compiled

_TRIAL_BETAS = np.array([1.0, 1.0, 1.0, 1.0, 0.75, 0.5, 0.25, 0.0])
_TAKES = {"sweep": ("state", "beta", "noise"), "energy": ("state",)}
_UNTYPED_HELPER = re.compile(r"'(\w+)'(: Cannot determine .* <class 'function'>| of type Module)")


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
        if visible == "categorical" and alphabet is None:
            raise InputError(
                "categorical units need an alphabet; give one, such as alphabet=range(3)"
            )
        if not isinstance(self.parameters, tuple | list):
            raise InputError("parameters is not a tuple; give one, as in parameters=(couplings,)")
        n_units = checks.whole_number("n_units", self.n_units)
        sweep = _plain("sweep", self.sweep, len(self.parameters))
        energy = _plain("energy", self.energy, len(self.parameters))
        n_noise = n_units if self.n_noise is None else self.n_noise
        self._settle(
            n_units=n_units,
            n_noise=checks.whole_number("n_noise", n_noise, most=2**25),
            visible=visible or "binary",
            alphabet=alphabet,
            parameters=tuple(_frozen(k, value) for k, value in enumerate(self.parameters)),
            _code=UserCode.of(sweep, energy),
        )
        self._settle(_behaviour=self._trial())

    def __repr__(self) -> str:
        return f"CustomModel({self.n_units} {self.visible} units)"

    @property
    def coding(self) -> Coding:
        """The number and the kind of the units."""
        alphabet = None if self.alphabet is None else tuple(self.alphabet)
        return Coding(str(self.visible), self.n_units, alphabet)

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

    def _free_energies(self, bits: Array) -> Array:
        out, states = np.empty(len(bits)), self.coding.from_bits(bits.astype(np.uint8))
        loops = compiled(self._user_code, check_bounds=False)
        loops.energies(np.ascontiguousarray(states), tuple(self.parameters), out)
        return require_finite(out)

    def _contents(self) -> Contents:
        facts = {"n_units": self.n_units, "fingerprint": self.fingerprint(), **self._labels()}
        return Contents("custom", facts, {})

    def _trial(self) -> tuple[Array, Array]:
        """Run both functions with bounds checked, and return the states and energies they give."""
        coding, streams = self.coding, philox.streams(range(len(_TRIAL_BETAS)))
        packed = Reference.uniform(coding, 0).draw(0, streams)
        first = np.ascontiguousarray(coding.from_bits(bits.unpack(packed, coding.n_bits)))
        second, energies = first.copy(), np.empty(len(first))
        noise = philox.uniforms(0, philox.CHECK, 0, streams, self.n_noise or 0)
        loops, parameters = compiled(self._user_code, check_bounds=True), tuple(self.parameters)
        name = "sweep"
        try:
            for state, beta, uniforms in zip(first.copy(), _TRIAL_BETAS, noise.copy(), strict=True):
                _require_in_place(state, loops.sweep_one(state, beta, uniforms, *parameters))
            loops.sweep(first, _TRIAL_BETAS, noise.copy(), parameters)
            loops.sweep(second, _TRIAL_BETAS, noise, parameters)
            name, scored = "energy", first.copy()
            for state in first.copy():
                _require_number(loops.energy_of_one(state, *parameters))
            loops.energies(scored, parameters, energies)
        except NumbaError as error:
            fix = "the whole report is this error's cause"
            if helper := _UNTYPED_HELPER.search(str(error)):
                fix = f"if {helper[1]} is a function of yours, put @numba.njit above it"
            raise InputError(
                f"Numba cannot compile {name}({', '.join(_TAKES[name])}, *parameters): "
                f"{_gist(error)}; {fix}"
            ) from error
        except IndexError as error:
            raise InputError(
                f"{name} reads or writes beyond an array; the state has n_units={self.n_units} "
                f"entries and the noise n_noise={self.n_noise}, so raise the one that is short"
            ) from error
        if not np.array_equal(first, second):
            raise InputError(
                "sweep gave two results for the same state and noise, so a run could not be "
                "repeated; draw from its noise argument, never from np.random"
            )
        if not np.array_equal(first, scored):
            raise InputError("energy changed the state that it was given; let only sweep do that")
        require_values(coding, first)
        return first, require_finite(energies).astype(np.float32)


@dataclass(frozen=True, eq=False, repr=False)
class AbsentModel(Model):
    """Stands in for the `CustomModel` of a stored run, whose code is not in the folder."""

    units: Coding
    digest: str
    image_shape: tuple[int, int] | None
    columns: Sequence[str] | None

    def __repr__(self) -> str:
        return f"CustomModel({self.n_visible} {self.units.visible} units, without its code)"

    @property
    def coding(self) -> Coding:
        """The number and the kind of the units."""
        return self.units

    def fingerprint(self) -> str:
        """That of the model itself."""
        return self.digest

    def _free_energies(self, bits: Array) -> Array:
        raise absence()

    def _contents(self) -> Contents:
        raise absence()


def absence() -> InputError:
    """The error for a use of an `AbsentModel`."""
    return InputError(
        "this run sampled a CustomModel, whose code is never stored; make it again in Python, "
        "and pass it as model"
    )


def require_values(coding: Coding, states: Array) -> None:
    """Raise unless a sweep left every unit at one of its values."""
    values = coding.values
    is_spin = coding.visible == "spin"
    if states.min() < values[0] or states.max() > values[-1] or (is_spin and not states.all()):
        wrong = states[~np.isin(states, values)][0]
        raise InputError(
            f"sweep set a unit to {wrong}, but {coding.visible} units take the values "
            f"{', '.join(map(str, values))}; correct it, or set visible or alphabet"
        )


def require_finite(energies: Array) -> Array:
    """`energies`, if tempering can use them."""
    if not np.isfinite(energies).all():
        raise InputError(
            "energy returned NaN or infinity; give a forbidden state a large, finite energy"
        )
    return energies


def _require_in_place(state: Array, returned: Any) -> None:
    is_state = isinstance(returned, np.ndarray | list) and len(returned) == len(state)
    if is_state and not np.array_equal(returned, state):
        raise InputError(
            "sweep returns a new state, which would be ignored; change state in place, as in "
            "state[:] = new, and return nothing"
        )


def _require_number(returned: Any) -> None:
    if not isinstance(returned, numbers.Real):
        what = "nothing" if returned is None else f"a {type(returned).__name__}"
        raise InputError(f"energy returns {what}; make it return one real number")


def _plain(name: str, function: Any, n_parameters: int) -> Callable[..., Any]:
    plain = getattr(function, "py_func", function)
    if not inspect.isfunction(plain):
        raise InputError(f"{name} is a {type(function).__name__}; give a function for Numba")
    signature = inspect.signature(plain, follow_wrapped=False)
    try:
        signature.bind(*_TAKES[name], *range(n_parameters))
    except TypeError as error:
        raise InputError(
            f"{name} takes ({', '.join(signature.parameters)}), but is given "
            f"({', '.join(_TAKES[name])}) and {n_parameters} parameters; list the further "
            "arguments, which both functions must take, in parameters=(...)"
        ) from error
    return plain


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


def _gist(error: Exception) -> str:
    """The first line of Numba's report that is not its preamble."""
    lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()]
    telling = [line for line in lines if line and not line.startswith("Failed in nopython")]
    return (telling or [type(error).__name__])[0].rstrip(".:")[:200]
