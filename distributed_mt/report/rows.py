"""Rows to look at: the model's samples, and some of the data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..adaptation.references import reference_for
from ..data import Data
from ..engine.driver import drive
from ..engine.jobs.annealing import Annealing
from ..engine.roles.annealer import Particles
from ..errors import InputError
from ..evaluation.routes import TemperatureRoute
from ..evaluation.schedule import Schedule
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.batches import binarise, epoch_of
from ..models.model import Model
from ..models.rbm import RBM
from ..models.rbm_target import RBMTarget
from ..results.draws import Draws
from ..results.run import Run
from ..runtime.placement import Placement
from .sources import Result, model_of, require_progress

_MAX_ROWS = 10_000
_MAX_BITS = 1 << 26  # over all the rows
_MIN_CHAINS, _MAX_CHAINS = 100, 2000
_MAX_WEIGHTS_PER_SWEEP = 10**8  # over all the chains
_COOLING_STEPS = 2000
_MIN_EFFECTIVE_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Rows:
    """Equally weighted rows.

    Attributes:
        bits: (row, bit).
        rates: (bit,), how often each bit is on in the whole source, not only in these rows.
        origin: Where they came from, in sentences.
        n_effective: The effective sample size of `rates`.
        has_uneven_weights: Whether they have importance weights that were too uneven to use.
    """

    bits: Array
    rates: Array
    origin: str
    n_effective: float
    has_uneven_weights: bool = False


def cooled(
    model: RBM, n_chains: int, n_steps: int, seed: int, *, progress: bool = False
) -> Particles:
    """Anneal chains from noise, so that they cannot be copying the data."""
    reference = reference_for("fitted", model, None, seed, Threads())
    start = reference.draw(seed, philox.streams(range(n_chains)))
    betas = Schedule.default().betas(n_steps)
    job = Annealing(TemperatureRoute(RBMTarget.from_model(model, reference)), start, betas, seed)
    drive(job, Placement(), progress=progress)
    return job.particles


def samples_of(source: Result | Model, *, progress: bool = False) -> Rows:
    """A sampling run's own draws, or else new ones."""
    require_progress(source)
    if isinstance(source, Draws):
        return _drawn(source)
    model = model_of(source)
    if not isinstance(model, RBM):
        raise InputError(f"{model} has no samples yet; give the result of sample")
    return _annealed(model, source.settings.seed if isinstance(source, Run) else 0, progress)


def rows_of(data: Data) -> Rows:
    """Rows chosen at random by their weights. Probabilities become Bernoulli draws."""
    n_bits = data.coding.n_bits
    chosen = epoch_of(data, 0, philox.MONITOR, 0)[: _max_rows(n_bits)]
    origin = f"The data has {len(data):,} rows"
    origin += "" if data.weights is None else ", which count by their weights"
    origin += "." if data.is_certain else ". Values between 0 and 1 are drawn as probabilities."
    packed = binarise(data, chosen, 0, philox.MONITOR, 1)
    n_effective = len(data) if data.weights is None else _effective_size(data.weights)
    return Rows(bits.unpack(packed, n_bits), data.unit_means(), origin, n_effective)


def _effective_size(weights: Array) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _max_rows(n_bits: int) -> int:
    return max(_MIN_CHAINS, min(_MAX_ROWS, _MAX_BITS // n_bits))


def _drawn(draws: Draws) -> Rows:
    coding, settings = draws.model.coding, draws.settings
    packed = draws._some_packed(_max_rows(coding.n_bits), repeats=False)
    rates = coding.rates(draws.mean()).reshape(-1, coding.n_bits).mean(axis=0)
    kept = "cold chains' last states" if settings.keep == "none" else "of the cold chains' draws"
    origin = f"The samples are {len(packed):,} {kept}"
    origin += f", pooled over {settings.n_clamps:,} clamps." if settings.n_clamps > 1 else "."
    sizes = draws.ess()
    sizes = sizes[np.isfinite(sizes)]
    n_effective = float(np.median(sizes)) if sizes.size else settings.n_ladders
    return Rows(bits.unpack(packed, coding.n_bits), rates, origin, n_effective)


def _annealed(model: RBM, seed: int, progress: bool) -> Rows:
    """Annealed importance sampling, then systematic resampling if the weights are even enough."""
    count = min(_MAX_CHAINS, max(_MIN_CHAINS, _MAX_WEIGHTS_PER_SWEEP // model.weights.size))
    particles = cooled(model, count, _COOLING_STEPS, seed, progress=progress)
    rows = bits.unpack(particles.states, model.coding.n_bits)
    weights = np.exp(particles.works - particles.works.max())
    weights /= weights.sum()
    effective = _effective_size(weights)
    origin = (
        f"The samples are {count:,} new chains that cooled from noise over {_COOLING_STEPS:,} "
        "sweeps, so they cannot be copying the data. "
    )
    if effective < _MIN_EFFECTIVE_SHARE * count:
        origin += (
            "Their importance weights were too uneven to use, so the shares of the modes here may "
            "not be the model's."
        )
        return Rows(rows, rows.mean(axis=0), origin, count, has_uneven_weights=True)
    origin += f"They count by their importance weights, as {effective:,.0f} effective draws."
    picks = np.cumsum(weights).searchsorted((np.arange(count) + 0.5) / count)
    return Rows(rows[picks], np.einsum("r,rb->b", weights, rows), origin, effective)
