"""What a model makes of each row."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from ..api.given_models import as_model, as_rbm
from ..data import Data, row_chunks
from ..kernels.jit import Array
from ..models.model import Model
from ..models.rbm import RBM
from ..models.rows import by_rows, rows_for
from ..results.run import Run
from ..storage.files import PathLike


def score(model: Model | Run | PathLike, data: Data | ArrayLike | PathLike) -> pa.Table:
    """Each row's log probability, up to the constant log Z. Higher is likelier.

    Returns:
        The columns `row` (from 0), `name` if the rows have names, and `score`, which is minus the
        free energy. Subtract `log_partition(model).value` for the log-likelihood.
    """
    found = as_model(model)
    rows = rows_for(found, data, "data")
    names = {"name": pa.array(rows.names, pa.string())} if rows.names else {}
    scores = -by_rows(found, rows, "data", found._free_energy_formula())
    return pa.table({"row": np.arange(len(rows)), **names, "score": scores})


def hidden_inputs(model: RBM | Run | PathLike, data: Data | ArrayLike | PathLike) -> Array:
    """What each row gives each hidden unit, Σ_i w_iμ(v_i), without its bias: (rows, hidden).

    Categorical units' weights are taken in the zero-sum gauge, as the logos show them.
    """
    rbm = as_rbm(model)
    at_zero = rbm._in_bits().hidden - rbm.hidden_bias  # spins give an input when no bit is on
    if rbm.coding.has_alphabet:
        at_zero = -rbm.weights.mean(axis=1, dtype=np.float64).sum(axis=0)
    return np.concatenate([x + at_zero for _, x in bit_inputs(rbm, rows_for(rbm, data, "data"))])


def bit_inputs(model: RBM, data: Data) -> Iterator[tuple[slice, Array]]:
    """Runs of rows, and the hidden units' inputs from their bits, (row, hidden)."""
    weights = model._in_bits().weights.astype(np.float64)
    for rows in row_chunks(len(data), max(weights.shape)):
        yield rows, data.probabilities(rows) @ weights


def zero_sum_weights(model: RBM) -> Array:
    """The weights in float64. Those of a categorical unit sum to 0 over its states."""
    weights = model.weights.astype(np.float64)
    return weights - weights.mean(axis=1, keepdims=True) if model.coding.has_alphabet else weights
