"""Where the time went."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from ...errors import InputError
from ..figures import Panel
from ..marks import BLUE
from ..sources import Result, why_empty

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def timing_panels(result: Result) -> list[Panel]:
    """A bar for each activity."""
    total = result.timing.total
    if not total:
        raise InputError(why_empty(result) or "no step has been timed")
    seconds = {name: x for name, x in asdict(result.timing).items() if x}
    labels = [f"{x:,.{2 if total < 10 else 1}f} s, {x / total:.0%}" for x in seconds.values()]

    def draw(axes: Axes) -> None:
        bars = axes.barh(list(seconds), list(seconds.values()), color=BLUE, height=0.6)
        axes.bar_label(bars, labels, padding=4)
        axes.set(xlim=(0, 1.4 * max(seconds.values())), xticks=[])
        axes.spines["bottom"].set_visible(False)
        axes.invert_yaxis()

    description = "; ".join(f"{name} {label}" for name, label in zip(seconds, labels, strict=True))
    return [Panel(f"{total:,.1f} seconds in all", f"{description}.", draw, height=1.7)]
