"""`resume`, which goes on with a stored run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..data.record import recover
from ..engine.driver import drive
from ..engine.feasibility import require_feasible
from ..engine.jobs.sampling import Sampling
from ..engine.jobs.sampling_state import SamplingState
from ..engine.jobs.training import Callback, Training
from ..engine.jobs.training_state import TrainingState
from ..engine.progress import notices
from ..errors import InputError
from ..models.model import Model
from ..results.draws import Draws
from ..runtime.placement import Placement
from ..settings.options.declaring import documented
from ..settings.options.resuming import ResumeOptions
from ..settings.sampling import SampleSettings
from ..settings.training import TrainSettings
from ..storage.draw_store import DrawStore
from ..storage.files import PathLike
from ..storage.run_folder import SETTINGS, RunFolder
from ..storage.run_store import Output
from ..storage.stack_folder import StackFolder
from .given_models import as_model, model_in
from .sampling import checked
from .training import checked_run


@documented(ResumeOptions)
def resume(
    path: PathLike,
    *,
    epochs: int | None = ResumeOptions.epochs,
    n_draws: int | None = ResumeOptions.n_draws,
    data: Data | ArrayLike | PathLike | None = ResumeOptions.data,
    validation: Data | ArrayLike | PathLike | None = ResumeOptions.validation,
    model: Model | PathLike | None = ResumeOptions.model,
    callback: Callback | None = ResumeOptions.callback,
    cluster: str | None = ResumeOptions.cluster,
    n_workers: int | None = ResumeOptions.n_workers,
    layout: str = ResumeOptions.layout,
    ports: str | None = ResumeOptions.ports,
    worker_options: Mapping[str, Any] | None = ResumeOptions.worker_options,
    startup_timeout: float = ResumeOptions.startup_timeout,
    checkpoint_every: float | None = ResumeOptions.checkpoint_every,
    progress: bool = ResumeOptions.progress,
) -> Any:
    """Go on with a stored run, on any cluster or none, to the same bits as if it had not stopped.

    Returns a `Run` or `Draws`.

    Args:
        path: The run's folder or URI.
        {options}

    Warns:
        ReliabilityWarning: As `train` or `sample` does.
    """
    options = ResumeOptions(
        epochs=epochs, n_draws=n_draws, data=data, validation=validation, model=model,
        callback=callback, cluster=cluster, n_workers=n_workers, layout=layout,
        worker_options=worker_options, startup_timeout=startup_timeout,
        checkpoint_every=checkpoint_every, progress=progress, ports=ports,
    )  # fmt: skip
    placement, progress = Placement.of(options), options.progress
    if (stack := StackFolder(path)).exists():
        raise InputError(
            f"{stack.name} holds a DBN; to go on with it, call train_dbn again with resume=True"
        )
    folder = RunFolder(path)
    folder.read_json(SETTINGS)  # do not lock, and so create, what is not a run
    with notices(progress):
        folder.lock()
        try:
            description = folder.read_json(SETTINGS)
            every = (
                description["checkpoint_every"] if checkpoint_every is None else checkpoint_every
            )
            output = Output(folder, checks.number("checkpoint_every", every))
            job: Training | Sampling
            if description["kind"] == "train":
                _refuse("training", n_draws=n_draws, model=model)
                job = _training(description, output, placement, epochs, data, validation, callback)
            else:
                _refuse(
                    "sampling", epochs=epochs, data=data, validation=validation, callback=callback
                )
                job = _sampling(description, output, placement, n_draws, model)
            drive(job, placement, progress=progress)
        finally:
            folder.unlock()
    result = job.result()
    return checked(result) if isinstance(result, Draws) else checked_run(result)


def _refuse(kind: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name} does not apply to a {kind} run; leave it out")


def _training(
    description: dict[str, Any],
    output: Output,
    placement: Placement,
    epochs: int | None,
    data: Any,
    validation: Any,
    callback: Callback | None,
) -> Training:
    settings = TrainSettings.from_stored(description)
    if epochs is not None:
        settings = replace(settings, epochs=_extended("epochs", epochs, settings.epochs))
    data = recover(description["data"], data, "data")
    if description["validation"] is not None:
        validation = recover(description["validation"], validation, "validation")
    elif validation is not None:
        raise InputError("this run began without validation data; leave validation out")
    require_feasible(settings, (data.coding.n_bits, settings.n_hidden), placement, stored=True)
    stored = output.folder.read_checkpoint()
    data = data.with_weights(stored.arrays.get("data_weights"))
    if validation is not None:
        validation = validation.with_weights(stored.arrays.get("validation_weights"))
    state = TrainingState.from_checkpoint(stored)
    return Training(settings, state, data, validation, callback, output)


def _sampling(
    description: dict[str, Any],
    output: Output,
    placement: Placement,
    n_draws: int | None,
    given: Any,
) -> Sampling:
    settings = SampleSettings.from_stored(description)
    if n_draws is not None:
        settings = replace(settings, n_draws=_extended("n_draws", n_draws, settings.n_draws))
    model = model_in(output.folder) if given is None else as_model(given)
    if model.fingerprint() != description["model"]["fingerprint"]:
        raise InputError(
            "the model is not the one that this run began with; pass the original as model=..."
        )
    if (
        settings.is_on_trajectory
        and model._trajectory_fingerprint() != description["model"]["trajectory"]
    ):
        raise InputError(
            "the model lacks the trajectory that this run began on; pass the original as model=..."
        )
    require_feasible(
        settings,
        model._shape,
        placement,
        stored=True,
        model_bytes=model._working_bytes,
        visible_words=model.coding.n_words,
    )
    stored = output.folder.read_checkpoint()
    draws = DrawStore(output.folder, model.coding, stored.facts)
    return Sampling(settings, SamplingState.from_checkpoint(stored), model, output, draws)


def _extended(name: str, total: int, planned: int) -> int:
    if checks.whole_number(name, total) < planned:
        raise InputError(
            f"{name}={total} is fewer than the run's {planned}; it is the new total, so give at "
            f"least {planned}"
        )
    return int(total)
