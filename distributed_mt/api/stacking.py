"""`train_dbn`."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..data.readers import as_data
from ..engine.jobs.sameness import require_same_rows, require_same_settings
from ..engine.progress import notices
from ..errors import InputError
from ..learning.start import starting_model
from ..models.propagation import upwards
from ..models.rows import rows_for
from ..results.run import Run
from ..runtime.opening import open_runtime
from ..storage.files import PathLike
from ..storage.run_folder import SETTINGS
from ..storage.stack_folder import StackFolder
from . import resuming
from .dbn import DBN
from .loading import load
from .stack_plan import LayerPlan, options_by_layer, plan_layers
from .training import train
from .weighting import checked_identity, weighted

_log = logging.getLogger("distributed_mt")

_FitLayer = Callable[[int, LayerPlan, Data, Data | None], Run]


def train_dbn(
    data: Data | ArrayLike | PathLike,
    *,
    n_hidden: Sequence[int] = (100, 100),
    layer_options: Sequence[Mapping[str, Any]] | None = None,
    visible: str | None = None,
    alphabet: Sequence[str] | None = None,
    row_weights: ArrayLike | PathLike | None = None,
    reweight: float | None = None,
    validation: Data | ArrayLike | PathLike | None = None,
    seed: int | None = 0,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = True,
    **options: Any,
) -> DBN:
    """Fit a Deep Belief Network greedily: each RBM to the features of the one below.

    The first layer is exactly what `train` would give. The rows' weights and the `validation`
    rows pass up to every layer. Options that are not described here are as for `train`.

    Args:
        n_hidden: The hidden units of each layer, from the data upwards.
        layer_options: For each layer, options of `train` that replace the common ones.
        seed: The first layer's, from which those of the others follow.
        out: A folder or URI for each layer's run, and for the finished DBN.
        resume: Whether to go on with what `out` holds, if anything, to the same bits as if it had
            not stopped. The layers that it has must be given as before, and more may be added.
        overwrite: Whether a DBN already in `out` may be replaced.
        options: Any others of `train`, for every layer. `init` is for the first.

    Raises:
        InputError: Before any layer is trained, if an argument cannot be used.
        DivergenceError: If a layer's learning blows up. Those below it stay in `out`.
    """
    resume, overwrite = checks.switch("resume", resume), checks.switch("overwrite", overwrite)
    if resume and (overwrite or out is None):
        fix = "leave overwrite out" if overwrite else "give that folder as out"
        raise InputError(f"resume=True goes on with what a folder holds; {fix}")
    reweight = None if reweight is None else checked_identity("reweight", reweight)
    folder = None if out is None else StackFolder(out)
    if seed is None and resume and folder is not None and folder.layer(0).store.is_file(SETTINGS):
        seed = folder.layer(0).read_json(SETTINGS)["settings"]["seed"]
    common = {**options, "progress": progress}
    layers = options_by_layer(n_hidden, layer_options, common, checks.seed(seed))
    if folder is not None:
        folder.require_room(len(layers), overwrite=overwrite, resume=resume)
    with notices(progress):
        if (init := layers[0]["init"]) is not None:
            visible, alphabet = visible or init.visible, alphabet or init.alphabet
        data = as_data(data, visible=visible, alphabet=alphabet)
        if init is not None:
            init.require_fit(data)
        plans = plan_layers(layers, data, validated=validation is not None, stored=out is not None)
        if validation is not None:
            first = starting_model(data, plans[0].settings, init)
            validation = rows_for(first, validation, "validation")
        data = weighted(data, row_weights, reweight, progress=progress)
        if folder is None:
            return _stacked(plans, data, validation, _in_memory)
        with folder.locked():
            _prepare(folder, plans, overwrite=overwrite, resume=resume)
            try:
                dbn = _stacked(plans, data, validation, partial(_in_folder, folder, overwrite))
            except KeyboardInterrupt:
                _log.warning("To go on with the whole DBN, call train_dbn again with resume=True.")
                raise
            folder.write_stack(dbn.layers)
    return dbn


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
    return train(data, validation=validation, **plan.learning, **plan.sitting)


def _in_folder(
    folder: StackFolder, overwrite: bool,
    index: int, plan: LayerPlan, data: Data, validation: Data | None,
) -> Run:  # fmt: skip
    """The layer's run: a new one, or else the stored one, taken to its end if need be."""
    out = folder.location_of(index)
    if overwrite or index not in folder.begun():
        options = {**plan.learning, **plan.sitting}
        return train(data, validation=validation, out=out, overwrite=overwrite, **options)
    require_same_rows(folder.layer(index), data, validation)
    run = load(out)
    if run.status in ("finished", "stopped"):
        return run
    return resuming.resume(out, data=data, validation=validation, **plan.sitting)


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
