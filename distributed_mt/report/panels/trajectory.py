"""The rungs of a trajectory, and how training laid them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...adaptation.on_trajectory import MAX_MISSED_SHARE
from ...models.rbm import RBM
from ...results.draws import Draws
from ...results.run import Run
from ...results.terms import terms_for
from ...results.verdict import MAX_DRIFT
from ..figures import Panel
from ..marks import curve
from .learning import by_epoch

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def rung_panel(draws: Draws) -> Panel:
    """The size of each rung's weights, from the model back to zero."""
    model = draws.model
    assert isinstance(model, RBM)
    sizes = np.array([np.sqrt(np.square(x.weights).mean()) for x in (*model.trajectory, model)])

    def draw(axes: Axes) -> None:
        curve(axes, np.arange(len(sizes)), sizes[::-1])
        axes.set(xlabel=terms_for(draws.settings).axis, ylabel="root mean square weight")

    description = f"{len(sizes)} rungs, whose weights go from {sizes[-1]:.3g} to 0."
    caption = "The rungs are the models that training passed through, from the latest back."
    return Panel("The trajectory", description, draw, caption)


def trail_panels(run: Run) -> list[Panel]:
    """By epoch: the rungs, the checks on the reservoir, and the learning rate that they allowed."""
    missed, rates = run._metric("missed_share"), run._metric("learning_rate")
    drifts = run._metric("log_partition_drift")
    checked = np.maximum.accumulate(np.where(drifts == 0, 0, np.arange(len(drifts))))
    drifts = np.where(drifts == 0, np.nan, drifts)[checked]  # held until the next check
    scheduled = np.array([run.settings.rate_in(epoch) for epoch in range(len(rates))])
    panels = by_epoch(
        run, "Rungs before the model", "rungs", {"their number": run._metric("n_rungs")},
        "A rung is pruned when its neighbours exchange well without it.", from_zero=True,
    ) + by_epoch(
        run, "Drift of log Z", "nats", {"it": drifts},
        "How far log Z rose when it was last checked from noise or the data. From the kept epoch "
        f"on, over {MAX_DRIFT:g} nat either way is a doubt.", limit=MAX_DRIFT,
    )  # fmt: skip
    if np.nansum(missed):
        panels += by_epoch(
            run, "Data in modes that the reservoir lacks", "%", {"the share": missed},
            "Chains that started from the data stayed where the reservoir has next to no draws. "
            f"From the kept epoch on, over {MAX_MISSED_SHARE:.0%} is a lost mode.", from_zero=True,
        )  # fmt: skip
    return panels + by_epoch(
        run, "Learning rate", "rate", {"scheduled": scheduled, "used": rates},
        "The rate backs off while the model moves faster than the rungs can follow.",
        from_zero=True,
    )  # fmt: skip
