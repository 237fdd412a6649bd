"""Giving `Data` another kind of unit or alphabet where nothing is lost, and settling its gaps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..layers import KINDS, numbered, takes_symbols
from .dataset import Data
from .focus import Focus
from .storage import row_chunks
from .symbols import is_unknown_residue, position, spelled
from .values import Block, Interpreter, Wording


def converted(
    data: Data,
    name: str,
    visible: str | None,
    alphabet: tuple[str, ...] | None,
    missing: str | float | None,
) -> Data:
    """`data` itself if it already is as the checked options ask, and otherwise a copy that is."""
    visible = visible or data.visible
    if takes_symbols(visible):
        alphabet = alphabet or data.alphabet
    same_coding = (visible, alphabet) == (data.visible, data.alphabet)
    if same_coding and (missing == "keep" or not data.has_missing):
        return data
    if data.visible == "spin" and takes_symbols(visible):
        raise InputError(f"{name} holds spins, not states; give it as 0 and 1")
    was_spins, were_bits = data.visible == "spin", data.is_certain and not data.coding.is_continuous
    stored_signs = (visible == "spin" and were_bits) or (was_spins and KINDS[visible].is_continuous)

    def block(rows: slice) -> Block:
        values = data._packed.values(rows)
        if data.alphabet is not None and not same_coding:
            values = _matched(
                values, data.alphabet, alphabet or numbered(2), name, missing is not None
            )
        elif stored_signs:
            values = 2 * values - 1
        weights = None if data.weights is None else data.weights[rows]
        return Block(values, range(len(data))[rows], weights)

    interpreter = Interpreter(Wording(name), visible, alphabet, missing)
    content = interpreter.read(map(block, row_chunks(*data.shape)))
    result = Data._from_content(
        content, data.columns, data.image_shape, name, data.names, data.focus
    )
    if not data.has_missing:  # a run records the coding too, and so can convert the file again
        result._origin = data._origin
    return result


def at_sites(data: Data, focus: Focus | None) -> Data:
    """The sites of `focus`, if `data` is an alignment that was read with all of its columns."""
    if not (focus and data.focus and len(focus.sites) < data.n_units == len(focus.record)):
        return data
    result = Data.from_array(
        np.asarray(data)[:, focus.sites], alphabet=data.alphabet, missing="keep",
        weights=data.weights, names=data.names,
    )  # fmt: skip
    result._focus = replace(data.focus, sites=[data.focus.sites[at] for at in focus.sites])
    return result


def _matched(
    states: NDArray[np.float32], old: tuple[str, ...], new: tuple[str, ...], name: str, gaps: bool
) -> NDArray[np.float32]:
    """Positions in `old` as positions in `new`. Numbered states are positions in any alphabet."""
    if old == numbered(len(old)) and len(old) <= len(new):
        return states
    result = np.full_like(states, np.nan)
    for state in np.unique(states[~np.isnan(states)]).astype(int):
        if gaps and is_unknown_residue(old[state], new):
            continue
        found = position(old[state], new)
        if found is None or np.isnan(found):
            raise InputError(
                f"{name} has the symbol {old[state]!r}, which is not among {spelled(new)}; "
                "give data with the same kind of unit and the same symbols"
            )
        result[states == state] = found
    return result
