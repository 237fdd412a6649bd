"""`train`."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..data.readers import as_data
from ..engine.driver import drive
from ..engine.feasibility import require_feasible
from ..engine.jobs.stored import Output
from ..engine.jobs.training import Callback, Training, first_training_state
from ..engine.progress import notices
from ..learning.start import starting_model
from ..models.rbm import RBM
from ..models.rows import rows_for
from ..results.run import Run
from ..runtime.placement import Placement
from ..settings.training import TrainSettings
from ..storage.files import PathLike
from .given_models import as_rbm
from .train_settings import for_rows, resolve_training
from .weighting import weighted


def train(
    data: Data | ArrayLike | PathLike,
    *,
    n_hidden: int | None = None,
    method: str = "mtw",
    n_chains: int | None = None,
    n_temperatures: int | None = None,
    beta_min: float | None = None,
    betas: ArrayLike | None = None,
    reference: str | None = None,
    tune: bool | None = None,
    n_sweeps: int = 1,
    n_exchanges: int | None = None,
    n_weighings: int | None = None,
    pairing: str | None = None,
    epochs: int = 50,
    batch_size: int = 100,
    optimiser: str = "sgd",
    learning_rate: float | None = None,
    fast_learning_rate: float | None = None,
    schedule: str = "linear",
    centred: bool = True,
    average: float = 0.25,
    momentum: float = 0.0,
    weight_decay: float = 0.0,
    l1: float = 0.0,
    visible: str | None = None,
    alphabet: Sequence[str] | None = None,
    row_weights: ArrayLike | PathLike | None = None,
    reweight: float | None = None,
    validation: Data | ArrayLike | PathLike | None = None,
    keep_best: bool = False,
    callback: Callback | None = None,
    init: RBM | PathLike | None = None,
    seed: int | None = 0,
    cluster: str | None = None,
    n_workers: int | None = None,
    layout: str = "temperatures",
    worker_options: Mapping[str, Any] | None = None,
    startup_timeout: float = 300.0,
    out: PathLike | None = None,
    overwrite: bool = False,
    checkpoint_every: float = 300.0,
    progress: bool = True,
) -> Run:
    """Fit an RBM to data by stochastic maximum likelihood.

    Args:
        data: (rows, units), or anything that `read_data` takes. Values between 0 and 1 are
            probabilities, redrawn at each use.
        n_hidden: Hidden units: by default those of `init`, or 100.
        method: "mtw", "mt" or "pt", which exchange; "tt" for tempered transitions; or "pcd",
            "fpcd" (with fast weights) or "cd", which do not temper.
        n_chains: All chains, over all temperatures: about 100 by default, or for "cd" one for each
            row of a minibatch.
        n_temperatures: Must divide `n_chains`. By default it is tuned, or else the divisor nearest
            to 20. For "tt" it is the length of the path, which may be any and is 10 by default.
        beta_min: The hottest β. By default it is tuned to where Gibbs sampling mixes, or else 0.95.
            For "tt" it is 0.9.
        betas: The ladder outright, falling from 1.
        reference: What β = 0 would be: "uniform" or "fitted" to the data. The default is
            "uniform" if `beta_min` or `betas` is given, else "fitted".
        tune: Whether the ladder follows the model, in whatever was not given. By default it does
            unless `beta_min` or `betas` is given. Without tuning, betas are evenly spaced.
        n_sweeps: Gibbs sweeps per step, which is the k of CD-k.
        n_exchanges: Exchange attempts per ladder and step: by default one per temperature. With
            alternating pairs, an attempt covers every other pair and the default is 1.
        n_weighings: For "mtw": how many times in a step's exchanges the weights of eq. 6 are
            taken, to be averaged. By default 3 on a tuned ladder, and else 1, as in the paper.
        pairing: For "pt": "alternating" (the default) or "random", as in the paper.
        epochs: Passes over the data.
        batch_size: Rows per update.
        optimiser: "sgd" or "adam".
        learning_rate: That of the first epoch: by default 0.2, or 0.01 for Adam.
        fast_learning_rate: For "fpcd": the constant rate of the fast weights. By default it is
            `learning_rate`, or 0.2 with Adam.
        schedule: "linear", for a rate that falls towards 0, or "constant".
        centred: Whether the gradient measures the units from their means. The paper's does not.
        average: The last share of the epochs, over which the parameters are averaged.
        momentum: The share of the last step's direction that is added to the gradient. For Adam
            it is β₁.
        weight_decay: The L2 penalty on the weights.
        l1: The L1 penalty on the weights.
        visible: "binary", "spin" or "categorical". By default that of `init`, or else inferred.
        alphabet: The symbols of categorical units. Likewise.
        row_weights: (rows,), or a file of them: how much each row counts. Zeros leave rows out.
        reweight: Divide each row's weight by the number of rows that share at least this much of
            its values, such as 0.8. See `similarity_weights`.
        validation: Rows that are only scored, after each epoch.
        keep_best: Whether the result is the epoch that does best on `validation`, not the last.
        callback: Gets an `Epoch` after each one. It may raise StopIteration to end the run.
        init: A model, or its file, to start from.
        seed: Decides every bit of the result. None picks one, and records it in the settings.
        cluster: None for this process, "local" for a private Ray, "auto" or host:port to join one.
        n_workers: Threads in this process, or replica-group actors on Ray.
        layout: Whether actors divide the "temperatures" or the "ladders" among them.
        worker_options: Ray resources for each of those actors, such as {"num_cpus": 4}.
        startup_timeout: Seconds to wait for Ray and its workers.
        out: A folder or URI for the settings, model, metrics and checkpoints.
        overwrite: Whether a run already in `out` may be replaced.
        checkpoint_every: Seconds between checkpoints.
        progress: Whether to show progress on stderr.

    Raises:
        InputError: Before any work starts, if an argument cannot be used.
        DivergenceError: If learning blows up. Its `run` holds the last good model.
    """
    init = None if init is None else as_rbm(init, "init")
    settings = resolve_training(SimpleNamespace(**locals()))
    placement = Placement(
        cluster=cluster, n_workers=n_workers, layout=layout,
        worker_options=worker_options, startup_timeout=startup_timeout,
    )  # fmt: skip
    checks.optional_function("callback", callback)
    output = Output.for_new_run(out, checkpoint_every, overwrite)
    with notices(progress):
        if init is not None:
            visible, alphabet = visible or init.visible, alphabet or init.alphabet
        data = as_data(data, visible=visible, alphabet=alphabet)
        if init is not None:
            init.require_fit(data)
        settings = for_rows(settings, n_chains, len(data))
        shape = (data.coding.n_bits, settings.n_hidden)
        require_feasible(settings, shape, placement, stored=output is not None)
        data = weighted(data, row_weights, settings.reweight, progress=progress)
        model = starting_model(data, settings, init)
        if validation is not None:
            validation = rows_for(model, validation, "validation")
        state = first_training_state(settings, model, data)
        job = Training(settings, state, data, validation, callback, output)
        del state  # the job drops it after a step, and it may be large
        drive(job, placement, progress=progress)
    return job.result()


OPTIONS = inspect.signature(train).parameters


def settings_of(n_rows: int, **options: Any) -> TrainSettings:
    """What `train` would make of `options` for so many rows. It raises what that would for them."""
    given = SimpleNamespace(**{name: option.default for name, option in OPTIONS.items()} | options)
    return for_rows(resolve_training(given), given.n_chains, n_rows)
