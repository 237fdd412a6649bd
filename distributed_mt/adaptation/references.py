"""Fits the reference at the hot end of the path."""

from __future__ import annotations

import numpy as np

from ..data import Data
from ..data.spreads import unit_spreads
from ..errors import InputError
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.monitor import Probe
from ..models.bit_form import BitForm
from ..models.clamps import Clamps
from ..models.custom import CustomModel
from ..models.kinds import target_of
from ..models.model import Model
from ..models.modes import Modes
from ..models.rbm import RBM
from ..models.rbm_target import RBMTarget
from ..models.real_reference import RealReference
from ..models.reference import Reference, visible_logits
from ..models.rows import to_data
from ..models.target import Sweeps, Target
from ..models.trajectory import uniform_reference
from .balance import balanced, heavy_only
from .melting import MODE_ROWS, heat_until_mixing
from .mode_search import find_modes

_CHAINS = 256
_STEPS = 200
MIN_STAY = 20


def default_reference_for(model: Model) -> str:
    """The kind of reference that suits a model.

    Spin systems are often symmetric, and the least error in fitted rates would favour one sign.
    """
    return "fitted" if isinstance(model, RBM) else "uniform"


def reference_for(
    kind: str,
    model: Model,
    data: Data | None,
    seed: int,
    threads: Threads,
    clamps: Clamps | None = None,
) -> Reference:
    """The "uniform" reference, or the one "fitted" to base rates, with any `clamps` held.

    The rates come from `data` if it is given, else from those stored at training, else from the
    model itself.
    """
    if kind == "uniform":
        reference = uniform_reference(model)
        return reference if clamps is None else reference.clamped(clamps.bits)
    if isinstance(model, CustomModel):
        raise InputError("a CustomModel is tempered as a whole; use reference='uniform'")
    if isinstance(model, RBM) and model._is_dense:
        reference = _fitted_to_visible(model, data, seed, threads)
        return reference if clamps is None else reference.clamped(clamps.bits)
    visible, hidden = _base_rates(model, data, seed, threads)
    reference = Reference.from_base_rates(model.coding, visible, hidden)
    if clamps is None:
        return reference
    given = _hidden_logits(model, clamps.bits, visible) if isinstance(model, RBM) else None
    return reference.clamped(clamps.bits, given)


def balanced_for(
    reference: Reference, model: Model, data: Data | None, seed: int, threads: Threads
) -> tuple[Reference, Modes | None]:
    """A fitted reference, `balanced` over the modes of `data`, or else those that chains find.

    The modes come with it, if they are worth jumping between.
    """
    if not isinstance(model, RBM) or not model._is_tuned or reference.visible.ndim > 1:
        return reference, None
    form, seed = model._in_bits(), philox.derived_seed(seed, philox.BALANCING)
    target = RBMTarget.from_form(form, reference, threads)
    if data is not None:
        melting = heat_until_mixing(
            target, Probe(data, seed).some_rows(MODE_ROWS, 0), seed, threads
        )
        reference = balanced(reference, form, melting)
    else:
        melting = heat_until_mixing(
            target, _model_rows(form, target, seed, threads), seed + 2, threads
        )
        reference = balanced(reference, form, heavy_only(melting, form))
    modes = find_modes(form, melting.hidden_states, is_trapping=melting.last_trapped is not None)
    return reference, modes


def _model_rows(form: BitForm, target: RBMTarget, seed: int, threads: Threads) -> Array:
    # Slow cooling finds the modes that are wide, and a quench from noise also the sharp ones.
    noise = Reference.uniform(form.coding, target.n_hidden)
    quenched = _cooled(RBMTarget.from_form(form, noise, threads), MODE_ROWS, 0, seed, threads)
    states = np.concatenate([quenched, _cooled(target, MODE_ROWS // 2, _STEPS, seed + 1, threads)])
    return np.ascontiguousarray(states[:, : bits.words(target.n_visible)])


def _fitted_to_visible(model: RBM, data: Data | None, seed: int, threads: Threads) -> Reference:
    """The reference of a model whose states have no hidden units."""
    coding = model.coding
    if data is None and model.base_rates is not None and not coding.is_continuous:
        return Reference(coding, visible_logits(coding, coding.rates(model.base_rates)))
    if data is None:
        target, seed = (
            target_of(model, uniform_reference(model)),
            philox.derived_seed(seed, philox.COOLING),
        )
        data = to_data(model, coding.unpack(_cooled(target, _CHAINS, _STEPS, seed, threads)))
    if not coding.is_continuous:
        return Reference(coding, visible_logits(coding, data.unit_means()))
    assert model.visible_precision is not None
    spreads = np.maximum(unit_spreads(data), 1 / np.sqrt(model.visible_precision))
    return RealReference.of(coding, data.unit_means(), spreads)


def _base_rates(
    model: Model, data: Data | None, seed: int, threads: Threads
) -> tuple[Array, Array]:
    if not isinstance(model, RBM):
        return _model_rates(model, seed, threads)
    if data is not None:
        target = RBMTarget.from_model(model, Reference.uniform(model.coding, model.n_hidden))
        return data.unit_means(), Probe(data, seed).hidden_rates(target, threads)
    if model.base_rates is None:
        return _model_rates(model, seed, threads)
    hidden = model.hidden_base_rates
    hidden = _model_rates(model, seed, threads)[1] if hidden is None else hidden
    visible = model.base_rates if model.reference_rates is None else model.reference_rates
    return model.coding.rates(visible), hidden


def _model_rates(model: Model, seed: int, threads: Threads) -> tuple[Array, Array]:
    """Rough means of both layers' bits, from many chains that cool down and then stay cold."""
    target = target_of(model, Reference.uniform(model.coding, model.n_hidden))
    states = _cooled(target, _CHAINS, _STEPS, philox.derived_seed(seed, philox.COOLING), threads)
    n_bits, n_hidden = model._shape
    hidden = bits.unpack(states[:, bits.words(n_bits) :], n_hidden)
    return bits.unpack(states, n_bits).mean(axis=0), hidden.mean(axis=0)


def _cooled(target: Target, n_chains: int, n_steps: int, seed: int, threads: Threads) -> Array:
    """Chains that cool from the reference over `n_steps`, and then stay cold for a while."""
    streams = philox.streams(range(n_chains))
    states = target.reference.draw(seed, streams)
    workspace = target.workspace(n_chains, threads, cache_bytes=1 << 28)
    for step in range(n_steps + max(n_steps, MIN_STAY)):
        betas = np.full(n_chains, min(1.0, (step + 1) / max(1, n_steps)))
        target.sweep(states, Sweeps(betas, streams, seed, range(step, step + 1)), workspace)
    return states


def _hidden_logits(model: RBM, clamps: Array, rates: Array) -> Array:
    """(clamp, hidden): what the clamped units say of each hidden unit, less what the rest may undo.

    This is the probit rule for a sigmoid's mean under a spread of inputs, with the spread that
    the free units would give if they all moved together.
    """
    form, free = model._in_bits(), np.isnan(clamps)
    weights = form.weights.astype(np.float64)
    # Unlike a matrix product, einsum rounds alike on any number of threads.
    centre = np.einsum("rb,bh->rh", np.where(free, rates, clamps), weights) + form.hidden
    spread = np.einsum("rb,bh->rh", free * np.sqrt(rates * (1 - rates)), np.abs(weights))
    return centre / np.sqrt(1 + np.pi / 8 * spread**2)
