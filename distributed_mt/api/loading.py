"""`load`."""

from __future__ import annotations

import os
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError
from ..files import PathLike
from ..io.checkpoint import read_checkpoint
from ..io.run_folder import METRICS, SETTINGS, SUMMARY, RunFolder
from ..jobs.sampling import draws_of
from ..jobs.states import SamplingState
from ..jobs.stored import stored_settings
from ..learning.settings import TrainSettings
from ..models.kinds import read_model
from ..models.model import Model
from ..models.rbm import RBM
from ..results.draws import Draws
from ..results.run import Run
from ..roles.timing import Timing
from ..store import Store
from ..tempering.diagnostics import Diagnostics
from ..tempering.recorder import SampleSettings


def load(path: PathLike) -> Any:
    """Open a model file as its model, a training folder as a `Run`, or a sampling one as `Draws`.

    `path` may be a URI, and the run may still be going. Nothing is ever unpickled.
    """
    store = Store(path)
    if store.is_file():
        return _read_model(store)
    folder = RunFolder(store)
    description = folder.read_json(SETTINGS)
    return (_read_run if description["kind"] == "train" else _read_draws)(folder, description)


def as_model(source: object, name: str = "model") -> Model:
    """Accept a model, a run that has one, or the path of either."""
    if isinstance(source, str | os.PathLike):
        store = Store(source)
        if store.is_file():
            return _read_model(store)
        folder = RunFolder(store)
        folder.read_json(SETTINGS)
        return folder.read_model()
    if isinstance(source, Run):
        return source.model
    if not isinstance(source, Model):
        raise InputError(
            f"{name} is a {type(source).__name__}; give a model, a model file or a run folder"
        )
    return source


def as_rbm(source: object, name: str = "model") -> RBM:
    """The same, where no other kind of model will do."""
    model = as_model(source, name)
    if not isinstance(model, RBM):
        raise InputError(f"{name} is {model!r}, and this works only on an RBM; give one")
    return model


def _read_model(store: Store) -> Model:
    return read_model(store.read(), store.name)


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
