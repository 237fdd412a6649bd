"""Rows to look at: the model's samples, and some of the data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..adaptation import clusters
from ..adaptation.population import systematic_resampling
from ..data import Data
from ..errors import InputError
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..layers import Layer
from ..learning.batches import binarise, epoch_of
from ..models.model import Model
from ..models.rbm import RBM
from ..models.rows import to_data
from ..results.draws import Draws
from ..results.run import Run
from .annealing import along_trajectory, cooled
from .sources import Result, model_of, require_progress

_MAX_ROWS = 10_000
_MAX_BITS = 1 << 26  # over all the rows
_MIN_CHAINS, _MAX_CHAINS = 100, 2000
_MAX_WEIGHTS_PER_SWEEP = 10**8  # over all the chains
_COOLING_STEPS = 2000
_MIN_EFFECTIVE_SHARE = 0.25
_N_POPULATIONS, _MIN_EFFECTIVE_POPULATIONS, _MIN_POPULATION = 4, 2, 512
_TOO_UNEVEN = (
    "Their importance weights were too uneven to use, so the shares of the modes here may not be "
    "the model's."
)


@dataclass(frozen=True, eq=False)
class Rows:
    """Equally weighted rows.

    Attributes:
        bits: (row, bit), where a real value stands for a bit.
        source: The rows that these were picked from, each once and with its weight.
        rates: (bit,), how often each bit is on in the whole source, not only in these rows.
        origin: Where they came from, in sentences.
        n_effective: The effective sample size of `rates`.
        has_uneven_weights: Whether they have importance weights that were too uneven to use.
        standard_errors: Those of `rates`, if independent runs measured them.
    """

    bits: Array
    source: Data
    rates: Array
    origin: str
    n_effective: float
    has_uneven_weights: bool = False
    standard_errors: Array | float = 0.0

    def spreads(self, coding: Layer) -> Array:
        """Each bit's standard deviation."""
        if coding.is_continuous:
            return self.bits.std(axis=0, dtype=np.float64)
        return np.sqrt((self.rates * (1 - self.rates)).clip(min=0))


def bits_in(coding: Layer, packed: Array) -> Array:
    """The visible bits or real values of packed states, (row, bit)."""
    return coding.unpack(packed) if coding.is_continuous else bits.unpack(packed, coding.n_bits)


def samples_of(source: Result | Model, *, data: Rows | None = None, progress: bool = False) -> Rows:
    """A sampling run's own draws, or else new ones. `data` helps those to keep its rare modes."""
    require_progress(source)
    if isinstance(source, Draws):
        return _drawn(source)
    model = model_of(source)
    if not isinstance(model, RBM):
        raise InputError(f"{model} has no samples yet; give the result of sample")
    seed = source.settings.seed if isinstance(source, Run) else 0
    count = min(_MAX_CHAINS, max(_MIN_CHAINS, _MAX_WEIGHTS_PER_SWEEP // model.weights.size))
    if model.trajectory:
        return _from_populations(model, max(_MIN_POPULATION, count), seed, data, progress)
    return _annealed(model, count, seed, progress)


def rows_of(data: Data) -> Rows:
    """Rows chosen at random by their weights. Probabilities become Bernoulli draws."""
    n_bits = data.coding.n_bits
    chosen = epoch_of(data, 0, philox.MONITOR, 0)[: _max_rows(n_bits)]
    origin = f"The data has {len(data):,} rows"
    origin += "" if data.weights is None else ", which count by their weights"
    origin += "." if data.is_certain else ". Values between 0 and 1 are drawn as probabilities."
    packed = binarise(data, chosen, 0, philox.MONITOR, 1)
    n_effective = len(data) if data.weights is None else _effective_size(data.weights)
    return Rows(bits_in(data.coding, packed), data, data.unit_means(), origin, n_effective)


def _effective_size(weights: Array) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _max_rows(n_bits: int) -> int:
    return max(_MIN_CHAINS, min(_MAX_ROWS, _MAX_BITS // n_bits))


def _drawn(draws: Draws) -> Rows:
    coding, settings = draws.model.coding, draws.settings
    packed = draws._some_packed(_max_rows(coding.n_bits), repeats=False)
    rates = coding.rates(draws.mean()).reshape(-1, coding.n_bits).mean(axis=0)
    kept = "ladders' last draws" if settings.keep == "none" else "of the run's draws"
    origin = f"The samples are {len(packed):,} {kept}"
    origin += f", pooled over {settings.n_clamps:,} clamps." if settings.n_clamps > 1 else "."
    sizes = draws.ess()
    sizes = sizes[np.isfinite(sizes)]
    n_effective = float(np.median(sizes)) if sizes.size else settings.n_ladders
    rows = bits_in(coding, packed)
    return Rows(rows, _as_data(draws.model, rows), rates, origin, n_effective)


def _annealed(model: RBM, count: int, seed: int, progress: bool) -> Rows:
    """Annealed importance sampling, then systematic resampling if the weights are even enough."""
    particles = cooled(model, count, _COOLING_STEPS, seed, progress=progress)
    rows = bits_in(model.coding, particles.states)
    weights = np.exp(particles.works - particles.works.max())
    weights /= weights.sum()
    effective, source = _effective_size(weights), _as_data(model, rows)
    origin = (
        f"The samples are {count:,} new chains that cooled from noise over {_COOLING_STEPS:,} "
        "sweeps, so they cannot be copying the data. "
    )
    if effective < _MIN_EFFECTIVE_SHARE * count:
        rates = rows.mean(axis=0, dtype=np.float64)
        return Rows(rows, source, rates, origin + _TOO_UNEVEN, count, has_uneven_weights=True)
    origin += f"They count by their importance weights, as {effective:,.0f} effective draws."
    picks = systematic_resampling(weights, count, 0.5)
    rates = np.einsum("r,rb->b", weights, rows)
    return Rows(rows[picks], source.with_weights(weights), rates, origin, effective)


def _from_populations(model: RBM, count: int, seed: int, data: Rows | None, progress: bool) -> Rows:
    """Population annealing. Each population counts by its estimate of Z, if those are even enough.

    Resampling makes a population's chains relatives, so only the differences between populations
    show how well the modes are weighed.
    """
    found = None if data is None else _clusters(model.coding, data.bits[: clusters.N_ROWS])
    populations = along_trajectory(
        model, _N_POPULATIONS, count, seed, clusters=found, progress=progress
    )
    log_zs = np.array([population.log_z for population in populations])
    shares = np.exp(log_zs - log_zs.max())
    is_uneven = _effective_size(shares) < _MIN_EFFECTIVE_POPULATIONS
    shares = np.full(len(shares), 1 / len(shares)) if is_uneven else shares / shares.sum()
    rows = np.array([bits_in(model.coding, x.states) for x in populations])
    weights = np.array([x.weights / x.weights.sum() for x in populations])
    each = np.einsum("pr,prb->pb", weights, rows)
    rates, squares = shares @ each, np.square(shares)
    errors = np.sqrt(squares @ np.square(each - rates) / (1 - squares.sum()))
    origin = (
        f"The samples come from {len(populations)} populations of {count:,} new chains, which were "
        "annealed from noise along the model's trajectory, so they cannot be copying the data. "
        f"Their estimates of log Z span {np.ptp(log_zs):.2f} nats. {_TOO_UNEVEN * is_uneven}"
    )
    weights = (shares[:, None] * weights).ravel()
    picks = systematic_resampling(weights, min(len(weights), _max_rows(len(rates))), 0.5)
    rows = rows.reshape(len(weights), -1)
    source, size = _as_data(model, rows).with_weights(weights), _effective_size(weights)
    return Rows(rows[picks], source, rates, origin.strip(), size, is_uneven, errors)


def _clusters(coding: Layer, rows: Array) -> clusters.Clusters:
    if coding.is_continuous:
        return clusters.Clusters.of_values(rows)
    return clusters.Clusters.of(bits.pack(rows))


def _as_data(model: Model, rows: Array) -> Data:
    return to_data(model, model.coding.from_bits(rows))
