"""The result of sampling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..kernels import bits
from ..kernels.jit import Array
from ..models.rbm import RBM
from ..roles.timing import Timing
from ..tempering.diagnostics import Diagnostics
from ..tempering.recorder import DrawBlock, SampleSettings
from ..tempering.state import ChainState
from .summary import chain_lines, time_lines

_VALUES_AT_A_TIME = 1 << 21


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Draws:
    """Draws from a model. Those in a folder are read only when they are asked for.

    Attributes:
        model: The model that was sampled.
        settings: The settings, with every default resolved.
        diagnostics: The exchanges after warm-up.
        final_state: Where the chains ended. Pass it as `init` to go on from there.
        timing: Where the time went.
        status: As for `Run`.
        out: Its folder, if it has one.
    """

    model: RBM
    settings: SampleSettings
    diagnostics: Diagnostics
    final_state: ChainState
    timing: Timing
    status: str
    out: str | None
    _layout: str | None
    _sums: Array
    _blocks: Sequence[Callable[[], DrawBlock]]

    def __repr__(self) -> str:
        size = f"{self.n_draws} draws from each of {self.settings.n_ladders} ladders"
        return f"Draws({self.model}, {self.settings.method}, {size}, {self.status})"

    @property
    def n_draws(self) -> int:
        """Draws per ladder so far."""
        return self.settings.draws_before(self.final_state.step)

    @property
    def betas(self) -> Array:
        """(temperature,), coldest first."""
        return np.array(self.settings.betas)

    @cached_property
    def states(self) -> Array:
        """(ladder, draw, unit), int8: the cold chain's visible units."""
        return self._unpacked(self._gather("states", "cold", lambda block: block.visible[:, :, 0]))

    @cached_property
    def energies(self) -> Array:
        """(ladder, draw): the cold chain's energy E(v, h)."""
        return self._gather("energies", "cold", lambda block: block.energies[:, :, 0])

    @cached_property
    def all_states(self) -> Array:
        """(ladder, draw, temperature, unit), int8. Needs `keep="all"`."""
        return self._unpacked(self._gather("all_states", "all", lambda block: block.visible))

    @cached_property
    def all_energies(self) -> Array:
        """(ladder, draw, temperature). Needs `keep="all"`."""
        return self._gather("all_energies", "all", lambda block: block.energies)

    @cached_property
    def weights(self) -> Array:
        """(ladder, draw, temperature): the weights of `all_states`, which sum to 1 in each draw."""
        return self._gather("weights", "all", lambda block: block.weights)

    def mean(self) -> Array:
        """(unit,): the visible units' means, by the method's estimator. It needs no kept draws."""
        self._require("mean", "none")
        count = self.n_draws * self.settings.n_ladders
        return np.minimum(self._sums[: self.model.n_visible] / count, 1.0)

    def expectation(self, function: Callable[[Array], ArrayLike]) -> Array:
        """The mean of a function of the visible units, by the method's estimator.

        `function` takes integer states, (rows, unit), and returns one result per row, (rows, ...).
        MTw weighs every temperature, so it needs `keep="all"`.
        """
        weighted = self.settings.method == "mtw" and self.settings.n_temperatures > 1
        self._require("expectation", "all" if weighted else "cold")
        total, stride, rows = np.float64(0), 2, _WeightedRows(self._blocks)
        while batch := rows.take(stride):
            visible, weights = batch
            states = self._unpacked(visible).astype(np.int64)
            values = np.asarray(function(states))
            if values.shape[:1] != (len(states),):
                raise InputError(
                    f"the function turned states of shape {states.shape} into {values.shape}; "
                    "make it return one result per row, as lambda v: v.sum(axis=1) does"
                )
            total = total + np.einsum("r,r...->...", weights, values)
            stride = max(2, _VALUES_AT_A_TIME // max(values[0].size, states.shape[1]))
        return np.asarray(total / (self.n_draws * self.settings.n_ladders))[()]

    def summary(self) -> str:
        """A few lines on the draws, the mixing and where the time went."""
        headline = (
            f"Sampled: {self.model} by {self.settings.method}, {self.n_draws:,} draws from each "
            f"of {self.settings.n_ladders:,} ladders, {self.status}"
        )
        could_use_ladders = self._layout != "ladders" and self.settings.n_ladders > 1
        times = time_lines(self.timing, could_use_ladders=could_use_ladders)
        return "\n".join([headline, *chain_lines(self.settings, self.diagnostics), *times])

    def _some_states(self, count: int) -> Array:
        """Up to `count` cold states, spread over the latest draws, without reading them all."""
        cold = [load().visible[:, :, 0] for load in self._blocks[-4:]]
        pool = np.concatenate(cold) if cold else self.final_state.packed[None, :, 0]
        size = pool.shape[0] * pool.shape[1]
        picks = np.linspace(0, size - 1, min(count, size)).astype(np.int64)
        return self._unpacked(pool[picks % len(pool), picks // len(pool)])

    def _require(self, name: str, keep: str) -> None:
        levels = ("none", "cold", "all")
        if levels.index(self.settings.keep) < levels.index(keep):
            raise InputError(
                f"{name} needs more than keep={self.settings.keep!r} kept for "
                f"method={self.settings.method!r}; sample with keep={keep!r}"
            )
        if not self.n_draws:
            raise InputError("this run has no draws yet; let it go on, or resume it")

    def _gather(self, name: str, keep: str, part: Callable[[DrawBlock], Array]) -> Array:
        self._require(name, keep)
        return np.concatenate([part(load()).swapaxes(0, 1).copy() for load in self._blocks], axis=1)

    def _unpacked(self, packed: Array) -> Array:
        return bits.unpack(packed, self.model.n_visible).view(np.int8)


class _WeightedRows:
    """The states that have any weight, in batches that do not depend on where blocks end.

    Blocks end where the clock said so, and a float sum must not.
    """

    def __init__(self, blocks: Sequence[Callable[[], DrawBlock]]) -> None:
        self._blocks = iter(blocks)
        self._visible, self._weights = np.empty((0, 0), np.uint64), np.empty(0)

    def take(self, count: int) -> tuple[Array, Array] | None:
        """The next `count` packed states and their weights, or as many as are left."""
        while len(self._weights) < count and (load := next(self._blocks, None)):
            block = load()
            counted = block.weights > 0
            left = self._visible.reshape(len(self._weights), block.visible.shape[-1])
            self._visible = np.concatenate([left, block.visible[counted]])
            self._weights = np.concatenate([self._weights, block.weights[counted]])
        batch = self._visible[:count], self._weights[:count]
        self._visible, self._weights = self._visible[count:], self._weights[count:]
        return batch if len(batch[1]) else None
