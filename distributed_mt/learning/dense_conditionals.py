"""How well a `DenseRBM` predicts one visible unit of a row from all the others."""

from __future__ import annotations

import numpy as np

from ..kernels.jit import Array
from ..models.dense_rbm import DenseRBM

_GRID = np.linspace(-1, 1, 65)
_MIN_REACH, _REACH = 8.0, 4.0  # in a unit's own spreads, and in its column's


def log_conditionals(target: DenseRBM, rows: Array, units: Array) -> Array:
    """log p(one of `units` | the rest) for each packed row. A Gaussian one's is by quadrature."""
    coding, inputs = target.reference.coding, target.side.inputs(rows, target.weights)
    values = coding.unpack(rows)[np.arange(len(rows)), units]

    def weights_of(bits: Array) -> Array:
        return target.weights[:, bits].swapaxes(0, 1).reshape(len(rows), -1)

    if coding.is_continuous:
        (centres, spreads), weights = target.visible_table[:, units], weights_of(units)
        columns = coding.unpack(rows).astype(np.float64)
        reach = np.abs(values - columns.mean(axis=0)[units]) + _REACH * columns.std(axis=0)[units]
        shifts = np.outer(_GRID, np.maximum(reach / spreads, _MIN_REACH))
        logs = np.square((values - centres) / spreads + shifts) / -2
        logs += [target.cumulants(inputs + x[:, None] * weights) for x in shifts.astype(np.float32)]
        width = (shifts[1] - shifts[0]) * spreads
        return logs[len(_GRID) // 2] - np.logaddexp.reduce(logs) - np.log(width)
    states = np.searchsorted(coding.values, values)

    def terms_of(state: Array | int) -> tuple[Array, Array]:
        bits = state * coding.n_units + units if coding.is_one_hot else units
        is_on = np.broadcast_to(1 if coding.is_one_hot else state, len(rows)).astype(np.float32)
        return is_on * target.visible_table[0, bits], is_on[:, None] * weights_of(bits)

    inputs = inputs - terms_of(states)[1]
    terms = map(terms_of, range(len(coding.values)))
    logs = np.array([own + target.cumulants(inputs + weights) for own, weights in terms])
    return logs[states, np.arange(len(rows))] - np.logaddexp.reduce(logs)
