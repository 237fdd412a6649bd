"""The pseudo-likelihood of single rows."""

from __future__ import annotations

import zlib

import numpy as np
from scipy import sparse

from ..data import row_chunks
from ..kernels.jit import Array
from ..layers.functions import softplus
from ..models.rbm import RBM

MOST_UNITS = 64
"""Terms of the sum that are computed for a row. Each costs a pass over the hidden layer."""


def pseudo_likelihoods(model: RBM, rows: Array | sparse.csr_array) -> Array:
    """(rows,): Σ_i log p(v_i | the other units), in nats.

    Beyond `MOST_UNITS` units it is estimated from that many, evenly spaced from a start that is a
    hash of the row. So a row's score does not depend on which rows come with it.
    """
    n_units, n_terms = model.n_visible, min(model.n_visible, MOST_UNITS)
    weights, spacing = model.weights.astype(np.float64), np.arange(n_terms) * n_units // n_terms
    scores = np.empty(rows.shape[0])
    for part in row_chunks(len(scores), max(n_units, model.n_hidden)):
        dense = rows[part] if isinstance(rows, np.ndarray) else rows[part].toarray()
        values = np.ascontiguousarray(dense, np.float64)
        starts = np.array([zlib.crc32((row > 0.5).tobytes()) for row in values], np.int64)
        fields = values @ weights + model.hidden_bias
        hidden_term, total = softplus(fields).sum(axis=1), np.zeros(len(values))
        for units in (starts + spacing[:, None]) % n_units:
            change = 1 - 2 * values[np.arange(len(values)), units]
            flipped = softplus(fields + change[:, None] * weights[units]).sum(axis=1)
            total -= softplus(change * model.visible_bias[units] + flipped - hidden_term)
        scores[part] = total * (n_units / n_terms)
    return scores
