"""`check_exact`."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from .. import checks
from ..errors import InputError, ReliabilityWarning
from ..evaluation.brute_force import BruteForce, free_units
from ..evaluation.check import ExactCheck, p_value
from ..evaluation.states import log2_states, numbers_of
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..machine import usable_cpus
from ..models.clamps import clamps_for
from ..models.functions import log_sum_exp
from ..models.kinds import target_of
from ..models.model import Model
from ..models.target import Sweeps
from ..models.trajectory import uniform_reference
from ..settings.options.declaring import documented
from ..settings.options.sampling import DEFAULT_CHECKING_TEMPERATURES, CheckOptions
from ..storage.files import PathLike
from .given_models import as_model
from .sampling import sample
from .short_ladders import on_short_ladders

_MAX_BITS = 20
_BETAS = (1.0, 0.6, 0.25, 0.0)
_RESERVED_OPTIONS = ("n_draws", "n_chains", "keep", "thin", "init", "out")


@documented(CheckOptions)
def check_exact(
    model: Model | PathLike,
    *,
    n_samples: int = CheckOptions.n_samples,
    clamp: Any = CheckOptions.clamp,
    seed: int | None = CheckOptions.seed,
    **options: Any,
) -> ExactCheck:
    """Test the sampling of a small model against the exact probability of each of its states.

    First, chains that start from exact draws must keep that distribution through one sweep and
    through five, at several β. Then independent ladders that start from noise must reach it,
    which a sweep that cannot get to every state fails. Use it as `assert check_exact(model)`.

    Args:
        model: An RBM, an Ising model or a CustomModel, with at most 2^20 states of its free
            visible units.
        {options}
        options: Passed to `sample` for the last test: by default `n_temperatures=4, warmup=100`.
    """
    model, seed = as_model(model), checks.seed(seed)
    n_samples = CheckOptions(n_samples=n_samples, clamp=clamp, seed=seed).n_samples
    checks.left_out(options, _RESERVED_OPTIONS, "the check sets {} itself")
    options, n_temperatures = on_short_ladders(options, model, DEFAULT_CHECKING_TEMPERATURES)
    clamps = clamps_for(model, clamp, seed)
    check = _Check(model, None if clamps is None else clamps.only_row(), n_samples, seed)
    p_values: dict[str, float] = {}
    for beta in _BETAS[:1] if model.n_hidden else _BETAS:  # hidden units change p_β(v)'s form
        p_values |= check.invariance(beta)
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        draws = sample(
            model, n_draws=1, n_chains=n_samples * n_temperatures, clamp=clamp, seed=seed,
            **{"warmup": 100, "progress": False, **options},
        )  # fmt: skip
    name = f"{draws.settings.method} reaches the distribution in {draws.settings.warmup} steps"
    p_values[name] = check.fit(draws.states[:, 0], 1.0)
    return ExactCheck(p_values, log_sum_exp(-check.energies))


class _Check:
    def __init__(self, model: Model, clamp: Array | None, n_samples: int, seed: int) -> None:
        self._free, self._coding = free_units(model, clamp), model.coding
        if model.coding.is_continuous:
            raise InputError(
                "the check counts states, which Gaussian units lack; give discrete ones"
            )
        if log2_states(self._free) > _MAX_BITS:
            raise InputError(
                f"the check needs at most {_MAX_BITS} binary units, or as few states, and this "
                f"model has {self._free.n_units}; give a smaller one of the same kind"
            )
        self._n_samples, self._seed, self._threads = n_samples, seed, Threads(usable_cpus())
        self._states = BruteForce(model, clamp, self._threads.count)
        self.energies = np.concatenate([*self._states.energies()])
        uniform = uniform_reference(model)
        self._target = target_of(model, uniform.clamped(self._states.clamp[None]))

    def invariance(self, beta: float) -> dict[str, float]:
        """The p-values after one sweep and after five, from exact draws."""
        seed = philox.derived_seed(self._seed, philox.CHECKS + _BETAS.index(beta))
        sums = np.cumsum(self._probabilities(beta))
        noise = philox.long_uniforms(seed, philox.CHECK, 0, self._n_samples)
        rows = self._states.bits(sums.searchsorted(noise * sums[-1]))
        streams = philox.streams(range(self._n_samples))
        states = self._target.pack(bits.pack(rows), seed, streams)
        workspace = self._target.workspace(len(states), self._threads, cache_bytes=0)
        p_values = {}
        for name, ticks in (("one sweep keeps", range(1)), ("five sweeps keep", range(1, 5))):
            self._target.sweep(
                states, Sweeps(np.full(len(states), beta), streams, seed, ticks), workspace
            )
            values = self._coding.unpack(states)
            p_values[f"{name} the distribution at β = {beta:g}"] = self.fit(values, beta)
        return p_values

    def fit(self, values: Array, beta: float) -> float:
        """The p-value of independent draws, (draw, unit). It is 0 if a clamped unit moved."""
        free = np.isnan(self._states.clamp)
        if (self._coding.to_bits(values) != self._states.clamp)[:, ~free].any():
            return 0.0
        numbers = numbers_of(self._free, values[:, free[: self._coding.n_units]])
        return p_value(numbers, self._probabilities(beta))

    def _probabilities(self, beta: float) -> Array:
        logs = -beta * self.energies
        return np.exp(logs - log_sum_exp(logs))
