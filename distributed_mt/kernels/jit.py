"""How kernels are compiled: one signature each, on first use, without the GIL, cached on disk.

A kernel with many arguments takes them in named tuples, whose fields declare their types:

    class Line(NamedTuple):
        points: Annotated[Array, reads(float64, 1)]
        slope: Annotated[float, float64]

    @kernel(Line, writes(float64, 1))
    def heights(line: Line, out: Array) -> None: ...
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast, get_type_hints

import filelock
import numba
import numpy as np
from numba.core import types

from .cache import KernelCache
from .cache_key import SIGNATURE, cache_key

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

    Each is a Numba type, or a named tuple's class as in the module's docstring.
    A kernel that most runs never call is not `preloaded`, so that they need not wait for it.
    """

    def decorate(function: Function) -> Function:
        @functools.cache
        def compiled() -> Callable[..., Any]:
            return _compile(function, signature)

        def call(*arguments: Any) -> Any:
            return compiled()(*arguments)

        wrapper = _unpacking(compiled, signature) if any(map(_is_tuple, signature)) else call
        if preloaded:
            _LOADERS.append(compiled)
        vars(wrapper)[SIGNATURE] = signature
        return cast(Function, functools.wraps(function)(wrapper))

    return decorate


def load_kernels() -> None:
    """Compile or load the preloaded kernels that have been imported, so that no step has to."""
    for load in _LOADERS:
        load()


def _is_tuple(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple)


# Numba is slow to type a named tuple at each call, and converts none of its fields, not even a
# writable array to a read-only one. So tuples cross into compiled code field by field. The two
# halves are generated as source, because a loop over the arguments would cost a microsecond.
def _unpacking(compiled: Callable[[], Any], signature: tuple[Any, ...]) -> Callable[..., Any]:
    """A function that calls `compiled()` with each named tuple replaced by its fields."""
    names = [f"argument{index}" for index in range(len(signature))]
    passed = ["*" * _is_tuple(kind) + name for name, kind in zip(names, signature, strict=True)]
    return eval(
        f"lambda {', '.join(names)}: compiled()({', '.join(passed)})", {"compiled": compiled}
    )


def _repacking(function: Any, signature: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
    """A function that rebuilds the named tuples and calls `function`, and its argument types."""
    scope = {"__name__": function.__module__}
    scope["body"] = numba.njit(inline="always", **_OPTIONS)(function)
    parameters, passed = {}, []
    for index, kind in enumerate(signature):
        name = f"argument{index}"
        if _is_tuple(kind):
            fields = {f"{name}_{field}": each for field, each in _field_types(kind).items()}
            parameters.update(fields)
            scope[f"Tuple{index}"] = kind
            passed.append(f"Tuple{index}({', '.join(fields)})")
        else:
            parameters[name] = kind
            passed.append(name)
    source = f"lambda {', '.join(parameters)}: body({', '.join(passed)})"
    return eval(source, scope), tuple(parameters.values())


@functools.cache
def _field_types(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    for field in kind._fields:
        if not hasattr(hints.get(field), "__metadata__"):
            raise TypeError(
                f"{kind.__name__}.{field} has no compiled type; declare one, "
                "as in Annotated[Array, reads(float64, 1)]"
            )
    return {field: hints[field].__metadata__[0] for field in kind._fields}


def _entry(function: Any, signature: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
    """A new function for Numba to compile, and its argument types."""
    if any(map(_is_tuple, signature)):
        return _repacking(function, signature)
    code, defaults, closure = function.__code__, function.__defaults__, function.__closure__
    return FunctionType(code, function.__globals__, None, defaults, closure), signature


def _compile(function: Any, signature: tuple[Any, ...]) -> Callable[..., Any]:
    entry, signature = _entry(function, signature)
    key = cache_key(entry, signature, _OPTIONS)
    # Machine code is linked by name, so two versions of a function must not share one.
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
