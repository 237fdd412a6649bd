"""`DBN`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..data import Data
from ..data.writing import require_place
from ..errors import InputError, ReliabilityWarning
from ..kernels import philox
from ..kernels.jit import Array
from ..models.propagation import downwards, layer_above, upwards
from ..models.rbm import RBM
from ..models.rows import as_table, rows_for, to_data
from ..results.run import Run
from ..runtime.placement import Placement
from ..settings.options.sampling import SampleOptions
from ..storage import model_file
from ..storage.files import PathLike
from ..storage.store import Store
from .given_models import as_rbm
from .sampling import checked, sample

_RESERVED_OPTIONS = ("clamp", "data", "init", "keep", "out", "overwrite", "checkpoint_every")


class DBN:
    """A Deep Belief Network: a stack of RBMs, each modelling the hidden units of the one below.

    Its distribution is that of the top RBM, passed down through p(v | h) of each of the others.

    Args:
        layers: From the data upwards: RBMs, their runs, or the paths of either. The first may
            have any kind of visible unit, and the others have binary ones, or Gaussian ones above
            continuous hidden units.
    """

    def __init__(self, layers: Iterable[RBM | Run | PathLike]) -> None:
        is_list = isinstance(layers, Iterable) and not isinstance(layers, str | os.PathLike)
        given = list(layers) if is_list else []
        if not given:
            raise InputError(
                f"layers={layers!r:.80} is not valid; give a list of one or more RBMs, or open a "
                "stored DBN with dmt.load"
            )
        self._layers = tuple(as_rbm(layer, f"layers[{at}]") for at, layer in enumerate(given))
        self._runs = tuple(layer if isinstance(layer, Run) else None for layer in given)
        if any(layer.temperature != 1 for layer in self._layers[:-1]):
            raise InputError("a layer below the top is at a temperature; give the model itself")
        for at, (below, above) in enumerate(pairwise(self._layers), 1):
            if above.coding != (wanted := layer_above(below.hidden_layer)):
                raise InputError(
                    f"layers[{at}] is {above!r}, which does not fit on {below!r}; give one with "
                    f"{wanted.n_units} {wanted.kind} visible units"
                )

    def __repr__(self) -> str:
        first, sizes = self._layers[0], (str(layer.n_hidden) for layer in self._layers)
        kind = "" if first.visible == "binary" else f" {first.visible}"
        return f"DBN({first.n_visible}{kind} visible, {' → '.join(sizes)} hidden)"

    @property
    def layers(self) -> tuple[RBM, ...]:
        """The RBMs, from the data upwards."""
        return self._layers

    @property
    def runs(self) -> tuple[Run | None, ...]:
        """The `Run` of each layer, or None for one that came from a model or a file."""
        return self._runs

    def features(self, data: Data | ArrayLike | PathLike, *, layer: int = -1) -> Array:
        """The mean of each hidden unit of `layers[layer]`, as float32.

        Each layer takes the means of the one below as its input. The result is (rows, hidden)
        for (rows, visible), or (hidden,) for a single row. It is the same on any machine.
        """
        depth, first = len(self._layers), self._layers[0]
        layer = checks.whole_number("layer", layer, least=-depth, most=depth - 1) % depth
        rows = rows_for(first, data, "data")
        for model in self._layers[: layer + 1]:
            rows = upwards(model, rows)
        _, is_single = as_table(first, data)
        return np.asarray(rows)[0] if is_single else np.asarray(rows)

    def sample(self, *, seed: int | None = SampleOptions.seed, **options: Any) -> Data:
        """Draw from the top RBM with `sample`, and then from each layer given the one above.

        Returns a row of visible units for each cold draw of the top RBM, ladder by ladder.

        Args:
            options: Those of `sample` that say how many draws to make, how chains move and where
                they run.

        Warns:
            ReliabilityWarning: If the top RBM's draws should not be trusted.
        """
        checks.left_out(options, _RESERVED_OPTIONS, "{} does not apply to a DBN's visible units")
        with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
            draws = sample(self._layers[-1], seed=seed, **options)
        states = checked(draws).states.reshape(-1, draws.model.n_visible)
        placement = Placement(cluster=options.get("cluster"), n_workers=options.get("n_workers"))
        threads = placement.local_threads()
        for at, model in reversed(list(enumerate(self._layers[:-1]))):
            branch = philox.derived_seed(draws.settings.seed, philox.DESCENTS + at)
            states = downwards(model, states, branch, threads)
        return to_data(self._layers[0], states)

    def save(self, path: PathLike, *, overwrite: bool = False, trajectory: bool = True) -> None:
        """Write the layers to exactly `path`, or to a URI, as one archive that `load` opens.

        Without each layer's `trajectory` the file is far smaller, and the top one harder to sample.
        """
        overwrite = checks.switch("overwrite", overwrite)
        is_whole = checks.switch("trajectory", trajectory)
        layers = [x if is_whole else replace(x, trajectory=()) for x in self._layers]
        store = Store(path)
        require_place(store, overwrite=overwrite)
        with store.writing() as file:
            model_file.write(file, model_file.stacked([x._contents() for x in layers]))
