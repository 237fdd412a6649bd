"""A user's sweep and energy, compiled into loops over chains."""

from __future__ import annotations

import functools
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numba
from numba.core.errors import NumbaError

from ..errors import InputError
from ..kernels.jit import Array
from .snapshot import functions_in, snapshot_of


@dataclass(frozen=True)
class UserCode:
    """The two functions by value. The driver and the workers all compile from this."""

    snapshot: bytes = field(repr=False)

    @classmethod
    def of(cls, sweep: Callable[..., None], energy: Callable[..., float]) -> UserCode:
        """Plain Python functions, with the values that their globals have now."""
        try:
            return cls(snapshot_of(sweep, energy))
        except (pickle.PicklingError, TypeError, ValueError) as error:
            raise InputError(
                f"sweep and energy use something that cannot be copied ({error}); import just "
                "the numbers, arrays and @njit helpers that they need, not a module that holds it"
            ) from error


@dataclass(frozen=True)
class Loops:
    """Both functions, applied to each row of int8 states, and to a single state."""

    sweep: Callable[[Array, Array, Array, tuple[Any, ...]], None]
    energies: Callable[[Array, tuple[Any, ...], Array], None]
    sweep_one: Callable[..., Any]
    energy_of_one: Callable[..., Any]


@functools.lru_cache(maxsize=32)
def compiled(code: UserCode, *, check_bounds: bool) -> Loops:
    """Compile on first use. The user's own options are not kept, since fast-math would give
    different bits on different processors."""
    jit = numba.njit(nogil=True, boundscheck=check_bounds)
    sweep, energy = map(jit, functions_in(code.snapshot))

    def sweep_all(states: Array, betas: Array, noise: Array, parameters: tuple[Any, ...]) -> None:
        for chain in range(len(states)):
            sweep(states[chain], betas[chain], noise[chain], *parameters)

    def energies(states: Array, parameters: tuple[Any, ...], out: Array) -> None:
        for chain in range(len(states)):
            out[chain] = energy(states[chain], *parameters)

    in_sweep, in_energy = _explaining("sweep"), _explaining("energy")
    return Loops(
        in_sweep(jit(sweep_all)), in_energy(jit(energies)), in_sweep(sweep), in_energy(energy)
    )


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except (NumbaError, IndexError, MemoryError):  # a model's trial explains the first two
        raise
    except Exception as error:
        raise InputError(
            f"{name} raised {error!r}; make it work for every state, and for beta=0 too"
        ) from error
