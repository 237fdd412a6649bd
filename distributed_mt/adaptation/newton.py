"""A damped Newton step on the weights between the two layers' leading principal directions.

Those weights set both how much each mode weighs and how far apart the modes lie. The preconditioner
shortens steps to suit the first, which is stiff, and so the second would take far longer than a run
to settle. A population's own covariance tells the two apart.
"""

from __future__ import annotations

import numpy as np

from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.optimiser import Arrays
from ..learning.principal_directions import Directions
from ..learning.start import parameters_of
from ..models.parameters import Panels
from .moment_matching import MomentMatcher, moments_of, shortened
from .order_parameters import OrderParameters, bit_means, tilt_terms
from .population import Population

N_ROWS = 4096
"""The rows of the data, and the draws, that a step rests on."""

_MAX_DIRECTIONS = 7
_DAMPING = 0.2  # with so few moments, the ridge need not be above the soft curvatures
_MAX_SCALE = 0.2  # along a direction that is scaled by more, the gradient is quick enough


def newton_step(
    population: Population, directions: tuple[Directions, Directions], rows: Array, threads: Threads
) -> Arrays | None:
    """The change to the parameters of the population's model, or None if none is called for."""
    visible = directions[0].vectors[directions[0].scales[:-1] < _MAX_SCALE][:_MAX_DIRECTIONS]
    hidden = directions[1].vectors[:_MAX_DIRECTIONS]
    if not len(visible) or not len(hidden):
        return None
    model, split = population.model, rows.shape[1]
    parameters = Panels.from_arrays(*parameters_of(model))
    samples = rows, population.draws(N_ROWS)[:, :split]
    hidden_means = [parameters.hidden_means(x, threads) for x in samples]
    lower = OrderParameters.along(visible, slice(0, split), bit_means(rows))
    upper = OrderParameters.along(hidden, slice(split, None), hidden_means[0].mean(axis=0))
    on_data, on_model = (
        (lower.at(x, threads), upper.of_centred([means - upper.means], threads))
        for x, means in zip(samples, hidden_means, strict=True)
    )
    even = np.ones(N_ROWS)
    matcher = MomentMatcher(*on_model, even, threads)
    tilt = matcher.tilt_for(moments_of(*on_data, even, threads), 0 * even, _DAMPING)
    # Half as far as the sample could vouch for, so that chains still swap with the reservoir.
    tilt *= shortened(even, 2 * matcher.gains(tilt))
    return tilt_terms(lower, upper, tilt, model._shape, threads)
