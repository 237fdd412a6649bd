"""Copying a user's functions by value, with the globals and the helpers that they use."""

from __future__ import annotations

import inspect
import io
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from numba import cloudpickle
from numba.core.dispatcher import Dispatcher


def snapshot_of(*functions: Callable[..., Any]) -> bytes:
    """The functions as they are now, for a process that lacks the driver's script and modules."""
    registered = set(cloudpickle.list_registry_pickle_by_value())
    modules = [
        module for module in _modules_beside(*functions) if module.__name__ not in registered
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer := io.BytesIO()).dump(functions)
        return buffer.getvalue()
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def functions_in(snapshot: bytes) -> tuple[Callable[..., Any], ...]:
    """New copies of the functions, whose helpers have not been compiled with other globals."""
    return cloudpickle.loads(snapshot)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, Dispatcher):
            return super().reducer_override(obj)
        module, name = sys.modules.get(obj.py_func.__module__), obj.py_func.__name__
        if module is not None and _is_library(module) and obj is vars(module).get(name):
            return getattr, (module, name)
        # Numba's own way gives back any live helper of the same identity, with its old globals.
        signatures = [] if obj._can_compile else obj.nopython_signatures
        state = obj.py_func, obj.locals, obj.targetoptions, signatures
        # It is filled in only once it exists, since it may call itself.
        return _blank, (type(obj),), state, None, None, _fill


def _blank(kind: Any) -> Any:
    return kind.__new__(kind)


def _fill(helper: Any, state: tuple[Any, ...]) -> None:
    *arguments, signatures = state
    type(helper).__init__(helper, *arguments)
    for signature in signatures:
        helper.compile(signature)
    helper.disable_compile(bool(signatures))


def _modules_beside(*functions: Callable[..., Any]) -> list[ModuleType]:
    """The imported modules in or below the folders of the functions and of the driver script."""
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    folders = {Path(inspect.getfile(function)).absolute().parent for function in functions}
    folders.add(Path(script).resolve().parent if script else Path.cwd())
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and name == vars(module).get("__name__")
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and not _is_library(module)
        and folders.intersection(Path(file).absolute().parents)
    ]


def _is_library(module: ModuleType) -> bool:
    package, file = module.__name__.partition(".")[0], str(vars(module).get("__file__"))
    if package in sys.stdlib_module_names or package == "distributed_mt":
        return True
    return package != "__main__" and any(part.endswith("-packages") for part in Path(file).parts)
