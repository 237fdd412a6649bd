"""A user's sweep and energy: compiled into loops over chains, and sent to workers by value."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba import cloudpickle

from ..kernels.jit import Array


@dataclass(frozen=True)
class UserCode:
    """The two functions, as plain Python."""

    sweep: Callable[..., None]
    energy: Callable[..., float]

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers have neither the driver script nor the modules that lie beside it.
        registered = set(cloudpickle.list_registry_pickle_by_value())
        modules = [
            m for m in _modules_beside(self.sweep, self.energy) if m.__name__ not in registered
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return _received, (cloudpickle.dumps((self.sweep, self.energy)),)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


@dataclass(frozen=True)
class Loops:
    """Both functions, applied to each row of int8 states."""

    sweep: Callable[[Array, Array, Array, tuple[Any, ...]], None]
    energies: Callable[[Array, tuple[Any, ...], Array], None]


@functools.lru_cache(maxsize=32)
def compiled(code: UserCode, *, check_bounds: bool) -> Loops:
    """Compile on first use. The user's own options are not kept, since fast-math would give
    different bits on different processors."""
    jit = numba.njit(nogil=True, boundscheck=check_bounds)
    sweep, energy = jit(code.sweep), jit(code.energy)

    def sweep_all(states: Array, betas: Array, noise: Array, parameters: tuple[Any, ...]) -> None:
        for chain in range(len(states)):
            sweep(states[chain], betas[chain], noise[chain], *parameters)

    def energies(states: Array, parameters: tuple[Any, ...], out: Array) -> None:
        for chain in range(len(states)):
            out[chain] = energy(states[chain], *parameters)

    return Loops(jit(sweep_all), jit(energies))


def _received(message: bytes) -> UserCode:
    return UserCode(*cloudpickle.loads(message))


def _modules_beside(*functions: Callable[..., Any]) -> list[ModuleType]:
    """The imported modules in or below the functions' folders, but for installed libraries."""
    folders = {Path(inspect.getfile(function)).absolute().parent for function in functions}
    found = []
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if file is None or name != module.__name__:
            continue
        parents = set(Path(file).absolute().parents)
        is_library = name.partition(".")[0] in {*sys.stdlib_module_names, "distributed_mt"} or any(
            parent.name.endswith("-packages") for parent in parents
        )
        if parents & folders and not is_library:
            found.append(module)
    return found
