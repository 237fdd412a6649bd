"""A user's model made ready for the samplers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data import row_chunks
from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from .custom import CustomModel
from .packed import PackedTarget
from .reference import Reference
from .target import Sweeps, Workspace
from .user_code import UserCode, compiled
from .user_code_checks import require_finite, require_values

_COST_PER_UNIT = 200  # a guess, in additions, at what scalar code spends


@dataclass(eq=False)
class CustomTarget(PackedTarget):
    """Implements `Target`. The reference is uniform, since the sweep knows only β × energy."""

    reference: Reference
    code: UserCode
    parameters: tuple[Any, ...]
    n_noise: int
    offset: float = 0.0

    @classmethod
    def from_model(cls, model: CustomModel, reference: Reference) -> CustomTarget:
        """The path from `reference` to `model`."""
        return cls(reference, model._user_code, tuple(model.parameters), model.n_noise or 0)

    def pack(self, visible: Array, seed: int, streams: Array) -> Array:
        """The units are the whole state."""
        return visible

    def workspace(self, n_chains: int, threads: Threads, *, cache_bytes: int) -> Workspace:
        """Compile the user's code, so that no step has to."""
        streams, workspace = philox.streams(0), Workspace(threads)
        order = Sweeps(np.ones(1), streams, 0, range(1))
        self.sweep(self.reference.draw(0, streams), order, workspace)
        return workspace

    def sweep(self, states: Array, order: Sweeps, workspace: Workspace) -> Array:
        """The user's sweeps, in place. Returns the energies: (chain,)."""
        coding, loops = self.reference.coding, compiled(self.code, check_bounds=False)
        energies = np.empty(len(states))

        def sweep_share(_: int, part: slice) -> None:
            for chunk in row_chunks(part.stop - part.start, coding.n_bits + self.n_noise):
                at = slice(part.start + chunk.start, part.start + chunk.stop)
                values = coding.unpack(states[at])
                values, streams = np.ascontiguousarray(values), order.streams[at]
                for tick in order.ticks:
                    noise = philox.uniforms(order.seed, philox.SWEEP, tick, streams, self.n_noise)
                    loops.sweep(values, order.betas[at].copy(), noise, self.parameters)
                    require_values(coding, values)
                states[at] = coding.pack(values)
                loops.energies(values, self.parameters, energies[at])

        cost = _COST_PER_UNIT * coding.n_units * len(order.ticks)
        workspace.threads.split(len(states), sweep_share, cost=cost)
        return require_finite(energies)
