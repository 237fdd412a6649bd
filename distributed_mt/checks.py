"""Checks of single options. Each returns the value in its plain Python type, or raises."""

from __future__ import annotations

import math
import numbers
import os
import secrets
from collections.abc import Callable, Collection, Iterable
from typing import Any

from .errors import InputError

MAX_SEED = 2**64 - 1


def whole_number(name: str, value: Any, *, least: int = 1, most: int | None = None) -> int:
    """An integer from `least` to `most`."""
    integral = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not integral or value < least or (most is not None and value > most):
        wanted = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{name}={value!r} is not valid; give a whole number {wanted}")
    return int(value)


def number(name: str, value: Any, *, below: float = math.inf, positive: bool = False) -> float:
    """A real number in [0, `below`), or in (0, `below`) if `positive`."""
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not real or not 0 <= value < below or (positive and value == 0):
        wanted = "above 0" if positive else "of at least 0"
        wanted += "" if below == math.inf else f" and below {below:g}"
        raise InputError(f"{name}={value!r} is not valid; give a finite number {wanted}")
    return float(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """One of `options`."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name}={value!r} is not known; choose from {', '.join(options)}")
    return value


def switch(name: str, value: Any) -> bool:
    """True or False, which may be given as 1 or 0, or as one of NumPy's booleans."""
    is_scalar = isinstance(value, numbers.Real) or getattr(value, "shape", None) == ()
    if not is_scalar or value not in (True, False):
        raise InputError(f"{name}={value!r} is not valid; give {name}=True or {name}=False")
    return bool(value)


def text(name: str, value: Any) -> str:
    """A string."""
    if not isinstance(value, str):
        raise InputError(f"{name}={value!r} is not valid; give a string")
    return value


def location(name: str, value: Any) -> str | os.PathLike[str]:
    """A path or a URI, which need not exist."""
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(path, str) or not path:
        raise InputError(f"{name}={value!r} is not a location; give a path or a URI")
    return value


def seed(value: Any) -> int:
    """A 64-bit seed. None asks for a fresh one."""
    if value is None:
        return secrets.randbits(53)  # survives a JSON reader that knows only floats
    return whole_number("seed", value, least=0, most=MAX_SEED)


def optional_function(name: str, value: Any) -> Callable[..., Any] | None:
    """Something to call, or None."""
    if value is not None and not callable(value):
        raise InputError(f"{name} is a {type(value).__name__}; give a function")
    return value


def left_out(options: Collection[str], names: Iterable[str], why: str) -> None:
    """Raise if any of `names` is among `options`. `why` has {} where that name goes."""
    for name in names:
        if name in options:
            raise InputError(f"{why.format(name)}; leave it out")
