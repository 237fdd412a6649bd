"""The preconditioned gradient, which takes short steps where the units vary most.

The weights of a model's modes depend steeply on the parameters along the principal directions of
the two layers, so plain steps make them oscillate. With centres c, biases' gradients g and the
weights' gradient G, the centred gradient is C = G - g_v c_hᵀ - c_v g_hᵀ. It becomes P_v C P_h, and
the biases' gradients become P_v g_v and P_h g_h, where P scales a layer as its `Directions` say.
"""

from __future__ import annotations

import numpy as np

from ..kernels.bits import WORD, words
from ..kernels.jit import Array
from ..kernels.linear_algebra import subtract_projections
from ..kernels.memory import aligned
from ..kernels.preconditioning import (
    MAX_SUM,
    TILE,
    centre_and_shrink_columns,
    shrink_rows_and_uncentre,
)
from ..kernels.threads import Threads
from ..models.parameters import Panels
from .principal_directions import Directions


class _Scaling:
    """One layer's P, as `scale` × (I - `vectors`ᵀ diag(`shares`) `vectors`), with padded rows."""

    def __init__(self, directions: Directions) -> None:
        self.count, n_units = directions.vectors.shape
        self.vectors = aligned((self.count, WORD * words(n_units)), np.float32, zeroed=True)
        self.vectors[:, :n_units] = directions.vectors
        self.scale = directions.scales[-1]
        self.shares = 1 - directions.scales[:-1] / self.scale

    def apply(self, vector: Array) -> None:
        subtract_projections(vector, self.vectors, self.shares)
        vector *= self.scale


class Preconditioner:
    """Rewrites a gradient so that a centred step along it is the preconditioned step."""

    def __init__(self, visible: Directions, hidden: Directions, threads: Threads) -> None:
        self._visible, self._hidden, self._threads = _Scaling(visible), _Scaling(hidden), threads
        self._is_identity = bool((visible.scales == 1).all() and (hidden.scales == 1).all())
        self._visible_columns = np.ascontiguousarray(visible.vectors.T)
        count, n_panels = self._hidden.count, words(hidden.vectors.shape[1])
        self._hidden_panels = aligned((n_panels, count, WORD), np.float32)
        self._hidden_panels[:] = self._hidden.vectors.reshape(count, n_panels, WORD).swapaxes(0, 1)
        self._column_scratch = aligned((threads.count, self._visible.count, WORD), np.float32)
        self._row_scratch = aligned((threads.count, TILE, count), np.float32)

    def apply(self, gradient: Panels, centres: Array) -> None:
        """Precondition the int32 `gradient` in place. What would overflow saturates.

        `centres` are float32, padded as `gradient.units` is. They must be those that the step will
        centre with, or zeros if it does not centre.
        """
        if self._is_identity:
            return
        visible, hidden, sums = self._visible, self._hidden, gradient.pairs
        n_panels, split, _ = sums.shape
        slopes = gradient.units.astype(np.float32)
        scaled = slopes.copy()
        visible.apply(scaled[:split])
        hidden.apply(scaled[split:])
        gradient.units[:] = np.rint(scaled.clip(-MAX_SUM, MAX_SUM))
        new_slopes = gradient.units.astype(np.float32)

        def shrink_columns(thread: int, panels: slice) -> None:
            centre_and_shrink_columns(
                sums, panels.start, panels.stop, centres, slopes,
                self._visible_columns, visible.shares, self._column_scratch[thread],
            )  # fmt: skip

        def shrink_rows(thread: int, rows: slice) -> None:
            shrink_rows_and_uncentre(
                sums, rows.start, rows.stop, centres, new_slopes, self._hidden_panels,
                hidden.shares, visible.scale * hidden.scale, self._row_scratch[thread],
            )  # fmt: skip

        column_cost, row_cost = 2 * visible.count + 4, 2 * hidden.count + 4
        self._threads.split(n_panels, shrink_columns, cost=column_cost * split * WORD)
        self._threads.split(gradient.n_visible, shrink_rows, cost=row_cost * n_panels * WORD)
