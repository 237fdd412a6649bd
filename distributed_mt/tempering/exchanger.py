"""Runs a method's exchanges and estimator over many ladders, and keeps the counts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.swap_odds import padded, whole_lanes
from ..kernels.threads import Threads, shares
from ..settings.chains import ChainSettings
from .counter import Counter
from .diagnostics import Diagnostics
from .estimators import average_by_chain
from .gaps import Gaps, add_gaps
from .methods import method_named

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
        self._counter = Counter(ladders, from_hot)
        self._settings = settings
        self._method = method_named(settings.method, settings.pairing)
        self._streams = philox.streams(ladders)
        self._betas = padded(np.array(settings.betas))
        self._threads = threads
        self._unmoved, self._whole = (
            np.zeros((len(ladders), 1), np.int64),
            np.ones((len(ladders), 1)),
        )
        self._scratch = np.empty((threads.count, 2, len(self._betas) + 16))
        rule, attempts = self._method.rule, settings.n_exchanges
        self._noise_width = attempts * rule.noise_width(settings.n_temperatures) if rule else 0
        self._stride = max(1, _NOISE_AT_A_TIME // max(1, self._noise_width))
        self._runs = shares(attempts, max(1, min(attempts, settings.n_weighings)))
        self._reset_counts()

    @property
    def from_hot(self) -> Array:
        """As it stands."""
        return self._counter.from_hot

    def rearrange(self, step: int, energies: Array) -> Arrangement:
        """Exchange, and weigh. `energies` is (ladder, temperature)."""
        n_ladders, count = energies.shape
        if count == 1:  # on a small model, what follows would take longer than the sweeps
            self._counter.count_untempered()
            return Arrangement(self._unmoved, energies, self._whole)
        energies, weights = padded(energies), np.empty((n_ladders, count))
        sources = np.empty((n_ladders, count), np.int64)
        sources[:] = np.arange(count)

        def rearrange_share(thread: int, part: slice) -> None:
            if not self._settings.n_exchanges:
                self._method.estimator(
                    energies[part], self._betas, self._scratch[thread], weights[part]
                )
                return
            add_gaps(energies[part], self._betas, self._gaps[thread])
            for start in range(part.start, part.stop, self._stride):
                some = slice(start, min(start + self._stride, part.stop))
                self._exchange(
                    step, thread, energies[some], sources[some], weights[some], self._streams[some]
                )

        cost = 30 * (count + 30) * self._settings.n_exchanges
        self._threads.split(n_ladders, rearrange_share, cost=cost)
        self._counter.count(sources, weights)
        return Arrangement(sources, energies[:, :count], weights)

    def collect(self) -> tuple[Diagnostics, Gaps]:
        """The counts since the last call."""
        counts = self._counter.collect(*self._attempts.sum(axis=0))
        count = self._settings.n_temperatures
        gaps = Gaps(self._gaps.sum(axis=0)[:, :count], counts.n_steps * len(self._streams))
        self._reset_counts()
        return counts, gaps

    def _exchange(
        self,
        step: int,
        thread: int,
        energies: Array,
        sources: Array,
        weights: Array,
        streams: Array,
    ) -> None:
        """Make the attempts in fixed runs, and give each chain its mean weight after those."""
        rule, attempts = self._method.rule, self._settings.n_exchanges
        assert rule is not None
        noise = philox.uniforms(
            self._settings.seed, philox.EXCHANGE, step, streams, self._noise_width
        )
        noise, scratch = noise.reshape(len(noise), attempts, -1), self._scratch[thread]
        by_chain = np.zeros_like(weights) if len(self._runs) > 1 else None
        for run in self._runs:
            some = np.ascontiguousarray(noise[:, run.start : run.stop])
            rule.apply(
                energies, sources, self._betas, some,
                step * attempts + run.start, scratch[0], *self._attempts[thread],
            )  # fmt: skip
            self._method.estimator(energies, self._betas, scratch, weights)
            if by_chain is not None:
                average_by_chain(weights, sources, run.stop == attempts, len(self._runs), by_chain)

    def _reset_counts(self) -> None:
        count = self._settings.n_temperatures
        self._attempts = np.zeros((self._threads.count, 2, count, count), np.int64)
        self._gaps = np.zeros((self._threads.count, 2, whole_lanes(count)), np.int64)
