"""The contact map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...analysis.coupling import ranked_pairs
from ...analysis.sites import site_labels
from ...kernels.jit import Array
from ...models.rbm import RBM
from ..figures import Panel
from ..marks import BLUE, GREY, ORANGE, heat_map, label_units

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_N_LISTED = 5
_SIDE_POINTS = 260


def contact_panels(
    model: RBM, scores: Array, min_separation: int, top: int, known: Array | None = None
) -> list[Panel]:
    """All the scores, and the `top` pairs, over any `known` contacts."""
    first, second = (x[:top] for x in ranked_pairs(scores, min_separation))
    labels, title = site_labels(model), f"The best {len(first):,} pairs"
    is_right = np.ones(len(first), bool) if known is None else known[first, second]

    def square(axes: Axes) -> None:
        ends = (-0.5, model.n_visible - 0.5)
        axes.set(xlim=ends, ylim=ends[::-1], aspect="equal", anchor="W")
        label_units(axes.xaxis, model)
        label_units(axes.yaxis, model)

    def draw_scores(axes: Axes) -> None:
        most = scores[first[0], second[0]]  # neighbours' scores would dwarf the rest
        heat_map(axes, scores.clip(0, most if most > 0 else None), "score")
        square(axes)

    def draw_best(axes: Axes) -> None:
        if known is not None:
            axes.imshow(
                known, cmap="Greys", vmin=0, vmax=1, alpha=0.25 * known, interpolation="none"
            )
        axes.axline((0, 0), slope=1, color=GREY, lw=0.6)
        size = np.clip(0.7 * _SIDE_POINTS / model.n_visible, 1.5, 7)
        for chosen, colour in ((is_right, BLUE), (~is_right, ORANGE)):
            sites = first[chosen], second[chosen]
            axes.plot(np.hstack(sites), np.hstack(sites[::-1]), "o", color=colour, ms=size, mew=0)
        square(axes)

    pairs = zip(first[:_N_LISTED], second, strict=False)
    best = f"The best are {', '.join(f'{labels[i]} with {labels[j]}' for i, j in pairs)}."
    apart = f"Only sites at least {min_separation} apart are ranked. " * (min_separation > 1)
    if known is not None:
        title += f": {is_right.mean():.0%} are known (blue)"
    meaning = "The norm of each pair's couplings, less the average product."
    return [
        Panel("Contact scores", meaning, draw_scores, meaning, 4.2),
        Panel(title, best, draw_best, apart + best, 4.2),
    ]
