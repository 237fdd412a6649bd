"""Draws as an xarray Dataset, laid out as ArviZ expects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..kernels.jit import Array
from ..version import __version__

if TYPE_CHECKING:
    import xarray


def to_xarray(
    states: Array,
    energies: Array,
    *,
    columns: Sequence[str] | None,
    alphabet: Sequence[str] | None,
    n_clamps: int,
    attrs: Mapping[str, Any],
) -> xarray.Dataset:
    """The variables `state`, (chain, draw, unit), and `energy`, (chain, draw).

    `states` is (ladder, draw, unit) and `energies` (ladder, draw), and a ladder becomes a chain.
    Ladders under different clamps sample different distributions, and must not be compared. So with
    more than one, a `row` dimension follows `draw`: ladder l is chain l // n_clamps of row
    l % n_clamps. `attrs` that are None are left out, since netCDF cannot hold them.
    """
    try:
        import xarray
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "to_xarray needs xarray; run: pip install 'distributed-mt[xarray]'", name=error.name
        ) from error

    dims: tuple[str, ...] = ("chain", "draw")
    if n_clamps > 1:
        dims += ("row",)
        states, energies = (
            values.reshape(-1, n_clamps, *values.shape[1:]).swapaxes(1, 2)
            for values in (states, energies)
        )
    coords = {name: np.arange(size) for name, size in zip(dims, energies.shape, strict=True)}
    coords["unit"] = np.arange(states.shape[-1]) if columns is None else np.array(columns)
    symbols = {} if alphabet is None else {"alphabet": list(alphabet)}
    return xarray.Dataset(
        {"state": ((*dims, "unit"), states, symbols), "energy": (dims, energies)},
        coords,
        {
            "inference_library": "distributed_mt",
            "inference_library_version": __version__,
            **{name: value for name, value in attrs.items() if value is not None},
        },
    )
