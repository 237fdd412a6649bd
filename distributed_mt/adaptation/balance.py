"""Tilts a reference until the modes weigh alike where chains can move between them.

Heat takes weight from a mode that is sharper than the rest, or further from the reference: tens of
nats of it in a few hundred units. No chain then enters that mode, however much it weighs at β = 1.
In training that feeds on itself, since a mode that the chains miss is made sharper still.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..kernels.jit import Array
from ..models.bit_form import BitForm
from ..models.reference import Reference
from .melting import Melting

_ROUNDS = 3
_RIDGES = (1.0, 4.0, 16.0, 64.0, 256.0, 1e9)
_NEGLIGIBLE = 12.0  # nats below the heaviest
_GRID = 256  # rounding to its steps hides how two machines' last digits might differ


def balanced(reference: Reference, form: BitForm, melting: Melting) -> Reference:
    """`reference` with visible logits under which any modes that trap chains weigh alike.

    The fit is Gauss-Newton on the spread of the log weights of the trapped chains' hidden
    states, with the ridge that best predicts each row from the others. So differences between
    clusters of rows are evened out, and those within a cluster are left alone.
    """
    if melting.last_trapped is None:
        return reference
    hidden_states, beta = melting.hidden_states.astype(np.float64), melting.last_trapped
    fields = beta * (hidden_states @ form.weights.T + form.visible) + (1 - beta) * reference.visible
    own = hidden_states @ (beta * form.hidden + (1 - beta) * reference.hidden)
    tilt, ridge = np.zeros(form.coding.n_bits), None
    for _ in range(_ROUNDS):
        logs, means = form.summed_out(fields + (1 - beta) * tilt)
        slopes = (1 - beta) * (means - means.mean(axis=0))
        wanted = slopes @ tilt - (own + logs - (own + logs).mean())
        sizes, axes = np.linalg.eigh(slopes @ slopes.T)
        ridge = ridge or min(_RIDGES, key=lambda x: _leave_one_out_error(sizes, axes, wanted, x))
        tilt = slopes.T @ (axes @ (axes.T @ wanted / (sizes + ridge)))
    visible = reference.visible + np.round(tilt * _GRID) / _GRID
    return Reference(reference.coding, visible.astype(np.float32), reference.hidden)


def heavy_only(melting: Melting, form: BitForm) -> Melting:
    """Without the chains whose hidden states have next to no weight at β = 1."""
    logs = form.log_hidden_weights(melting.hidden_states.astype(np.float64))
    return replace(melting, hidden_states=melting.hidden_states[logs > logs.max() - _NEGLIGIBLE])


def _leave_one_out_error(sizes: Array, axes: Array, wanted: Array, ridge: float) -> float:
    unexplained = ridge / (sizes + ridge)
    return float(
        np.square(axes @ (unexplained * (axes.T @ wanted)) / (axes**2 @ unexplained)).sum()
    )
