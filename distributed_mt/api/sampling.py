"""`sample`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from .. import checks
from ..adaptation.design import designed
from ..adaptation.phases import survey
from ..adaptation.references import balanced_for, default_reference_for, reference_for
from ..data import Data
from ..engine.driver import drive
from ..engine.feasibility import require_feasible
from ..engine.jobs.first_chains import first_chains, rows_of
from ..engine.jobs.sampling import Sampling, first_sampling_state
from ..engine.progress import long_wait, notices
from ..errors import ReliabilityWarning
from ..models.clamps import clamps_for
from ..models.model import Model
from ..models.rows import rows_for
from ..results.draws import Draws
from ..results.timing import Startup
from ..runtime.placement import Placement
from ..settings.options.declaring import documented
from ..settings.options.sampling import SampleOptions
from ..settings.sampling import could_be_on_trajectory, resolve_sampling
from ..storage.files import PathLike
from ..storage.run_store import Output
from ..tempering.state import ChainState
from .given_models import as_model
from .route_choice import RouteChoice, lacks_trajectory


@documented(SampleOptions)
def sample(
    model: Model | PathLike,
    *,
    data: Data | ArrayLike | PathLike | None = SampleOptions.data,
    n_draws: int = SampleOptions.n_draws,
    warmup: int = SampleOptions.warmup,
    thin: int = SampleOptions.thin,
    method: str = SampleOptions.method,
    keep: str = SampleOptions.keep,
    tempering: str | None = SampleOptions.tempering,
    n_chains: int | None = SampleOptions.n_chains,
    n_temperatures: int | None = SampleOptions.n_temperatures,
    beta_min: float | None = SampleOptions.beta_min,
    betas: ArrayLike | None = SampleOptions.betas,
    reference: str | None = SampleOptions.reference,
    tune: bool | None = SampleOptions.tune,
    n_sweeps: int = SampleOptions.n_sweeps,
    n_exchanges: int | None = SampleOptions.n_exchanges,
    n_weighings: int | None = SampleOptions.n_weighings,
    pairing: str | None = SampleOptions.pairing,
    init: ChainState | Data | ArrayLike | PathLike | None = SampleOptions.init,
    clamp: Any = SampleOptions.clamp,
    clamp_hidden: Mapping[int, float] | None = SampleOptions.clamp_hidden,
    temperature: float = SampleOptions.temperature,
    seed: int | None = SampleOptions.seed,
    cluster: str | None = SampleOptions.cluster,
    n_workers: int | None = SampleOptions.n_workers,
    layout: str = SampleOptions.layout,
    ports: str | None = SampleOptions.ports,
    worker_options: Mapping[str, Any] | None = SampleOptions.worker_options,
    startup_timeout: float = SampleOptions.startup_timeout,
    out: PathLike | None = SampleOptions.out,
    overwrite: bool = SampleOptions.overwrite,
    checkpoint_every: float = SampleOptions.checkpoint_every,
    progress: bool = SampleOptions.progress,
) -> Draws:
    """Draw from a model.

    Args:
        model: An `RBM`, an `Ising` model or a `CustomModel`, or a model's file or run folder.
        {options}

    Warns:
        ReliabilityWarning: For each of the result's `doubts`.
    """
    seed, startup = checks.seed(seed), Startup()
    options = SampleOptions(
        n_draws=n_draws, warmup=warmup, thin=thin, method=method, keep=keep, n_chains=n_chains,
        n_temperatures=n_temperatures, beta_min=beta_min, betas=betas, reference=reference,
        tune=tune, n_sweeps=n_sweeps, n_exchanges=n_exchanges, n_weighings=n_weighings,
        pairing=pairing, init=init, clamp=clamp, seed=seed, cluster=cluster, n_workers=n_workers,
        layout=layout, worker_options=worker_options, startup_timeout=startup_timeout, out=out,
        overwrite=overwrite, checkpoint_every=checkpoint_every, progress=progress,
        tempering=tempering, data=data, ports=ports, clamp_hidden=clamp_hidden,
        temperature=temperature,
    )  # fmt: skip
    model, progress = as_model(model), options.progress
    placement = Placement.of(options)
    output = Output.for_new_run(out, options.checkpoint_every, options.overwrite)
    with notices(progress):
        clamps = clamps_for(model, clamp, seed)
        start = init if init is None or isinstance(init, ChainState) else rows_of(model, init)
        data = None if data is None else rows_for(model, data, "data")
        if data is not None and lacks_trajectory(model) and could_be_on_trajectory(options, start):
            choice = RouteChoice(model, data, seed, placement, progress)
            model = choice.model_to_sample(options.tempering)
        if options.temperature != 1 or clamp_hidden is not None:
            on_trajectory = model._n_rungs > 1 and could_be_on_trajectory(options, start)
            with long_wait("Laying the rungs to the design"):
                model = designed(
                    model, options.temperature, clamp_hidden, clamps, seed,
                    placement.local_threads(), on_trajectory=on_trajectory,
                )  # fmt: skip
    settings = resolve_sampling(
        options, model._shape, default_reference=default_reference_for(model), start=start,
        n_clamps=len(clamps.bits) if clamps is not None and clamps.is_table else 0,
        n_rungs=model._n_rungs,
    )  # fmt: skip
    require_feasible(
        settings, model._shape, placement, stored=output is not None,
        model_bytes=model._working_bytes, visible_words=model.coding.n_words,
    )  # fmt: skip
    with notices(progress):
        threads = placement.local_threads()
        with long_wait("Preparing the hot end and the first chains"):
            hot_end = reference_for(settings.reference, model, data, settings.seed, threads, clamps)
            modes = None
            if settings.is_tuned and settings.reference == "fitted":
                hot_end, modes = balanced_for(hot_end, model, data, settings.seed, threads)
            n_sweeps = settings.sweeps_per_chain
            found = survey(model, hot_end, settings.n_chains, n_sweeps, seed, threads)
            chains = first_chains(settings, model, hot_end, start, threads, data)
        state = first_sampling_state(chains, hot_end, modes, found.phases if found else None)
        job = Sampling(settings, state, model, output, startup=startup)
        del state, chains  # the job drops them after a step, and they may be large
        drive(job, placement, progress=progress)
    return checked(job.result())


def checked(draws: Draws) -> Draws:
    """`draws`, after a warning for each reason not to trust them."""
    for doubt in draws.doubts:
        warnings.warn(doubt, ReliabilityWarning, stacklevel=3)
    return draws
