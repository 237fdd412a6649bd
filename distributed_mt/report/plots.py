"""The public plots. Each takes a result or its folder, and returns a new matplotlib figure.

One that does not apply to the run raises an `InputError` that says why.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..analysis.comparison import Comparison
from ..analysis.coupling import contacts, separation_for
from ..data import Data
from ..errors import InputError
from ..models.model import Model
from ..models.rbm import RBM
from ..models.rows import rows_for
from ..results.draws import Draws
from ..results.run import Run
from ..storage.files import PathLike
from .figures import figure_of, require_matplotlib
from .panels.agreement import agreement_panels
from .panels.contacts import contact_panels
from .panels.filters import N_SHOWN, chosen_units, filter_panels, rbm_of
from .panels.inputs import input_panels
from .panels.learning import learning_panels
from .panels.mixing import ladder_panels, path_panels, swap_panels, weight_panels
from .panels.samples import sample_panels
from .panels.timing import timing_panels
from .panels.traces import trace_panels
from .rows import rows_of, samples_of
from .sources import Result, as_result, folder_of, model_of, opened, training_data

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_learning(run: Run | PathLike) -> Figure:
    """The likelihood if it is known, the pseudo-likelihood and the free energy over the epochs."""
    return figure_of(learning_panels(as_result(run)))


def plot_traces(draws: Draws | PathLike) -> Figure:
    """The energy and the mean unit of the latest draws: traces and histograms."""
    return figure_of(trace_panels(as_result(draws)))


def plot_ladder(run: Run | Draws | PathLike) -> Figure:
    """The betas or rungs and the acceptance at each; for training, how they went over the epochs.

    Training on the trajectory shows its rungs, the drift of log Z and its learning rate.
    """
    return figure_of(ladder_panels(as_result(run)))


def plot_swaps(run: Run | Draws | PathLike) -> Figure:
    """The matrix of swaps between temperatures or rungs, and the sizes of the jumps."""
    return figure_of(swap_panels(as_result(run)))


def plot_paths(run: Run | Draws | PathLike) -> Figure:
    """The latest paths of a few chains through the temperatures or rungs."""
    return figure_of(path_panels(as_result(run)))


def plot_weights(run: Run | Draws | PathLike) -> Figure:
    """The share of MTw's estimate that each temperature or rung gave."""
    return figure_of(weight_panels(as_result(run)))


def plot_samples(
    source: Run | Draws | Model | PathLike, *, data: Data | ArrayLike | PathLike | None = None
) -> Figure:
    """Samples against data: images or site frequencies, moments, and principal components.

    Args:
        source: Draws; or a training run or an RBM, for which chains are annealed from noise, along
            its trajectory if it has one.
        data: Any rows that fit the model, such as held-out ones. By default, a stored training
            run's own if their file is still there, and else none.
    """
    require_matplotlib()
    found = opened(source)
    model = model_of(found)
    rows = _data_of(source, found, data)
    observed = None if rows is None else rows_of(rows)
    return figure_of(sample_panels(model, samples_of(found, data=observed), observed))


def plot_filters(
    source: Run | Draws | Model | PathLike,
    *,
    units: Iterable[int] | None = None,
    top: int | None = None,
) -> Figure:
    """The weights of an RBM's hidden units: as sequence logos in residue numbers, images or rows.

    Args:
        units: The hidden units to show, by their numbers from 0.
        top: Or how many of those with the largest weights. By default, 6 logos, 96 images or 24
            rows.
    """
    return figure_of(filter_panels(opened(source), units, top))


def plot_inputs(
    source: Run | Draws | Model | PathLike,
    *,
    data: Data | ArrayLike | PathLike | None = None,
    units: Iterable[int] | None = None,
    top: int | None = None,
) -> Figure:
    """Histograms of what the data's rows give an RBM's hidden units.

    Args:
        data: By default, a stored training run's own.
        units, top: As for `plot_filters`. By default, the 6 strongest.
    """
    model, rows = _rbm_and_data(source, data)
    shown = chosen_units(model, units, top, N_SHOWN)
    return figure_of(input_panels(model, shown, rows_of(rows), None))


def plot_contacts(
    source: Run | Draws | Model | PathLike,
    *,
    data: Data | ArrayLike | PathLike | None = None,
    min_separation: int | None = None,
    top: int | None = None,
    known: ArrayLike | None = None,
) -> Figure:
    """The map of an RBM's `analysis.contacts`, and its best pairs.

    Args:
        data: By default, a stored training run's own.
        min_separation: How far apart two sites must be to be ranked. By default, 5 in a sequence,
            and otherwise 1.
        top: How many pairs to mark. By default, as many as there are sites.
        known: (site, site), true where sites are known to touch. One triangle is enough.
    """
    model, rows = _rbm_and_data(source, data)
    count = model.n_visible if top is None else checks.whole_number("top", top)
    separation, touches = separation_for(model, min_separation), None
    if known is not None:
        touches = np.asarray(known)
        fits = touches.shape == (model.n_visible,) * 2 and touches.dtype.kind in "biuf"
        if not fits or len(np.unique(touches)) > 2:
            raise InputError(
                f"known is not a contact map; give {model.n_visible} × {model.n_visible} zeros "
                "and ones, such as distances < 8"
            )
        touches = (touches > 0) | (touches.T > 0)
    return figure_of(contact_panels(model, contacts(model, rows), separation, count, touches))


def plot_comparison(comparison: Comparison) -> Figure:
    """The means, pairs, activity and nearest neighbours in the result of `analysis.compare`."""
    if not isinstance(comparison, Comparison):
        raise InputError(
            f"{comparison!r:.60} is not a comparison; give the result of analysis.compare"
        )
    return figure_of(agreement_panels(comparison))


def plot_timing(run: Run | Draws | PathLike) -> Figure:
    """Where the time went."""
    return figure_of(timing_panels(as_result(run)))


def _data_of(source: Any, found: Result | Model, given: Any) -> Data | None:
    """The rows given, or else a stored training run's, if they can still be had."""
    if given is not None:
        return rows_for(model_of(found), given, "data")
    with suppress(InputError):
        if isinstance(found, Run):
            return training_data(found, folder_of(source), None)
    return None


def _rbm_and_data(source: Any, given: Any) -> tuple[RBM, Data]:
    require_matplotlib()
    model = rbm_of(found := opened(source))
    if (rows := _data_of(source, found, given)) is None:
        raise InputError("this plot needs rows, and no training data is at hand; pass data=...")
    return model, rows
