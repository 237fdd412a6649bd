"""The key under which a kernel is cached: a hash of everything that its machine code comes from.

Numba's own key covers only the file that defines a function. This one starts from the function
and follows each name in its bytecode, to callees, intrinsics, overloads and the values of constants
in any module. Comments, line numbers and code that the kernel does not reach are left out.
"""

from __future__ import annotations

import builtins
import functools
import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config, datamodel, imputils, registry, types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.typing import templates

from . import vector  # noqa: F401  # its operators are in every key, whatever has been imported

# The code of these packages is identified by their versions.
_LIBRARIES = frozenset({"llvmlite", "numba", "numpy", *sys.stdlib_module_names})
_PLAIN_VALUES = (type(None), bool, int, float, complex, str, bytes, range, np.generic, np.dtype)
_OPERATORS = "operators and casts"  # extensions that code can use without naming them

SIGNATURE = "kernel_signature"
"""The attribute that marks a kernel. Compiled code cannot call one, but may share its name."""


def cache_key(*roots: Any) -> str:
    """A hash of `roots`, of all that they refer to, and of the compiler and the processor."""
    extensions = _extensions(tuple(map(len, _registries())))
    return _hash([_compiler(), extensions[_OPERATORS], *roots], extensions)


def _hash(pending: list[Any], extensions: dict[Any, list[Any]]) -> str:
    parts = []
    seen: dict[int, tuple[int, Any]] = {}  # holding each object stops its id from being reused
    while pending:
        value = pending.pop()
        if isinstance(value, _PLAIN_VALUES):
            parts.append(f"{type(value).__name__} {value!r}")
        elif id(value) in seen:
            parts.append(f"object {seen[id(value)][0]}")
        else:
            if not isinstance(value, tuple | frozenset):  # Python may share equal ones, or not
                seen[id(value)] = len(seen), value
            label, children = _describe(value, extensions)
            children += extensions.get(id(value), ())
            parts.append(f"{label} {len(children)}")
            pending += children
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


@functools.cache
def _compiler() -> str:
    processor = registry.cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    return repr((processor, versions, config.BOUNDSCHECK, int(config.OPT)))


def _describe(value: Any, extensions: dict[Any, list[Any]]) -> tuple[str, list[Any]]:
    """A label for `value`, and the other objects that its meaning depends on."""
    if isinstance(value, Dispatcher):
        declared = [] if value._can_compile else value.nopython_signatures
        return f"compiled {declared}", [value.py_func, value.targetoptions, value.locals]
    if isinstance(value, _Intrinsic):
        return "intrinsic", [value._defn, value._prefer_literal]
    if isinstance(value, tuple | list):
        return "sequence", [type(value), *value]
    if isinstance(value, set | frozenset):
        return "set", sorted(value, key=repr)
    if isinstance(value, dict):
        return "dict", list(value.items())
    if isinstance(value, np.ndarray):
        return (
            f"array {value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}",
            [],
        )
    if isinstance(value, ModuleType):
        return f"module {value.__name__}", []
    if isinstance(value, types.Type):
        return f"type {value}", [type(value), getattr(value, "instance_class", None)]
    if isinstance(value, functools.partial):
        return "partial", [value.func, value.args, value.keywords]
    if isinstance(value, property):
        return "property", [value.fget]
    if hasattr(value, "__func__"):
        return "method", [value.__func__, getattr(value, "__self__", None)]
    if hasattr(value, "__qualname__"):
        name = f"{getattr(value, '__module__', '')}.{value.__qualname__}"
        if _is_from_library(value) or hasattr(value, SIGNATURE):
            return name, []
        if isinstance(value, type):
            return name, _class_contents(value)
        if isinstance(value, FunctionType):
            code, names = _read_code(value.__code__)
            by_name = [item for name in names for item in extensions.get(name, ())]
            return f"{name} {code}", [*_references(value, names), *by_name]
        return name, [getattr(value, "__wrapped__", None)]
    if hasattr(value, "__dict__") and not _is_from_library(type(value)):
        return "instance", [type(value), vars(value)]
    if type(value).__repr__ is object.__repr__ and not getattr(value, "__dict__", None):
        return "sentinel", [type(value)]
    return repr(value), []  # an address in this costs a recompilation, which is the safe side


def _is_from_library(value: Any) -> bool:
    return (getattr(value, "__module__", None) or "").partition(".")[0] in _LIBRARIES


def _class_contents(kind: type) -> list[Any]:
    """A class's bases, methods and constants, its fields, and its layout in compiled code."""
    members = [
        (name, member)
        for name, member in vars(kind).items()
        if isinstance(member, FunctionType) or not name.startswith("_")
    ]
    layout = datamodel.default_manager._handlers.get(kind)
    return [kind.__bases__, members, getattr(kind, "_field_defaults", None), layout]


@functools.cache
def _read_code(code: CodeType) -> tuple[str, tuple[str, ...]]:
    """A hash of some bytecode, and the globals and attributes that it or its nested code names."""
    names, constants = list(code.co_names), []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant, inner_names = _read_code(constant)
            names += inner_names
        constants.append(sorted(map(repr, constant)) if type(constant) is frozenset else constant)
    layout = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
    text = repr((code.co_code, code.co_exceptiontable, code.co_names, constants, layout))
    return hashlib.sha256(text.encode()).hexdigest(), tuple(dict.fromkeys(names))


def _references(function: FunctionType, names: tuple[str, ...]) -> list[Any]:
    """A function's defaults, closure and globals, and what it takes from modules among them."""
    found = [function.__defaults__, function.__kwdefaults__]
    found += [cell.cell_contents for cell in function.__closure__ or ()]
    scope = function.__globals__
    found += [scope[name] if name in scope else vars(builtins).get(name) for name in names]
    modules: set[ModuleType] = set()
    for value in found:  # the list grows, so that `package.module.name` is followed to its end
        if isinstance(value, ModuleType) and value not in modules:
            modules.add(value)
            found += [vars(value)[name] for name in names if name in vars(value)]
    return found


def _registries() -> tuple[list[Any], ...]:
    typing, lowering = templates.builtin_registry, imputils.builtin_registry
    return (
        typing.functions,
        typing.attributes,
        lowering.functions,
        lowering.getattrs,
        lowering.casts,
    )


@functools.lru_cache(maxsize=1)
def _extensions(sizes: tuple[int, ...]) -> dict[Any, list[Any]]:
    """What has been added to Numba, by the id of the function or the name of the attribute.

    The registries are read again when their `sizes` change.
    """
    found: dict[Any, list[Any]] = defaultdict(list)
    for extended, implementation in _registered():
        if isinstance(extended, str):
            found[extended].append(implementation)
        elif getattr(extended, "__module__", None) == "_operator":
            found[_OPERATORS].append((extended, implementation))
        else:
            found[id(extended)].append(implementation)
    # Every key covers the operators, so they are hashed once.
    return {**found, _OPERATORS: [_hash(found.pop(_OPERATORS), found)]}


def _registered() -> Iterator[tuple[Any, Any]]:
    """Each function or attribute that is implemented outside the libraries, and by what."""
    functions, attributes, lowerings, getters, casts = _registries()
    for template in (*functions, *attributes):
        members = vars(template)
        if "_overload_func" in members:
            overload = template._overload_func
            # `register_jitable` wraps a function in an overload of Numba's own.
            if not _is_from_library(overload):
                options = members.get("_jit_options"), members.get("prefer_literal")
                yield members.get("_attr") or template.key, (overload, options)
        elif "generic" in members:  # `type_callable` keeps the typing function in a closure
            for cell in getattr(members["generic"], "__closure__", None) or ():
                typer = cell.cell_contents
                if isinstance(typer, FunctionType) and not _is_from_library(typer):
                    yield template.key, typer
    for implementation, extended, signature in (*lowerings, *getters):
        if not _is_from_library(implementation):
            yield extended or _OPERATORS, (implementation, signature)
    for implementation, signature in casts:
        if not _is_from_library(implementation):
            yield _OPERATORS, (implementation, signature)
