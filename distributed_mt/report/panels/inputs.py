"""How the rows spread over each hidden unit's input."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...analysis.scoring import hidden_inputs
from ...kernels.jit import Array
from ...models.rbm import RBM
from ...models.rows import to_data
from ..figures import Panel
from ..marks import histograms
from ..rows import Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def input_panels(model: RBM, units: Array, data: Rows | None, samples: Rows | None) -> list[Panel]:
    """A histogram for each of the hidden `units`, over the data, the samples or both."""

    def by_unit(rows: Rows | None) -> Any:
        if rows is None:
            return [None] * len(units)
        return hidden_inputs(model, to_data(model, model.coding.from_bits(rows.bits))).T[units]

    return list(map(_panel, units, by_unit(data), by_unit(samples)))


def _panel(unit: int, observed: Array | None, sampled: Array | None) -> Panel:
    def draw(axes: Axes) -> None:
        histograms(axes, observed, sampled)
        axes.set_xlabel("input")

    shown = next(x for x in (observed, sampled) if x is not None)
    description = f"Its input lies between {shown.min():.3g} and {shown.max():.3g}."
    return Panel(f"Hidden unit {unit}", description, draw, height=2.0)
