"""The kinds of visible unit, and how each is written as the bits that the kernels work on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import checks
from .errors import InputError

KINDS = ("binary", "spin", "categorical")
MOST_STATES = 127  # so that a state fits an int8


@dataclass(frozen=True)
class Coding:
    """`n_units` units of one kind.

    A binary unit is one bit, and so is a spin, whose bit is on for +1. A categorical unit's value
    is a position in `alphabet`, and it has a bit for each. Bit `state * n_units + unit` is on when
    the unit is in that state, so that vector instructions can work on many units at once.
    """

    visible: str
    n_units: int
    alphabet: tuple[str, ...] | None = None

    @property
    def bits_per_unit(self) -> int:
        """1, or the length of the alphabet."""
        return 1 if self.alphabet is None else len(self.alphabet)

    @property
    def n_bits(self) -> int:
        """The number of bits in a row."""
        return self.n_units * self.bits_per_unit

    @property
    def values(self) -> tuple[int, ...]:
        """The values that a unit can take."""
        if self.alphabet is not None:
            return tuple(range(len(self.alphabet)))
        return (-1, 1) if self.visible == "spin" else (0, 1)

    def to_bits(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        """Units' values, (..., unit), as (..., bit)."""
        if self.alphabet is None:
            return values > 0
        states = np.arange(len(self.alphabet), dtype=np.int8)[:, None]
        return (values[..., None, :] == states).reshape(*values.shape[:-1], self.n_bits)

    def from_bits(self, bits: NDArray[np.uint8]) -> NDArray[np.int8]:
        """The inverse of `to_bits`."""
        if self.alphabet is not None:
            return self.by_unit(bits).argmax(axis=-1).astype(np.int8)
        return 2 * bits.view(np.int8) - 1 if self.visible == "spin" else bits.view(np.int8)

    def by_unit(self, per_bit: NDArray[Any]) -> NDArray[Any]:
        """(..., bit) as (..., unit, state) if the units are categorical, else as it is."""
        if self.alphabet is None:
            return per_bit
        return per_bit.reshape(*per_bit.shape[:-1], -1, self.n_units).swapaxes(-1, -2)

    def by_bit(self, per_unit: NDArray[Any]) -> NDArray[Any]:
        """The inverse of `by_unit`."""
        if self.alphabet is None:
            return per_unit
        return per_unit.swapaxes(-1, -2).reshape(*per_unit.shape[:-2], self.n_bits)

    def means(self, rates: NDArray[Any]) -> NDArray[Any]:
        """How often each bit is on, (..., bit), as means of the units or shares of their states."""
        return 2 * rates - 1 if self.visible == "spin" else self.by_unit(rates).copy()

    def rates(self, means: NDArray[Any]) -> NDArray[Any]:
        """The inverse of `means`."""
        return (means + 1) / 2 if self.visible == "spin" else self.by_bit(means)


def checked_kind(visible: Any, alphabet: Any) -> tuple[str | None, tuple[str, ...] | None]:
    """The options `visible` and `alphabet`, each of which may be None."""
    if visible is not None:
        checks.choice("visible", visible, KINDS)
    if alphabet is None:
        return visible, None
    if visible not in (None, "categorical"):
        raise InputError(
            f"visible={visible!r} has no alphabet; leave it out, or use visible='categorical'"
        )
    symbols = tuple(map(str, alphabet)) if isinstance(alphabet, Iterable) else ()
    if not 2 <= len(set(symbols)) == len(symbols) <= MOST_STATES or not all(
        map(str.strip, symbols)
    ):
        raise InputError(
            f"alphabet={alphabet!r:.80} is not valid; give from 2 to {MOST_STATES} different "
            "symbols, as a list or as one string such as 'ACGT'"
        )
    if all(s.lstrip("+-").isdecimal() for s in symbols) and symbols != numbered(len(symbols)):
        raise InputError(
            f"alphabet={alphabet!r:.80} would let a number mean both a symbol and a position; "
            "number the states 0, 1, 2 and so on, or give them names"
        )
    return "categorical", symbols


def numbered(n_states: int) -> tuple[str, ...]:
    """The alphabet of states that have no names."""
    return tuple(map(str, range(n_states)))
