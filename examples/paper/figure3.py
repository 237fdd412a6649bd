"""Fig. 3: which temperatures swap while MT trains, and how far chains jump.

The run is Table 1's first by MT. The figure shows its second half, since jumps are easier early on,
while the weights are small.
"""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from . import pilots
from .command import launch, parse
from .output import new_figure, write_figure, write_table
from .training import train_all, trained


def jumps(swaps: np.ndarray) -> np.ndarray:
    """The swaps that span 1, 2, … slots, from their symmetric matrix."""
    return np.array([swaps.trace(size) for size in range(1, len(swaps))])


def crossings(swaps: np.ndarray) -> np.ndarray:
    """The swaps that cross the gap after the first 1, 2, … slots. A dip is a bottleneck."""
    return np.array([swaps[:gap, gap:].sum() for gap in range(1, len(swaps))])


def plot(swaps: np.ndarray) -> Figure:
    figure = new_figure(11)
    matrix, sizes, gaps = figure.subplots(1, 3)
    figure.colorbar(matrix.imshow(swaps, norm=LogNorm()), ax=matrix)
    matrix.set(title="Swaps between two slots", xlabel="Slot (0 is cold)", ylabel="Slot")
    slots = np.arange(1, len(swaps))
    sizes.bar(slots, jumps(swaps), width=1, log=True)
    sizes.set(title="Swaps by size", xlabel="Slots spanned")
    gaps.plot(slots, crossings(swaps))
    gaps.set(title="Swaps across each gap", xlabel="Slots on its cold side", ylim=(0, None))
    return figure


def main() -> None:
    scale, setup = parse(__doc__, pilots.PilotedScale(), pilots.QUICK)
    recipe = pilots.best_recipe("MT", pilots.run_pilots(["MT"], scale, setup), scale)
    if recipe.halfway == recipe.epochs:
        raise SystemExit("One epoch has no second half; give --epochs 2 or more.")
    train_all([recipe], setup)
    early, swaps = (
        trained(recipe, setup, epoch).diagnostics.swap_matrix
        for epoch in (recipe.halfway, recipe.epochs)
    )
    swaps = swaps - early
    header = "slots", "swaps_of_that_size", "swaps_across_that_gap", "first_half_of_that_size"
    rows = zip(range(1, len(swaps)), jumps(swaps), crossings(swaps), jumps(early), strict=True)
    write_table("figure3", header, rows, setup)
    write_figure("figure3", plot(swaps), setup)


if __name__ == "__main__":
    launch(main)
