"""`load`, which opens a stored model or run."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..engine.jobs.sampling import draws_of
from ..engine.jobs.sampling_state import SamplingState
from ..errors import InputError
from ..models.foreign import is_hdf5, read_foreign
from ..models.kinds import built, layers_from
from ..results.draws import Draws
from ..results.run import Run
from ..results.timing import Timing
from ..settings.sampling import SampleSettings
from ..settings.training import TrainSettings
from ..storage import model_file
from ..storage.draw_store import DrawStore
from ..storage.files import PathLike
from ..storage.migrations import upgrade_summary
from ..storage.run_folder import METRICS, SETTINGS, SUMMARY, RunFolder
from ..storage.stack_folder import STACK, StackFolder
from ..storage.store import Store
from ..storage.writer_lock import writer_status
from ..tempering.diagnostics import Diagnostics
from .dbn import DBN
from .given_models import as_rbm, model_in


def load(path: PathLike) -> Any:
    """Open a model file as its model, a training folder as a `Run`, or a sampling one as `Draws`.

    A `DBN` opens from its file or its folder. `path` may be a URI, and the run may still be going.
    One whose writer vanished has the status "killed". An HDF5 file of rbms or of
    RestrictedBoltzmannMachines.jl opens as an `RBM`. Nothing is ever unpickled.
    """
    store = Store(path)
    if store.is_file():
        if is_hdf5(file := store.read()):
            return read_foreign(file, store.name)
        contents = model_file.read(file, store.name)
        if contents.kind == "dbn":
            return DBN(layers_from(contents, store.name))
        return built(contents, store.name)
    if (stack := StackFolder(path)).exists():
        return DBN(layers_from(stack.read_stack(), f"{stack.name}/{STACK}"))
    folder = RunFolder(store)
    run = _read_stored(folder)
    if run.status != "running" or writer_status(store) == "running":
        return run
    run = _read_stored(folder)  # its writer may have finished since the first reading
    return replace(run, status="killed") if run.status == "running" else run


def _read_stored(folder: RunFolder) -> Run | Draws:
    description = folder.read_json(SETTINGS)
    return (_read_run if description["kind"] == "train" else _read_draws)(folder, description)


def _read_run(folder: RunFolder, description: dict[str, Any]) -> Run:
    summary = folder.read_json(SUMMARY)  # first, since it is written last
    try:
        # On one thread, for the reason in `read_draws`.
        parquet = pq.ParquetFile(folder.store.read(METRICS), pre_buffer=False)
        metrics = parquet.read(use_threads=False)
    except pa.ArrowException as error:
        raise InputError(
            f"{folder.name}/{METRICS} is damaged; resume the run to write it again"
        ) from error
    settings = TrainSettings.from_stored(description)
    summary = upgrade_summary(summary, description, metrics.num_rows)
    return Run(
        model=as_rbm(model_in(folder)),
        kept_epoch=summary["kept_epoch"],
        settings=settings.on_ladder(tuple(summary["betas"])),
        metrics=metrics,
        diagnostics=Diagnostics.from_json(summary["diagnostics"]),
        timing=Timing(**summary["timing"]),
        status=summary["status"],
        out=folder.name,
    )


def _read_draws(folder: RunFolder, description: dict[str, Any]) -> Draws:
    stored, model = folder.read_checkpoint(), model_in(folder)
    settings = SampleSettings.from_stored(description)
    state = SamplingState.from_checkpoint(stored)
    draws = DrawStore(folder, model.coding, stored.facts)
    return draws_of(model, settings, state, draws, stored.facts["status"], folder.name)
