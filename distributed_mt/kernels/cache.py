"""Where compiled kernels are stored: one file for each `cache_key`, so that none is ever stale."""

from __future__ import annotations

import contextlib
import functools
import logging
import os
import re
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys

MAX_VERSIONS = 16
"""How many compiled versions of one function stay on disk, over all signatures and processors."""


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


class _Locations(caching.CompileResultCacheImpl):
    _locator_classes = (
        *caching.CompileResultCacheImpl._locator_classes,
        *([_TemporaryLocator] if os.name == "posix" else []),
    )


class KernelCache(caching.FunctionCache):
    """The cache of one compiled version of `function`. Raises if no folder can be written."""

    _impl_class = _Locations

    def __init__(self, function: Callable[..., Any], key: str) -> None:
        super().__init__(function)
        module = Path(function.__code__.co_filename).stem
        self._prefix = re.sub(r"[^\w.]", "", f"{module}.{function.__qualname__}")
        self._key = key
        # Numba does not lock its index. With the key in the name, it has one possible content.
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, f"{self._prefix}-{key}", key)
        self.lock_file = Path(self.cache_path, f"{self._prefix}.lock")

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None if it has to be compiled."""
        try:
            # Numba's own method first readies its whole compiler, which takes each process a
            # second. Machine code needs only the runtime's symbols.
            rtsys.initialize(context)
            loaded = self._load_overload(signature, context)
        except Exception:  # a damaged file can fail in any way, and compiling replaces it
            with contextlib.suppress(OSError):
                self.flush()
            loaded = None
        if loaded is None:
            _announce_compilation()
        return loaded

    def save_overload(self, signature: Any, result: Any) -> None:
        """Store the compiled kernel, and delete the function's oldest versions."""
        with contextlib.suppress(OSError):  # a full disk costs a recompilation, not the run
            super().save_overload(signature, result)
            folder = Path(self.cache_path)
            indexes = sorted(folder.glob(f"{self._prefix}-*.nbi"), key=os.path.getmtime)
            for index in indexes[:-MAX_VERSIONS]:
                for file in folder.glob(f"{index.stem}.*"):
                    file.unlink()

    def _index_key(self, signature: Any, codegen: Any) -> str:
        return self._key
