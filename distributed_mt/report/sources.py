"""What a report is about: a run, and the data that it was trained on."""

from __future__ import annotations

import os
from typing import Any, TypeAlias

from ..api.dbn import DBN
from ..api.loading import load
from ..data import Data
from ..data.record import recover
from ..errors import InputError
from ..models.model import Model
from ..models.rows import rows_for
from ..results import verdict
from ..results.draws import Draws
from ..results.run import Run
from ..storage.checkpoint import read_checkpoint
from ..storage.files import PathLike
from ..storage.run_folder import SETTINGS, RunFolder

Result: TypeAlias = Run | Draws


def opened(source: Result | Model | PathLike) -> Result | Model:
    """A result or a model, from its location if need be."""
    found = load(source) if isinstance(source, str | os.PathLike) else source
    if isinstance(found, DBN):
        raise InputError(
            "a DBN has a run for each layer; give one, such as the folder layer-0 within its own, "
            "or dbn.runs[0]"
        )
    if not isinstance(found, Run | Draws | Model):
        raise InputError(
            f"{found!r:.60} is not a run; give the result of train or sample, or its folder"
        )
    return found


def folder_of(source: Result | Model | PathLike) -> RunFolder | None:
    """A run's folder: as it was given, since a result's `out` leaves out a URI's credentials."""
    location = source if isinstance(source, str | os.PathLike) else getattr(source, "out", None)
    return None if location is None else RunFolder(location)


def as_result(source: Result | Model | PathLike) -> Result:
    """The result of a run, opened if need be. A bare model is an error."""
    found = opened(source)
    if isinstance(found, Model):
        raise InputError(
            f"{found} is only a model, with no record of a run; give the folder or the result of "
            "train or sample"
        )
    return found


def model_of(source: Result | Model) -> Model:
    """The model itself, or a result's."""
    return source if isinstance(source, Model) else source.model


def training_data(run: Run, folder: RunFolder | None, given: Any) -> Data:
    """The run's rows with their weights: `given` if that is not None, else read again.

    A folder knows their fingerprint. Without one, they need only fit the model.
    """
    if folder is None:
        if given is None:
            raise InputError("this run has no folder that names its data; pass it as data=...")
        return rows_for(run.model, given, "data")
    data = recover(folder.read_json(SETTINGS)["data"], given, "data", alternative="")
    run.model.require_fit(data)  # another run may have taken the folder since
    return data.with_weights(read_checkpoint(folder.store).arrays.get("data_weights"))


def why_empty(result: Result | Model) -> str | None:
    """The reason, if a run has nothing to show yet."""
    return None if isinstance(result, Model) else verdict.why_empty(result._evidence)


def require_progress(result: Result | Model) -> None:
    """Raise if there is nothing to show yet."""
    if reason := why_empty(result):
        raise InputError(reason)
