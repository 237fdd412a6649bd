"""Finds the mistakes in a user's sweep and energy, and says how to mend them."""

from __future__ import annotations

import inspect
import numbers
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from ..errors import InputError
from ..kernels import philox
from ..kernels.jit import Array
from ..layers import Layer
from .reference import Reference
from .user_code import UserCode, compiled

_TRIAL_BETAS = np.array([1.0, 1.0, 1.0, 1.0, 0.75, 0.5, 0.25, 0.0])
_TAKES = {"sweep": ("state", "beta", "noise"), "energy": ("state",)}
_UNTYPED_HELPER = re.compile(r"'(\w+)'(: Cannot determine .* <class 'function'>| of type Module)")


def plain_function(name: str, function: Any, n_parameters: int) -> Callable[..., Any]:
    """The user's `name`, "sweep" or "energy", as Python, if it takes the right arguments."""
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


def trial(
    code: UserCode, coding: Layer, n_noise: int, parameters: tuple[Any, ...]
) -> tuple[Array, Array]:
    """Run both functions with bounds checked, and return the states and energies they give."""
    streams = philox.streams(range(len(_TRIAL_BETAS)))
    packed = Reference.uniform(coding, 0).draw(0, streams)
    first = np.ascontiguousarray(coding.unpack(packed))
    second, energies = first.copy(), np.empty(len(first))
    noise = philox.uniforms(0, philox.CHECK, 0, streams, n_noise)
    loops = compiled(code, check_bounds=True)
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
            f"{name} reads or writes beyond an array; the state has n_units={coding.n_units} "
            f"entries and the noise n_noise={n_noise}, so raise the one that is short"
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


def require_values(coding: Layer, states: Array) -> None:
    """Raise unless a sweep left every unit at one of its values."""
    values = coding.values
    skipped = set(range(values[0], values[-1])).difference(values)
    is_outside = states.min() < values[0] or states.max() > values[-1]
    if is_outside or any((states == value).any() for value in skipped):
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


def _gist(error: Exception) -> str:
    """The first line of Numba's report that is not its preamble."""
    lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()]
    telling = [line for line in lines if line and not line.startswith("Failed in nopython")]
    return (telling or [type(error).__name__])[0].rstrip(".:")[:200]
