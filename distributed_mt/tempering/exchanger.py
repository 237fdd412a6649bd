"""Runs a method's exchanges and estimator over many ladders, and counts what they did."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels import philox
from ..kernels.jit import Array
from ..kernels.swap_odds import whole_lanes
from ..kernels.threads import Threads, shares
from .counter import Counter
from .diagnostics import Diagnostics
from .estimators import average_by_chain
from .gaps import N_SUMS, Gaps
from .methods import Method
from .paths.path import Path
from .ratios import SwapRatios

_NOISE_AT_A_TIME = 1 << 16


@dataclass(frozen=True, eq=False)
class Arrangement:
    """The ladders after a step's exchanges. Every array is (ladder, temperature, ...).

    Attributes:
        sources: The slot that each slot's chain came from.
        scores: That chain's score.
        weights: Its weight in the method's estimate.
    """

    sources: Array
    scores: Array
    weights: Array


class Exchanger:
    """The exchanges of some ladders. `from_hot` is as in `ChainState`.

    A step makes `n_attempts` on each ladder, during which it weighs the chains `n_weighings` times.
    """

    def __init__(
        self,
        path: Path,
        method: Method,
        ladders: range,
        from_hot: Array,
        threads: Threads,
        *,
        seed: int,
        n_attempts: int,
        n_weighings: int,
    ) -> None:
        self._path, self._method, self._threads = path, method, threads
        self._seed, self._n_attempts, self._n_slots = seed, n_attempts, from_hot.shape[1]
        self._counter = Counter(ladders, from_hot)
        self._streams = philox.streams(ladders)
        self._unmoved = np.zeros((len(ladders), 1), np.int64)
        self._full_weight = np.ones((len(ladders), 1))
        # The extra entries keep two threads off one cache line.
        self._scratch = np.empty((threads.count, 2, whole_lanes(self._n_slots) + 17))
        rule = method.rule
        self._noise_width = n_attempts * rule.noise_width(self._n_slots) if rule else 0
        self._stride = max(1, _NOISE_AT_A_TIME // max(1, self._noise_width))
        self._rounds = shares(n_attempts, max(1, min(n_attempts, n_weighings)))
        self._reset_counts()

    @property
    def from_hot(self) -> Array:
        """A copy of `from_hot` after the latest step."""
        return self._counter.from_hot

    def rearrange(self, step: int, scores: Array) -> Arrangement:
        """Exchange the chains, and find their weights. `scores` is (ladder, temperature, ...)."""
        n_ladders, count = scores.shape[:2]
        if count == 1:  # on a small model, what follows would take longer than the sweeps
            self._counter.count_untempered()
            return Arrangement(self._unmoved, scores, self._full_weight)
        ratios, weights = self._path.swap_ratios(scores), np.empty((n_ladders, count))
        sources = np.empty((n_ladders, count), np.int64)
        sources[:] = np.arange(count)

        def rearrange_share(thread: int, part: slice) -> None:
            if not self._n_attempts:
                self._method.estimator(
                    ratios.of_ladders(part), self._scratch[thread], weights[part]
                )
                return
            self._path.add_gaps(ratios.of_ladders(part), self._gaps[thread])
            for start in range(part.start, part.stop, self._stride):
                some = slice(start, min(start + self._stride, part.stop))
                self._exchange(
                    step, thread, ratios.of_ladders(some), sources[some], weights[some],
                    self._streams[some],
                )  # fmt: skip

        self._threads.split(n_ladders, rearrange_share, cost=30 * (count + 30) * self._n_attempts)
        self._counter.count(sources, weights)
        return Arrangement(sources, ratios.scores[:, :count], weights)

    def collect(self) -> tuple[Diagnostics, Gaps]:
        """The counts since the last call."""
        attempts, *of_other_threads = self._attempts
        for others in of_other_threads:  # few pairs of a long ladder are ever proposed
            made = others.nonzero()
            attempts[made] += others[made]
        counts = self._counter.collect(*attempts)
        sums = self._gaps.sum(axis=0)[:, : self._n_slots]
        self._reset_counts()
        return counts, Gaps(sums, counts.n_steps * len(self._streams))

    def _exchange(
        self,
        step: int,
        thread: int,
        ratios: SwapRatios,
        sources: Array,
        weights: Array,
        streams: Array,
    ) -> None:
        """Make the attempts in rounds, and give each chain the mean of its weights after each."""
        rule, attempts = self._method.rule, self._n_attempts
        assert rule is not None
        noise = philox.uniforms(self._seed, philox.EXCHANGE, step, streams, self._noise_width)
        noise, scratch = noise.reshape(len(noise), attempts, -1), self._scratch[thread]
        by_chain = np.zeros_like(weights) if len(self._rounds) > 1 else None
        for some in self._rounds:
            rule.apply(
                ratios, sources, np.ascontiguousarray(noise[:, some.start : some.stop]),
                step * attempts + some.start, scratch[0], self._attempts[thread],
            )  # fmt: skip
            self._method.estimator(ratios, scratch, weights)
            if by_chain is not None:
                is_last = some.stop == attempts
                average_by_chain(weights, sources, is_last, len(self._rounds), by_chain)

    def _reset_counts(self) -> None:
        count = self._n_slots
        self._attempts = [np.zeros((2, count, count), np.int64) for _ in range(self._threads.count)]
        self._gaps = np.zeros((self._threads.count, N_SUMS, whole_lanes(count)), np.int64)
