"""`train_dbn`."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..engine.jobs.sameness import require_same_rows, require_same_settings
from ..engine.progress import notices
from ..learning.start import starting_model
from ..models.propagation import upwards
from ..models.rows import rows_for
from ..results.run import Run
from ..runtime.opening import open_runtime
from ..settings.options.declaring import documented
from ..settings.options.training import StackOptions
from ..settings.training import TrainSettings
from ..storage.files import PathLike
from ..storage.run_folder import SETTINGS, SUMMARY
from ..storage.stack_folder import StackFolder
from . import resuming
from .dbn import DBN
from .loading import load
from .stack_plan import LayerPlan, arguments_by_layer, plan_layers
from .training import train, training_data
from .weighting import reweighted, with_row_weights

_log = logging.getLogger("distributed_mt")

_FitLayer = Callable[[int, LayerPlan, Data, Data | None], Run]


@documented(StackOptions)
def train_dbn(
    data: Data | ArrayLike | PathLike,
    *,
    n_hidden: Sequence[int] = StackOptions.n_hidden,
    layer_options: Sequence[Mapping[str, Any]] | None = StackOptions.layer_options,
    visible: str | None = StackOptions.visible,
    alphabet: Sequence[str] | None = StackOptions.alphabet,
    row_weights: ArrayLike | PathLike | None = StackOptions.row_weights,
    reweight: float | None = StackOptions.reweight,
    validation: Data | ArrayLike | PathLike | None = StackOptions.validation,
    seed: int | None = StackOptions.seed,
    out: PathLike | None = StackOptions.out,
    resume: bool = StackOptions.resume,
    overwrite: bool = StackOptions.overwrite,
    progress: bool = StackOptions.progress,
    **options: Any,
) -> DBN:
    """Fit a Deep Belief Network greedily: each RBM to the features of the one below.

    The first layer is exactly what `train` would give. The rows' weights and the `validation`
    rows pass up to every layer.

    Args:
        data: As for `train`.
        {options}
        options: Any others of `train`, for every layer. `init` and `preset` are for the first.

    Raises:
        InputError: Before any layer is trained, if an argument cannot be used.
        DivergenceError: If a layer's learning blows up. Those below it stay in `out`.
    """
    stack = StackOptions(
        n_hidden=n_hidden, layer_options=layer_options, visible=visible, alphabet=alphabet,
        row_weights=row_weights, reweight=reweight, validation=validation, seed=seed, out=out,
        resume=resume, overwrite=overwrite, progress=progress,
    )  # fmt: skip
    resume, overwrite, progress = stack.resume, stack.overwrite, stack.progress
    folder = None if out is None else StackFolder(out)
    if seed is None and resume and folder is not None and folder.layer(0).store.is_file(SETTINGS):
        seed = folder.layer(0).read_json(SETTINGS)["settings"]["seed"]
    layers = arguments_by_layer(stack, options, checks.seed(seed))
    if folder is not None:
        folder.require_room(len(layers), overwrite=overwrite, resume=resume)
    with notices(progress):
        init = layers[0]["init"]
        data = training_data(data, stack.visible, stack.alphabet, init)
        data = with_row_weights(data, row_weights)
        plans = plan_layers(layers, data, stack)
        if resume and folder is not None and _began_on_temperatures(folder, plans):
            layers = [{**x, "tempering": x.get("tempering") or "temperature"} for x in layers]
            plans = plan_layers(layers, data, stack)
        if validation is not None:
            first = starting_model(data, plans[0].settings, init)
            validation = rows_for(first, validation, "validation")
        reweight = plans[0].settings.reweight if stack.reweight is None else stack.reweight
        plans[0] = replace(plans[0], arguments={**plans[0].arguments, "reweight": 0})
        data = reweighted(data, reweight, progress=progress)
        if folder is None:
            return _stacked(plans, data, validation, _in_memory)
        with folder.locked():
            _prepare(folder, plans, overwrite=overwrite, resume=resume)
            try:
                dbn = _stacked(plans, data, validation, partial(_in_folder, folder, overwrite))
            except KeyboardInterrupt:
                _log.warning("To go on with the whole DBN, call train_dbn again with resume=True.")
                raise
            folder.write_stack([layer._contents() for layer in dbn.layers])
    return dbn


def _began_on_temperatures(folder: StackFolder, plans: Sequence[LayerPlan]) -> bool:
    """Whether a layer did so against its plan, as by default in releases with no trajectory."""
    return any(
        plans[index].settings.is_on_trajectory
        and not TrainSettings.from_stored(folder.layer(index).read_json(SETTINGS)).is_on_trajectory
        for index in folder.begun()
    )


def _stacked(
    plans: Sequence[LayerPlan], data: Data, validation: Data | None, fit: _FitLayer
) -> DBN:
    runs: list[Run] = []
    for index, plan in enumerate(plans):
        if runs:
            data = upwards(runs[-1].model, data)
            validation = validation and upwards(runs[-1].model, validation)
        _log.info("Layer %d: %d → %d units.", index, data.n_units, plan.settings.n_hidden)
        runs.append(fit(index, plan, data, validation))
    return DBN(runs)


def _in_memory(_: int, plan: LayerPlan, data: Data, validation: Data | None) -> Run:
    return train(data, validation=validation, **plan.arguments)


def _in_folder(
    folder: StackFolder, overwrite: bool,
    index: int, plan: LayerPlan, data: Data, validation: Data | None,
) -> Run:  # fmt: skip
    """The layer's run: a new one, or else the stored one, taken to its end if need be."""
    out = folder.store_of(index)
    if overwrite or index not in folder.begun():
        return train(data, validation=validation, out=out, overwrite=overwrite, **plan.arguments)
    require_same_rows(folder.layer(index), data, validation)
    if folder.layer(index).read_json(SUMMARY)["status"] in ("finished", "stopped"):
        return load(out)
    return resuming.resume(out, data=data, validation=validation, **plan.resume_arguments)


def _prepare(
    folder: StackFolder, plans: Sequence[LayerPlan], *, overwrite: bool, resume: bool
) -> None:
    """Leave in the locked folder only what the plans agree with, or what they may replace."""
    folder.require_room(len(plans), overwrite=overwrite, resume=resume)
    if overwrite and folder.exists():
        with closing(open_runtime(plans[0].placement)):  # nothing is lost to a wrong address
            folder.clear_above_first()
    for index in folder.begun() if resume else ():
        require_same_settings(folder.layer(index), plans[index].settings)
