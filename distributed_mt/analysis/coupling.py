"""The pairwise model that an RBM amounts to around its data, and the contacts that it implies."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..api.given_models import as_rbm
from ..data import Data
from ..errors import InputError
from ..kernels.jit import Array
from ..models.rbm import RBM
from ..models.rows import rows_for
from ..results.run import Run
from ..storage.files import PathLike
from .scoring import bit_inputs, zero_sum_weights
from .sites import has_residues, residue_states

MIN_SEPARATION = 5
"""Residues that are closer than this in the sequence touch anyway."""


def couplings(model: RBM | Run | PathLike, data: Data | ArrayLike | PathLike) -> Array:
    """The effective couplings, J_ij(a, b) = Σ_μ w_iaμ w_jbμ ⟨Var(h_μ | v)⟩.

    They are the second derivatives of log p(v), averaged over the data by its weights (Tubiana,
    Cocco and Monasson, 2019), so a positive one favours its pair. With Gaussian hidden units they
    are exact, and the same for any data.

    Returns:
        (site, site, state, state) in the zero-sum gauge for categorical units, and otherwise
        (unit, unit). A unit's coupling with itself is 0.
    """
    rbm = as_rbm(model)
    factors = coupling_factors(rbm, rows_for(rbm, data, "data"))
    n_sites, n_states, _ = factors.shape
    found = np.empty((n_sites, n_sites, n_states, n_states))
    for site in range(n_sites):
        found[site, site:] = couplings_from(factors, site)
        found[site:, site] = found[site, site:].swapaxes(1, 2)
    return found if rbm.coding.has_alphabet else found[:, :, 0, 0]


def contacts(
    model: RBM | Run | PathLike, data: Data | ArrayLike | PathLike, *, gaps: bool = True
) -> Array:
    """A score for each pair of sites, (site, site), which is high for those likely to touch.

    It is the Frobenius norm of the pair's `couplings`, less the average product of the two sites'
    norms. The array is symmetric, with 0 on its diagonal. Gaussian units' couplings are first
    scaled by their spreads given the hidden layer, so that their units of measure do not matter.

    Args:
        gaps: Whether the gap of an alignment counts as a state in the norm.
    """
    rbm = as_rbm(model)
    factors = coupling_factors(rbm, rows_for(rbm, data, "data"))
    if not checks.switch("gaps", gaps) and rbm.coding.has_alphabet:
        factors = np.ascontiguousarray(factors[:, residue_states(rbm.coding)])
    if rbm.visible_precision is not None:
        factors /= np.sqrt(rbm.visible_precision)[:, None, None]
    norms = np.zeros((len(factors), len(factors)))
    for site in range(len(factors)):
        norms[site, site:] = norms[site:, site] = np.linalg.norm(
            couplings_from(factors, site), axis=(1, 2)
        )
    totals = norms.sum(axis=0)
    scores = norms - np.outer(totals, totals) / (totals.sum() or 1)
    np.fill_diagonal(scores, 0)
    return scores


def separation_for(model: RBM, given: int | None) -> int:
    """The least distance between sites that are ranked: by default, 5 in a sequence, or else 1."""
    is_long = has_residues(model.coding) and model.n_visible > MIN_SEPARATION
    default = MIN_SEPARATION if is_long else 1
    least = default if given is None else checks.whole_number("min_separation", given)
    if least >= model.n_visible:
        raise InputError(f"no two sites are {least} apart; give a lower min_separation")
    return least


def ranked_pairs(scores: Array, min_separation: int) -> tuple[Array, Array]:
    """The earlier and the later site of the pairs at least that far apart, the best first."""
    first, second = np.triu_indices(len(scores), min_separation)
    order = np.argsort(-scores[first, second], kind="stable")
    return first[order], second[order]


def coupling_factors(model: RBM, data: Data) -> Array:
    """(site, state, hidden), whose inner products are the couplings. Other units have one state."""
    form = model._in_bits()
    shares = np.ones(len(data)) if data.weights is None else data.weights / data.weights.max()
    total = sum(
        shares[rows] @ form.hidden_layer.conditional_variance(inputs, form.hidden_parameters)
        for rows, inputs in bit_inputs(model, data)
    )
    weights = zero_sum_weights(model).reshape(model.n_visible, -1, model.n_hidden)
    return weights * np.sqrt(form.power * total / shares.sum())


def couplings_from(factors: Array, site: int) -> Array:
    """A site's couplings with itself and each later one: (other, own state, other's state)."""
    n_states, n_hidden = factors.shape[1:]
    products = factors[site] @ factors[site:].reshape(-1, n_hidden).T
    products[:, :n_states] = 0
    return products.reshape(n_states, -1, n_states).swapaxes(0, 1)
