"""`load`."""

from __future__ import annotations

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..engine.jobs.sampling import draws_of
from ..engine.jobs.states import SamplingState
from ..engine.jobs.stored import stored_settings
from ..errors import InputError
from ..models.kinds import built, layers_from
from ..results.draws import Draws
from ..results.run import Run
from ..results.timing import Timing
from ..settings.sampling import SampleSettings
from ..settings.training import TrainSettings
from ..storage import model_file
from ..storage.checkpoint import read_checkpoint
from ..storage.files import PathLike
from ..storage.run_folder import METRICS, SETTINGS, SUMMARY, RunFolder
from ..storage.stack_folder import StackFolder
from ..storage.store import Store
from ..tempering.diagnostics import Diagnostics
from .dbn import DBN
from .given_models import as_rbm


def load(path: PathLike) -> Any:
    """Open a model file as its model, a training folder as a `Run`, or a sampling one as `Draws`.

    A `DBN` opens from its file or its folder. `path` may be a URI, and the run may still be going.
    Nothing is ever unpickled.
    """
    store = Store(path)
    if store.is_file():
        contents = model_file.read(store.read(), store.name)
        if contents.kind == "dbn":
            return DBN(layers_from(contents, store.name))
        return built(contents, store.name)
    if (stack := StackFolder(path)).exists():
        return DBN(stack.read_stack())
    folder = RunFolder(store)
    description = folder.read_json(SETTINGS)
    return (_read_run if description["kind"] == "train" else _read_draws)(folder, description)


def _read_run(folder: RunFolder, description: dict[str, Any]) -> Run:
    summary = folder.read_json(SUMMARY)  # first, since it is written last
    try:
        metrics = pq.ParquetFile(folder.store.read(METRICS)).read()
    except pa.ArrowException as error:
        raise InputError(
            f"{folder.name}/{METRICS} is damaged; resume the run to write it again"
        ) from error
    settings = stored_settings(TrainSettings, description)
    return Run(
        model=as_rbm(folder.read_model()),
        kept_epoch=summary.get("kept_epoch", metrics.num_rows),
        settings=settings.on_ladder(tuple(summary.get("betas", settings.betas))),
        metrics=metrics,
        diagnostics=Diagnostics.from_json(summary["diagnostics"]),
        timing=Timing(**summary["timing"]),
        status=summary["status"],
        out=folder.name,
    )


def _read_draws(folder: RunFolder, description: dict[str, Any]) -> Draws:
    stored = read_checkpoint(folder.store)
    settings = stored_settings(SampleSettings, description)
    state = SamplingState.from_checkpoint(stored, settings)
    return draws_of(folder.read_model(), settings, state, stored.facts["status"], folder)
