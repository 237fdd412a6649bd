"""Long steps for Gaussian visible units, which a Metropolis test then accepts or rejects.

Sweeps move real values by about their noise, which may be tiny beside their range, and they seldom
enter a small cluster that lies far out. The steps depend on the model alone, and each is as likely
as its opposite.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..kernels.jit import Array

N_UNIFORMS = 4
"""The random numbers that a step takes."""

_LENGTH, _MAX_LENGTH = 6.0, 200.0  # in the units' own spreads
_N_PLACES, _N_ITERATIONS = 31, 3
_ALONG_WEIGHTS, _FROM_CENTRE = 0.3, 0.4  # shares of the steps; the rest join two outer places


@dataclass(frozen=True, eq=False)
class Slides:
    """Steps of heavy-tailed length along a hidden unit's weights, and steps between likely modes.

    Attributes:
        directions: (hidden, visible), each unit's weights with a length of 1.
        places: (place, visible), the reference's mean and then the guesses at modes, as features.
    """

    directions: Array
    places: Array

    @classmethod
    def of(
        cls, rows: Array, biases: Array, centre: Array, mean_field_step: Callable[[Array], Array]
    ) -> Slides:
        """A unit that switches far from the `centre` marks a mode about twice as far out.

        `rows` are the weights, (hidden, visible), and `biases` are the hidden units'.
        """
        rows = rows.astype(np.float64, order="C")
        lengths = np.sqrt(np.square(rows).sum(axis=1)).clip(min=1e-30)
        directions = rows / lengths[:, None]
        inputs = (rows * centre).sum(axis=1) + biases
        distances = (-inputs / lengths).clip(-_MAX_LENGTH, _MAX_LENGTH)
        far = np.argsort(-np.abs(distances), kind="stable")[:_N_PLACES]
        places = np.vstack([centre, centre + 2 * distances[far, None] * directions[far]])
        for _ in range(_N_ITERATIONS):
            places = mean_field_step(places)
        return cls(directions, places)

    def steps(self, uniforms: Array) -> Array:
        """(chain, visible), from `N_UNIFORMS` for each chain."""
        kind, first, second, side = uniforms.T
        lengths = _LENGTH * (2 * side - 1) / (second + _LENGTH / _MAX_LENGTH)
        along = lengths[:, None] * _pick(self.directions, first)
        origins = _pick(self.places, second * (kind >= _ALONG_WEIGHTS + _FROM_CENTRE))
        jumps = np.where(side < 0.5, -1.0, 1.0)[:, None] * (_pick(self.places[1:], first) - origins)
        return np.where(kind[:, None] < _ALONG_WEIGHTS, along, jumps)


def _pick(rows: Array, uniforms: Array) -> Array:
    return rows[(uniforms * len(rows)).astype(np.int64)]
