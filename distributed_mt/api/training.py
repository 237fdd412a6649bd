"""`train`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from ..adaptation.separation import is_clustered
from ..data import Data
from ..data.readers import as_data
from ..engine.driver import drive
from ..engine.feasibility import require_feasible
from ..engine.jobs.training import Callback, Training, first_training_state
from ..engine.progress import long_wait, notices
from ..errors import InputError, ReliabilityWarning
from ..kernels.threads import Threads
from ..layers import Layer
from ..learning.start import starting_model, total_variance
from ..models.rbm import RBM
from ..models.rows import rows_for
from ..results.run import Run
from ..results.timing import Startup
from ..results.verdict import reservoir_doubts
from ..runtime.placement import Placement
from ..settings.options.declaring import documented
from ..settings.options.training import TrainOptions
from ..settings.training import TrainSettings, require_resolvable, resolve_training
from ..storage.files import PathLike
from ..storage.run_store import Output
from .given_models import as_rbm
from .weighting import reweighted, rows_that_count, with_row_weights


@documented(TrainOptions)
def train(
    data: Data | ArrayLike | PathLike,
    *,
    preset: str | None = TrainOptions.preset,
    n_hidden: int | None = TrainOptions.n_hidden,
    method: str = TrainOptions.method,
    tempering: str | None = TrainOptions.tempering,
    n_chains: int | None = TrainOptions.n_chains,
    n_temperatures: int | None = TrainOptions.n_temperatures,
    beta_min: float | None = TrainOptions.beta_min,
    betas: ArrayLike | None = TrainOptions.betas,
    reference: str | None = TrainOptions.reference,
    tune: bool | None = TrainOptions.tune,
    n_sweeps: int = TrainOptions.n_sweeps,
    n_exchanges: int | None = TrainOptions.n_exchanges,
    n_weighings: int | None = TrainOptions.n_weighings,
    pairing: str | None = TrainOptions.pairing,
    epochs: int | None = TrainOptions.epochs,
    batch_size: int | None = TrainOptions.batch_size,
    optimiser: str | None = TrainOptions.optimiser,
    learning_rate: float | None = TrainOptions.learning_rate,
    fast_learning_rate: float | None = TrainOptions.fast_learning_rate,
    schedule: str | None = TrainOptions.schedule,
    centred: bool = TrainOptions.centred,
    average: float | None = TrainOptions.average,
    momentum: float = TrainOptions.momentum,
    weight_decay: float = TrainOptions.weight_decay,
    l1: float = TrainOptions.l1,
    l1_squared: float | None = TrainOptions.l1_squared,
    visible: str | None = TrainOptions.visible,
    hidden: str | None = TrainOptions.hidden,
    alphabet: Sequence[str] | None = TrainOptions.alphabet,
    row_weights: ArrayLike | PathLike | None = TrainOptions.row_weights,
    reweight: float | None = TrainOptions.reweight,
    validation: Data | ArrayLike | PathLike | None = TrainOptions.validation,
    keep_best: bool = TrainOptions.keep_best,
    callback: Callback | None = TrainOptions.callback,
    init: RBM | PathLike | None = TrainOptions.init,
    seed: int | None = TrainOptions.seed,
    cluster: str | None = TrainOptions.cluster,
    n_workers: int | None = TrainOptions.n_workers,
    layout: str = TrainOptions.layout,
    ports: str | None = TrainOptions.ports,
    worker_options: Mapping[str, Any] | None = TrainOptions.worker_options,
    startup_timeout: float = TrainOptions.startup_timeout,
    out: PathLike | None = TrainOptions.out,
    overwrite: bool = TrainOptions.overwrite,
    checkpoint_every: float = TrainOptions.checkpoint_every,
    progress: bool = TrainOptions.progress,
) -> Run:
    """Fit an RBM to data by stochastic maximum likelihood.

    Args:
        data: (rows, units), or anything that `read_data` takes. Values between 0 and 1 are
            probabilities, redrawn at each use.
        {options}

    Raises:
        InputError: Before any work starts, if an argument cannot be used.
        DivergenceError: If learning blows up. Its `run` holds the last good model.

    Warns:
        ReliabilityWarning: If a run on the trajectory lost a mode, or its log Z drifted.
    """
    options = TrainOptions(
        n_hidden=n_hidden, method=method, n_chains=n_chains, n_temperatures=n_temperatures,
        beta_min=beta_min, betas=betas, reference=reference, tune=tune, n_sweeps=n_sweeps,
        n_exchanges=n_exchanges, n_weighings=n_weighings, pairing=pairing, epochs=epochs,
        batch_size=batch_size, optimiser=optimiser, learning_rate=learning_rate,
        fast_learning_rate=fast_learning_rate, schedule=schedule, centred=centred, average=average,
        momentum=momentum, weight_decay=weight_decay, l1=l1, visible=visible, alphabet=alphabet,
        row_weights=row_weights, reweight=reweight, validation=validation, keep_best=keep_best,
        callback=callback, init=init, seed=seed, cluster=cluster, n_workers=n_workers,
        layout=layout, worker_options=worker_options, startup_timeout=startup_timeout, out=out,
        overwrite=overwrite, checkpoint_every=checkpoint_every, progress=progress,
        tempering=tempering, ports=ports, preset=preset, hidden=hidden, l1_squared=l1_squared,
    )  # fmt: skip
    startup = Startup()
    init = None if init is None else as_rbm(init, "init")
    init_hidden = None if init is None else init.hidden_layer
    if init is not None and init.temperature != 1:
        raise InputError("init is at a temperature, which cannot be trained; give the model itself")
    require_resolvable(options, init_hidden=init_hidden)
    placement, progress = Placement.of(options), options.progress
    output = Output.for_new_run(out, options.checkpoint_every, options.overwrite)
    with notices(progress):
        with long_wait("Reading and examining the data"):
            data = training_data(data, options.visible, options.alphabet, init)
            data, threads = with_row_weights(data, row_weights), placement.local_threads()
            settings = _settings_for(rows_that_count(data), options, init_hidden, threads)
        if settings.l1 and settings.optimiser == "adam":
            warnings.warn(
                "l1 does almost nothing with Adam, whose steps are far longer than its pull; use "
                "l1_squared instead",
                ReliabilityWarning,
                stacklevel=2,
            )
        shape = (data.coding.n_bits, settings.n_hidden)
        require_feasible(
            settings, shape, placement, stored=output is not None, visible_words=data.coding.n_words
        )
        data = reweighted(data, settings.reweight, progress=progress)
        with long_wait("Making the first model, and the way to it"):
            model = starting_model(data, settings, init)
            if validation is not None:
                validation = rows_for(model, validation, "validation")
            state = first_training_state(settings, model, data, threads)
        job = Training(settings, state, data, validation, callback, output, startup=startup)
        del state  # the job drops it after a step, and it may be large
        drive(job, placement, progress=progress)
    return checked_run(job.result())


def _settings_for(
    data: Data, options: TrainOptions, init_hidden: Layer | None, threads: Threads
) -> TrainSettings:
    return resolve_training(
        options,
        len(data),
        data.coding,
        init_hidden=init_hidden,
        is_clustered=partial(is_clustered, data, threads),
        variance=partial(total_variance, data),
    )


def checked_run(run: Run) -> Run:
    """`run`, after a warning if its likelihoods cannot be trusted."""
    for doubt in reservoir_doubts(run._evidence):
        warnings.warn(doubt, ReliabilityWarning, stacklevel=3)
    return run


def training_data(
    source: Data | ArrayLike | PathLike,
    visible: str | None,
    alphabet: Sequence[str] | None,
    init: RBM | None,
) -> Data:
    """The rows to train on. Their units must be those of `init`, if there is one."""
    if init is None:
        return as_data(source, visible=visible, alphabet=alphabet)
    visible, alphabet = visible or init.visible, alphabet or init.alphabet
    data = as_data(source, visible=visible, alphabet=alphabet, focus=init.focus)
    init.require_fit(data)
    return data
