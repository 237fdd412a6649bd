"""How kernels are compiled: one signature each, on first use, without the GIL, cached on disk."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import logging
import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import filelock
import numba
import numpy as np
from numba.core import caching, types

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
    """Compile or load the usual kernels that have been imported, so that no step has to."""
    for load in _LOADERS:
        load()


def _compile(function: Callable[..., Any], signature: tuple[Any, ...]) -> Callable[..., Any]:
    dispatcher = numba.njit(**_OPTIONS)(function)
    with contextlib.ExitStack() as stack:
        # With nowhere to write, or no locks, every process compiles for itself.
        with contextlib.suppress(RuntimeError, OSError):
            dispatcher._cache = cache = _Cache(function)
            # Of the actors that start together on a node, one compiles and the others load.
            lock = Path(cache.cache_path, f"{function.__name__}.lock")
            stack.enter_context(filelock.FileLock(lock, timeout=120))
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


@functools.cache
def _build_tag() -> str:
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    processor = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
    digest.update(repr(processor).encode())
    return digest.hexdigest()[:12]


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("distributed_mt").info(
        "Compiling kernels for this machine; later runs reuse them."
    )


class _TemporaryLocator(caching.UserWideCacheLocator):
    """The last resort, when neither the package's folder nor the user's home can be written."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        super().__init__(function, source)
        self._folder = Path(tempfile.gettempdir(), f"distributed_mt-kernels-{os.getuid()}")
        self._cache_path = str(self._folder / self.get_suitable_cache_subpath(source))

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        # What is cached gets executed, so nobody else may be able to write there.
        found = self._folder.lstat()
        if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o022:
            raise PermissionError(f"{self._folder} is not this user's alone")
        super().ensure_cache_path()


class _CacheNames(caching.CompileResultCacheImpl):
    _locator_classes = (
        *caching.CompileResultCacheImpl._locator_classes,
        *([_TemporaryLocator] if os.name == "posix" else []),
    )

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        # Numba misses edits to a callee in another file, and does not lock its index. With the
        # sources and the processor in the name, a file only ever has one possible content.
        return f"{super().get_filename_base(fullname, abiflags)}-{_build_tag()}"


class _Cache(caching.FunctionCache):
    _impl_class = _CacheNames

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            loaded = super().load_overload(signature, context)
        except Exception:  # a damaged file can fail in any way, and compiling replaces it
            with contextlib.suppress(OSError):
                self.flush()
            loaded = None
        if loaded is None:
            _announce_compilation()
        return loaded

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs a recompilation, not the run
            super().save_overload(signature, result)
