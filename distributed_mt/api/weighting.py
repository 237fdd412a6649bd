"""`similarity_weights`, and the options that weigh rows."""

from __future__ import annotations

import logging
import os
import warnings
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..data import Data
from ..data.readers import as_data
from ..engine.progress import Progress, notices
from ..errors import InputError
from ..kernels.jit import Array
from ..learning.similarity import count_neighbours
from ..runtime.placement import Placement
from ..settings.options.declaring import documented
from ..settings.options.training import SimilarityOptions
from ..storage.files import DAMAGE, PathLike

_MIN_COMPARISONS_FOR_BAR = 10**11  # these take a few seconds


@documented(SimilarityOptions)
def similarity_weights(
    data: Data | ArrayLike | PathLike,
    *,
    identity: float = SimilarityOptions.identity,
    n_workers: int | None = SimilarityOptions.n_workers,
    progress: bool = SimilarityOptions.progress,
) -> Array:
    """(rows,): 1 / the number of rows that share at least `identity` of each row's values.

    A row counts itself, and a gap is a value like any other. The weights' sum is the effective
    number of sequences. Weights that the data already has are multiplied in. The time grows with
    the square of the number of distinct rows.

    Args:
        data: (rows, units), or anything that `read_data` takes.
        {options}
    """
    options = SimilarityOptions(identity=identity, n_workers=n_workers, progress=progress)
    identity, progress = options.identity, options.progress
    threads = Placement(n_workers=options.n_workers).local_threads()
    with notices(progress):
        data = as_data(data)
        is_long = len(data) ** 2 * data.n_units > _MIN_COMPARISONS_FOR_BAR
        bar = Progress("Comparing rows", 0, 100, shown=progress and is_long)
        with closing(bar):
            counts = count_neighbours(
                data, identity, threads, lambda x: bar.update(int(100 * x), "")
            )
    return (1.0 if data.weights is None else data.weights) / np.maximum(counts, 1)


def with_row_weights(data: Data, row_weights: Any) -> Data:
    """`data` with the weights that this option of `train` gives it."""
    if row_weights is None:
        return data
    if data.weights is not None:
        raise InputError("the data already has weights, from weight_column; leave row_weights out")
    is_path = isinstance(row_weights, str | os.PathLike)
    return data.with_weights(_read_weights(row_weights) if is_path else row_weights)


def rows_that_count(data: Data) -> Data:
    """Those with any weight, which alone may decide a default."""
    weights = data.weights
    return data if weights is None or weights.all() else data[np.flatnonzero(weights)]


def reweighted(data: Data, reweight: float | None, *, progress: bool) -> Data:
    """`data` with its `similarity_weights` at that identity, if there is one."""
    if reweight is not None:
        weights = similarity_weights(data, identity=reweight, progress=progress)
        logging.getLogger("distributed_mt").info(
            "After reweighting, the %s rows weigh %s.", f"{len(data):,}", f"{weights.sum():,.1f}"
        )
        data = data.with_weights(weights)
    return data


def _read_weights(path: PathLike) -> Array:
    try:
        if os.fspath(path).endswith(".npy"):
            return np.load(path, allow_pickle=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # an empty file is refused for its length
            return np.loadtxt(path, ndmin=1, encoding="utf-8-sig")
    except DAMAGE as error:
        raise InputError(
            f"cannot read row_weights from {path} ({error}); give a .npy file, or text with one "
            "number on each line and no header"
        ) from error
