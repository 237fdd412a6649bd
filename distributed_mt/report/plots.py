"""The public plots. Each takes a result or its folder, and returns a new matplotlib figure.

One that does not apply to the run raises an `InputError` that says why.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ..data import Data
from ..errors import InputError
from ..models.model import Model
from ..models.rows import rows_for
from ..results.draws import Draws
from ..results.run import Run
from ..storage.files import PathLike
from .figures import figure_of, require_matplotlib
from .panels.filters import filter_panels
from .panels.learning import learning_panels
from .panels.mixing import ladder_panels, path_panels, swap_panels, weight_panels
from .panels.samples import sample_panels
from .panels.timing import timing_panels
from .panels.traces import trace_panels
from .rows import rows_of, samples_of
from .sources import as_result, folder_of, model_of, opened, training_data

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
    rows = None if data is None else rows_for(model, data, "data")
    if rows is None and isinstance(found, Run):
        with suppress(InputError):
            rows = training_data(found, folder_of(source), None)
    observed = None if rows is None else rows_of(rows)
    return figure_of(sample_panels(model, samples_of(found, data=observed), observed))


def plot_filters(source: Run | Draws | Model | PathLike) -> Figure:
    """The weights of an RBM's strongest hidden units: as images, sequence logos or rows."""
    return figure_of(filter_panels(opened(source)))


def plot_timing(run: Run | Draws | PathLike) -> Figure:
    """Where the time went."""
    return figure_of(timing_panels(as_result(run)))
