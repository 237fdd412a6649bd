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
from ..engine.jobs.stored import stored_settings
from ..engine.jobs.training import Callback, Training
from ..engine.jobs.training_state import TrainingState
from ..engine.progress import notices
from ..errors import InputError
from ..models.model import Model
from ..results.draws import Draws
from ..runtime.placement import Placement
from ..settings.sampling import SampleSettings
from ..settings.training import TrainSettings
from ..storage.draw_store import DrawStore
from ..storage.files import PathLike
from ..storage.run_folder import SETTINGS, RunFolder
from ..storage.run_store import Output
from ..storage.stack_folder import StackFolder
from .given_models import as_model, model_in
from .sampling import checked


def resume(
    path: PathLike,
    *,
    epochs: int | None = None,
    n_draws: int | None = None,
    data: Data | ArrayLike | PathLike | None = None,
    validation: Data | ArrayLike | PathLike | None = None,
    model: Model | PathLike | None = None,
    callback: Callback | None = None,
    cluster: str | None = None,
    n_workers: int | None = None,
    layout: str = "temperatures",
    worker_options: Mapping[str, Any] | None = None,
    startup_timeout: float = 300.0,
    checkpoint_every: float | None = None,
    progress: bool = True,
) -> Any:
    """Go on with a stored run, on any cluster or none, to the same bits as if it had not stopped.

    Returns a `Run` or `Draws`. Options that are not described here are as for `train`.

    Args:
        path: The run's folder or URI.
        epochs: A new total, to extend training. The learning rate then follows the new total.
        n_draws: A new total, to extend sampling.
        data: The training data, if it did not come from a file or has moved. It must be the same.
        validation: The validation data, under the same conditions as `data`.
        model: The sampled model, if it is a `CustomModel` or the folder's copy is lost. It must
            be the same.
        checkpoint_every: By default, as before.
    """
    placement = Placement(
        cluster=cluster, n_workers=n_workers, layout=layout,
        worker_options=worker_options, startup_timeout=startup_timeout,
    )  # fmt: skip
    checks.optional_function("callback", callback)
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
    return checked(result) if isinstance(result, Draws) else result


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
    settings = stored_settings(TrainSettings, description)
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
    settings = stored_settings(SampleSettings, description)
    if n_draws is not None:
        settings = replace(settings, n_draws=_extended("n_draws", n_draws, settings.n_draws))
    model = model_in(output.folder) if given is None else as_model(given)
    if model.fingerprint() != description["model"]["fingerprint"]:
        raise InputError(
            "the model is not the one that this run began with; pass the original as model=..."
        )
    require_feasible(settings, model._shape, placement, stored=True)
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
