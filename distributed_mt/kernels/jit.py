"""How kernels are compiled: one signature each, on first use, without the GIL, cached on disk."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

import filelock
import numba
import numpy as np
from numba.core import types

from .cache import KernelCache
from .cache_key import cache_key

Array: TypeAlias = np.ndarray[Any, Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a kernel cannot allocate, but neither does it count references to array
# views, which would make threads fight over the counters of the arrays they share.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_LOADERS: list[Callable[[], object]] = []


def reads(dtype: Any, ndim: int) -> Any:
    """The type of an input array. It admits the read-only arrays that arrive from Ray."""
    return types.Array(dtype, ndim, "C", readonly=True)


def writes(dtype: Any, ndim: int) -> Any:
    """The type of an array that the kernel changes."""
    return types.Array(dtype, ndim, "C")


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def kernel(*signature: Any, preloaded: bool = True) -> Callable[[Function], Function]:
    """Compile a function for exactly these argument types when it is first needed.

    One that most runs never call is not `preloaded`, so that they need not wait for it.
    """

    def decorate(function: Function) -> Function:
        @functools.cache
        def compiled() -> Callable[..., Any]:
            return _compile(function, signature)

        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            return compiled()(*arguments)

        if preloaded:
            _LOADERS.append(compiled)
        return cast(Function, call)

    return decorate


def load_kernels() -> None:
    """Compile or load the preloaded kernels that have been imported, so that no step has to."""
    for load in _LOADERS:
        load()


def _compile(function: Any, signature: tuple[Any, ...]) -> Callable[..., Any]:
    key = cache_key(function, signature, _OPTIONS)
    # Machine code is linked by name, so two versions of a function must not share one.
    entry = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    entry.__qualname__ = f"{function.__qualname__}_{key}"
    dispatcher = numba.njit(**_OPTIONS)(entry)
    with contextlib.ExitStack() as stack:
        # With nowhere to write, or no locks, every process compiles for itself.
        with contextlib.suppress(RuntimeError, OSError):
            dispatcher._cache = cache = KernelCache(function, key)
            # Of the actors that start together on a node, one compiles and the others load.
            stack.enter_context(filelock.FileLock(cache.lock_file, timeout=120))
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher
