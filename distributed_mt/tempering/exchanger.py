"""Runs a method's exchanges and estimator over many ladders, and keeps the counts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.swap_odds import padded
from ..kernels.threads import Threads
from .diagnostics import EFFECTIVE_UNIT, Diagnostics
from .methods import method_named
from .settings import ChainSettings

_NOISE_AT_A_TIME = 1 << 16


@dataclass(frozen=True, eq=False)
class Arrangement:
    """The ladders after a step's exchanges. Every array is (ladder, temperature).

    Attributes:
        sources: The slot that each slot's chain came from.
        energies: Its energy U.
        weights: Its weight in the method's estimate.
    """

    sources: Array
    energies: Array
    weights: Array


class Exchanger:
    """The exchanges of some ladders. `from_hot` is as in `ChainState`."""

    def __init__(
        self, settings: ChainSettings, ladders: range, from_hot: Array, threads: Threads
    ) -> None:
        self.from_hot = from_hot
        self._settings = settings
        self._method = method_named(settings.method, settings.pairing)
        self._streams = philox.streams(ladders)
        self._betas = padded(np.array(settings.betas))
        self._threads = threads
        self._scratch = np.empty((threads.count, 2, len(self._betas) + 16))
        self._reset_counts()

    def rearrange(self, step: int, energies: Array) -> Arrangement:
        """Exchange, then weigh. `energies` is (ladder, temperature)."""
        n_ladders, count = energies.shape
        energies, weights = padded(energies), np.empty((n_ladders, count))
        sources = np.empty((n_ladders, count), np.int64)
        sources[:] = np.arange(count)

        def rearrange_share(thread: int, part: slice) -> None:
            if self._settings.n_exchanges:
                self._exchange(step, thread, energies[part], sources[part], self._streams[part])
            self._method.estimator(
                energies[part], self._betas, self._scratch[thread], weights[part]
            )

        cost = 30 * (count + 30) * self._settings.n_exchanges
        self._threads.split(n_ladders, rearrange_share, cost=cost)
        self._count(sources, weights)
        return Arrangement(sources, energies[:, :count], weights)

    def collect(self) -> Diagnostics:
        """The counts since the last call."""
        proposals, swaps = self._attempts.sum(axis=0)
        counts = Diagnostics(proposals, swaps, self._returns, self._n_steps, self._effective_sum)
        self._reset_counts()
        return counts

    def _exchange(
        self, step: int, thread: int, energies: Array, sources: Array, streams: Array
    ) -> None:
        rule, attempts = self._method.rule, self._settings.n_exchanges
        assert rule is not None
        width = attempts * rule.noise_width(sources.shape[1])
        stride = max(1, _NOISE_AT_A_TIME // width)
        for start in range(0, len(sources), stride):
            part = slice(start, start + stride)
            noise = philox.uniforms(
                self._settings.seed, philox.EXCHANGE, step, streams[part], width
            )
            rule.apply(
                energies[part], sources[part], self._betas, noise.reshape(len(noise), attempts, -1),
                step * attempts, self._scratch[thread, 0], *self._attempts[thread],
            )  # fmt: skip

    def _count(self, sources: Array, weights: Array) -> None:
        self._n_steps += 1
        effective = EFFECTIVE_UNIT / np.square(weights).sum(axis=1)
        self._effective_sum += int((effective + 0.5).astype(np.int64).sum())
        if sources.shape[1] > 1:
            self.from_hot = self.from_hot[np.arange(len(sources))[:, None], sources]
            self._returns += int(np.count_nonzero(self.from_hot[:, 0]))
            self.from_hot[:, 0], self.from_hot[:, -1] = False, True

    def _reset_counts(self) -> None:
        count = self._settings.n_temperatures
        self._attempts = np.zeros((self._threads.count, 2, count, count), np.int64)
        self._returns = self._n_steps = self._effective_sum = 0
