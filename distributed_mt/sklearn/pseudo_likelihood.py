"""The pseudo-likelihood of single rows."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from ..data import row_chunks
from ..kernels.jit import Array
from ..layers.functions import softplus
from ..models.bit_form import BitForm
from ..models.dense_rbm import DenseRBM
from ..models.rbm import RBM
from ..models.trajectory import uniform_reference

MAX_UNITS = 64
"""Terms of the sum that are computed for a row. Each costs passes over the hidden layer."""

_STEP = 1.25  # the trapezoid rule is then within 1e-5 on any mixture of standard normals
_REACH = 5.0  # a column's standard deviations, beyond both its mean and the row's own value
_MAX_STEPS = 512  # they lengthen only for a value far outside its column


def pseudo_likelihoods(
    model: RBM, rows: Array | sparse.csr_array, moments: tuple[Array, Array] | None = None
) -> Array:
    """(rows,): Σ_i log p(v_i | the other units), in nats.

    Beyond `MAX_UNITS` units it is estimated from that many, evenly spaced from a start that is a
    hash of the row. So a row's score does not depend on which rows come with it.

    Args:
        moments: For Gaussian visible units, the means and the standard deviations of the training
            data, which tell where to integrate.
    """
    n_units, n_terms = model.n_visible, min(model.n_visible, MAX_UNITS)
    spacing, form = np.arange(n_terms) * n_units // n_terms, model._in_bits()
    terms = partial(_binary_terms, form)
    if moments is not None:
        terms = partial(
            _gaussian_terms, DenseRBM.from_form(form, uniform_reference(model)), moments
        )
    scores = np.empty(rows.shape[0])
    for part in row_chunks(len(scores), max(n_units, model.n_hidden, MAX_UNITS)):
        dense = rows[part] if isinstance(rows, np.ndarray) else rows[part].toarray()
        values = np.ascontiguousarray(dense, np.float64)
        keys = values > 0.5 if moments is None else values.astype(np.float32) + 0  # -0 becomes 0
        starts = np.array([zlib.crc32(key.tobytes()) for key in keys], np.int64)
        scores[part] = sum(terms(values, (starts + spacing[:, None]) % n_units))
    return scores * (n_units / n_terms)


def _binary_terms(form: BitForm, values: Array, chosen: Array) -> Iterator[Array]:
    """log p(a unit | the rest) for each row. `chosen` is (term, row), and holds the units."""

    def cumulants(inputs: Array) -> Array:
        return form.hidden_layer.cumulant(inputs, form.hidden_parameters).sum(axis=1)

    weights = form.weights.astype(np.float64)
    unflipped = cumulants(inputs := values @ weights)
    for units in chosen:
        change = 1 - 2 * values[np.arange(len(values)), units]
        flipped = cumulants(inputs + change[:, None] * weights[units])
        yield -softplus(change * form.visible[units] + flipped - unflipped)


def _gaussian_terms(
    target: DenseRBM, moments: tuple[Array, Array], values: Array, chosen: Array
) -> Iterator[Array]:
    """The same by quadrature, on a grid through each row's own value.

    It runs over the target's features, in which a unit given the rest is a mixture of normals of
    variance 1.
    """
    (centres, spreads), rows = target.visible_table, np.arange(len(values))
    weights = np.hstack(list(target.weights))[: len(centres)]
    features, means = (values - centres) / spreads, (moments[0] - centres) / spreads
    inputs = (features @ weights).astype(np.float32)
    reaches = _REACH * np.maximum(moments[1] / spreads, 1)
    for units in chosen:
        own = features[rows, units]
        below, above = (reaches[units] + (x * (own - means[units])).clip(0) for x in (1, -1))
        steps = np.maximum(_STEP, (below + above) / _MAX_STEPS)
        n_below, n_above = (np.ceil(x / steps).astype(np.int64) for x in (below, above))
        counts = n_below + 1 + n_above
        firsts, row = np.cumsum(counts) - counts, np.repeat(rows, counts)
        shifts = (np.arange(len(row)) - (firsts + n_below)[row]) * steps[row]
        shifted = weights[units[row]]
        shifted *= shifts.astype(np.float32)[:, None]
        shifted += inputs[row]
        logs = target.cumulants(shifted) - np.square(own[row] + shifts) / 2
        totals = np.logaddexp.reduceat(logs, firsts) + np.log(steps * spreads[units])
        yield logs[firsts + n_below] - totals
