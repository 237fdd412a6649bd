"""The kinds of unit by name, and the checks of the options that select one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from .. import checks
from ..errors import InputError
from .base import Layer

KINDS: dict[str, type[Layer]] = {}
HIDDEN_KINDS = ("binary", "gaussian", "relu", "drelu")
"""Those that the kernels draw as hidden units."""
MAX_STATES = 127  # so that a state fits an int8

Kind = TypeVar("Kind", bound=type[Layer])


def register(layer: Kind) -> Kind:
    """Make a subclass of `Layer` known by its `kind`. It can be used as a class decorator."""
    if KINDS.setdefault(layer.kind, layer) is not layer:
        raise InputError(f"a kind of unit is already called {layer.kind!r}; choose another name")
    return layer


def layer_of(visible: str, n_units: int, alphabet: Sequence[str] | None = None) -> Layer:
    """`n_units` units of the kind that is registered under the name `visible`."""
    kind = KINDS[checks.choice("visible", visible, KINDS)]
    return kind(n_units, None if alphabet is None else tuple(alphabet))


def takes_symbols(visible: str | None) -> bool:
    """Whether the option `visible` names a kind that has an alphabet."""
    return visible is not None and KINDS[visible].has_alphabet


def takes_numbers(visible: str | None) -> bool:
    """Whether the option `visible` names a kind that has no alphabet."""
    return visible is not None and not KINDS[visible].has_alphabet


def checked_kind(visible: Any, alphabet: Any) -> tuple[str | None, tuple[str, ...] | None]:
    """Check the options `visible` and `alphabet`, each of which may be None."""
    if visible is not None:
        names = [name for name, kind in KINDS.items() if kind.is_tuned or not kind.is_continuous]
        checks.choice("visible", visible, names)
    if alphabet is None:
        return visible, None
    if takes_numbers(visible):
        raise InputError(
            f"visible={visible!r} has no alphabet; leave it out, or use visible='categorical'"
        )
    return visible or "categorical", checked_alphabet(alphabet)


def checked_alphabet(alphabet: Any) -> tuple[str, ...]:
    """Check the option `alphabet`, and return its symbols."""
    symbols = tuple(map(str, alphabet)) if isinstance(alphabet, Iterable) else ()
    if not 2 <= len(set(symbols)) == len(symbols) <= MAX_STATES or not all(map(str.strip, symbols)):
        raise InputError(
            f"alphabet={alphabet!r:.80} is not valid; give from 2 to {MAX_STATES} different "
            "symbols, as a list or as one string such as 'ACGT'"
        )
    if all(s.lstrip("+-").isdecimal() for s in symbols) and symbols != numbered(len(symbols)):
        raise InputError(
            f"alphabet={alphabet!r:.80} would let a number mean both a symbol and a position; "
            "number the states 0, 1, 2 and so on, or give them names"
        )
    return symbols


def numbered(n_states: int) -> tuple[str, ...]:
    """The alphabet of states that have no names."""
    return tuple(map(str, range(n_states)))
