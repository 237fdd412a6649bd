"""`impute`."""

from __future__ import annotations

import logging
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..engine.progress import notices
from ..errors import InputError, ReliabilityWarning
from ..kernels import philox
from ..models.custom import CustomModel
from ..models.model import Model
from ..models.rows import rows_for
from ..results.imputation import Imputation
from ..settings.options.declaring import documented
from ..settings.options.sampling import DEFAULT_IMPUTING_TEMPERATURES, ImputeOptions
from ..storage.files import PathLike
from .given_models import as_model
from .sampling import sample
from .short_ladders import on_short_ladders

_BITS_PER_BATCH = 1 << 19
_RESERVED_OPTIONS = ("clamp", "init", "keep", "n_chains", "out", "overwrite", "checkpoint_every")


@documented(ImputeOptions)
def impute(
    model: Model | PathLike,
    data: Data | ArrayLike | PathLike,
    *,
    n_ladders: int = ImputeOptions.n_ladders,
    n_draws: int = ImputeOptions.n_draws,
    warmup: int = ImputeOptions.warmup,
    seed: int | None = ImputeOptions.seed,
    **options: Any,
) -> Imputation:
    """The probabilities of the missing values of each row, given its other values.

    Args:
        model: An RBM or an Ising model, its file or its run folder.
        data: Rows with gaps: NaN, empty cells, or unknown residues such as X.
        {options}
        options: Those of `sample` that say how chains move and where they run. By default a
            ladder is the model's trajectory, or 8 tuned temperatures if it has none.

    Warns:
        ReliabilityWarning: If the result's `reliable` is false.
    """
    model, seed = as_model(model), checks.seed(seed)
    if isinstance(model, CustomModel):
        raise InputError(
            "impute does not apply to a CustomModel, whose own sweep decides what moves; "
            "give an RBM or an Ising model"
        )
    own = ImputeOptions(n_ladders=n_ladders, n_draws=n_draws, warmup=warmup, seed=seed)
    checks.left_out(options, _RESERVED_OPTIONS, "{} does not apply to filling in values")
    options, n_temperatures = on_short_ladders(options, model, DEFAULT_IMPUTING_TEMPERATURES)
    chains_per_row = own.n_ladders * n_temperatures
    coding, doubts = model.coding, []
    with notices(options.get("progress", True)):
        data = rows_for(model, data, "data", missing="keep")
        chances = data.probabilities(slice(None))
        gaps, unweighted = np.isnan(chances), data.with_weights(None)
        errors = np.zeros_like(chances)
        incomplete, stride = (
            np.flatnonzero(gaps.any(axis=1)),
            max(1, _BITS_PER_BATCH // coding.n_bits),
        )
        for start in range(0, len(incomplete), stride):
            rows = incomplete[start : start + stride]
            if len(incomplete) > stride:
                logging.getLogger("distributed_mt").info(
                    "Filling in rows %d to %d of %d.", start + 1, start + len(rows), len(incomplete)
                )
            with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
                draws = sample(
                    model, clamp=unweighted[rows], n_chains=chains_per_row * len(rows),
                    n_draws=own.n_draws, warmup=own.warmup, keep="none",
                    seed=philox.derived_seed(seed, philox.IMPUTATIONS + start), **options,
                )  # fmt: skip
            rates = coding.rates(draws.mean())
            chances[rows] = np.where(gaps[rows], rates, chances[rows])
            spread = coding.rates(draws.mean() + draws.standard_error()) - rates
            errors[rows] = np.where(gaps[rows], spread, 0)
            doubts += draws.doubts
    for doubt in doubts[:1]:
        warnings.warn(doubt, ReliabilityWarning, stacklevel=2)
    probabilities, missing = coding.by_unit(chances), gaps[:, : coding.n_units]
    filled = Data.from_array(
        np.where(missing, coding.likeliest(chances), np.asarray(data)),
        columns=data.columns or model.columns, image_shape=data.image_shape or model.image_shape,
        visible=coding.visible, alphabet=coding.alphabet, weights=data.weights, names=data.names,
    )  # fmt: skip
    return Imputation(
        probabilities=probabilities, standard_errors=coding.by_unit(errors), filled=filled,
        missing=missing, reliable=not doubts,
    )  # fmt: skip
