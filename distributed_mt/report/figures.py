"""Panels, and the matplotlib figures that hold them. pyplot tracks none of the figures."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMN_INCHES = 4.7


@dataclass(frozen=True)
class Panel:
    """One plot, yet to be drawn.

    Attributes:
        description: What it shows, with the figures that matter: its alt text.
        caption: How to read it, if its section does not say.
        height: Its height in inches.
        is_wide: Whether it takes both columns.
    """

    title: str
    description: str
    draw: Callable[[Axes], object]
    caption: str = ""
    height: float = 3.0
    is_wide: bool = False


def require_matplotlib() -> None:
    """Raise unless plots can be drawn."""
    if importlib.util.find_spec("matplotlib") is None:
        raise ModuleNotFoundError(
            "reports and plots need matplotlib; run: pip install 'distributed-mt[report]'",
            name="matplotlib",
        )


def figure_of(panels: Sequence[Panel]) -> Figure:
    """The panels in up to two columns, with an axes each."""
    require_matplotlib()
    from matplotlib.figure import Figure

    rows: list[list[Panel]] = []
    for panel in panels:
        if rows and len(rows[-1]) == 1 and not (rows[-1][0].is_wide or panel.is_wide):
            rows[-1].append(panel)
        else:
            rows.append([panel])
    n_columns = 2 if len(panels) > 1 or panels[0].is_wide else 1
    heights = [max(panel.height for panel in row) for row in rows]
    figure = Figure((n_columns * _COLUMN_INCHES, sum(heights)), layout="constrained")
    grid = figure.add_gridspec(len(rows), n_columns, height_ratios=heights)
    for down, row in enumerate(rows):
        for across, panel in enumerate(row):
            axes = figure.add_subplot(grid[down, :] if panel.is_wide else grid[down, across])
            axes.spines[["top", "right"]].set_visible(False)
            axes.set_title(panel.title, loc="left", parse_math=False, usetex=False)
            panel.draw(axes)
    return figure
