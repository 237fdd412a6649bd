"""`log_partition`, `log_likelihood` and `exact_expectations`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..engine.jobs.bracketing import Effort
from ..engine.progress import Progress, notices
from ..errors import ReliabilityWarning
from ..evaluation.brute_force import BruteForce, free_units
from ..evaluation.estimate import Estimate
from ..evaluation.exact import Enumeration, Expectations, is_enumerable
from ..evaluation.layer_sums import LayerSums, enumeration_of, is_quick
from ..evaluation.likelihood import GREY_NOTE, mean_free_energy
from ..evaluation.states import MAX_BITS, log2_states
from ..kernels.jit import Array
from ..models.clamps import clamps_for
from ..models.model import Model
from ..models.rbm import RBM
from ..models.rows import rows_for
from ..runtime.placement import Placement
from ..settings.options.common import ThreadOptions
from ..settings.options.declaring import documented
from ..settings.options.evaluating import PartitionOptions
from ..storage.files import PathLike
from .given_models import as_model, as_rbm
from .route_choice import RouteChoice


@documented(PartitionOptions)
def log_partition(
    model: Model | PathLike,
    *,
    data: Data | ArrayLike | PathLike | None = PartitionOptions.data,
    clamp: Any = PartitionOptions.clamp,
    method: str = PartitionOptions.method,
    tempering: str | None = PartitionOptions.tempering,
    n_chains: int = PartitionOptions.n_chains,
    n_steps: int | None = PartitionOptions.n_steps,
    tolerance: float = PartitionOptions.tolerance,
    max_sweeps: int = PartitionOptions.max_sweeps,
    seed: int | None = PartitionOptions.seed,
    cluster: str | None = PartitionOptions.cluster,
    n_workers: int | None = PartitionOptions.n_workers,
    worker_options: Mapping[str, Any] | None = PartitionOptions.worker_options,
    startup_timeout: float = PartitionOptions.startup_timeout,
    progress: bool = PartitionOptions.progress,
) -> Estimate:
    """Find log Z, in nats.

    Args:
        model: As for `sample`.
        {options}

    Warns:
        ReliabilityWarning: If the result's `reliable` is false.
    """
    options = PartitionOptions(
        data=data, clamp=clamp, method=method, n_chains=n_chains, n_steps=n_steps,
        tolerance=tolerance, max_sweeps=max_sweeps, seed=seed, cluster=cluster, n_workers=n_workers,
        worker_options=worker_options, startup_timeout=startup_timeout, progress=progress,
        tempering=tempering,
    )  # fmt: skip
    model, seed, progress = as_model(model), checks.seed(seed), options.progress
    effort = Effort(
        n_chains=options.n_chains, n_steps=options.n_steps, tolerance=options.tolerance,
        max_sweeps=options.max_sweeps,
    )  # fmt: skip
    placement = Placement.of(options)
    with notices(progress):
        data = None if data is None else rows_for(model, data, "data")
        clamps, threads = clamps_for(model, clamp, seed), placement.local_threads()
        row = None if clamps is None else clamps.only_row()
        if exact := _enumeration(model, row, method, threads.count):
            return _enumerated(exact, progress)
        choice = RouteChoice(model, data, seed, placement, progress)
        bracketing = choice.bracketing(options.tempering, clamps, effort)
        estimate = bracketing.estimate()
    if bracketing.misses_a_phase:
        warnings.warn(
            "annealing misses a phase that holds most of the probability, as it does past a "
            f"first-order transition; rely only on log Z being at least {estimate.lower:.1f}",
            ReliabilityWarning,
            stacklevel=2,
        )
    elif not estimate.reliable:
        longer = f"n_steps={4 * n_steps}" if n_steps else f"max_sweeps={4 * max_sweeps}"
        warnings.warn(
            f"annealing leaves log Z anywhere in {estimate.upper - estimate.lower:.3g} nats, or "
            "rests on too few runs, so it may be too low and a likelihood too high; try "
            + (longer if n_chains >= 64 else "n_chains=128"),
            ReliabilityWarning,
            stacklevel=2,
        )
    return estimate


def _enumeration(
    model: Model, clamp: Array | None, method: str, n_threads: int
) -> Enumeration | LayerSums | BruteForce | None:
    """The exact sum, unless `method` and the model's size call for annealing."""
    if method == "ais":
        return None
    if isinstance(model, RBM):
        form = model._in_bits() if clamp is None else model._in_bits().given(clamp)
        is_small = is_quick(form) if form.is_dense else is_enumerable(form)
        return enumeration_of(form, n_threads) if method == "exact" or is_small else None
    is_small = log2_states(free_units(model, clamp)) <= MAX_BITS
    return BruteForce(model, clamp, n_threads) if method == "exact" or is_small else None


def _enumerated(enumeration: Enumeration | LayerSums | BruteForce, progress: bool) -> Estimate:
    is_long = enumeration.n_chunks > 64
    bar = Progress("Enumerating", 0, enumeration.n_chunks, shown=progress and is_long)
    with closing(bar):
        return Estimate.exact(enumeration.log_partition(lambda done: bar.update(done, "")))


def log_likelihood(
    model: Model | PathLike,
    data: Data | ArrayLike | PathLike,
    *,
    seed: int | None = PartitionOptions.seed,
    **options: Any,
) -> Estimate:
    """The mean log-likelihood of the rows of `data`, by their weights if any, in nats per row.

    Values between 0 and 1 are replaced by seeded Bernoulli draws, and the result's `note` says
    so. The other options are those of `log_partition`.
    """
    checks.left_out(options, ["clamp"], "{} applies to log_partition, but not to a likelihood")
    model, seed = as_model(model), checks.seed(seed)
    with notices(PartitionOptions(**options).progress):
        data = rows_for(model, data, "data")
    return likelihood_given(
        log_partition(model, data=data, seed=seed, **options), model, data, seed
    )


def likelihood_given(log_z: Estimate, model: Model, data: Data, seed: int) -> Estimate:
    """`log_likelihood`, once log Z is known."""
    estimate = log_z.subtracted_from(-mean_free_energy(model, data, seed))
    return estimate if data.is_certain else replace(estimate, note=f"{estimate.note}; {GREY_NOTE}")


def exact_expectations(
    model: RBM | PathLike, *, n_workers: int | None = ThreadOptions.n_workers
) -> Expectations:
    """E[v], E[h] and E[v ⊗ h], on `n_workers` threads, if a layer has at most 2^25 states."""
    threads = Placement(n_workers=n_workers).local_threads()
    return enumeration_of(as_rbm(model)._in_bits(), threads.count).expectations()
