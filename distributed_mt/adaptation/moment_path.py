"""A path to an RBM along which its modes split gradually, and keep about the data's weights.

It averages moments, not parameters (Grosse, Maddison and Salakhutdinov), but only those of the
order parameters u(v) and g(h). At β the energy is that of the temperature path less uᵀ K g, with a
tilt K at which u and g have the data's means, and β times the data's covariance. The first modes
to form therefore cannot crowd out the rest. The last stretch takes the tilt away.

The data only shapes the way. Whatever it is, the path ends at the model itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..data import Data
from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..learning.batches import binarise, epoch_of
from ..models.rbm import RBM
from ..models.reference import Reference
from ..models.trajectory import bare
from .clusters import N_ROWS, Clusters
from .moment_matching import MomentMatcher, effective_share, moments_of, shortened
from .order_parameters import order_parameters, tilt_terms
from .population import Population, PopulationAnnealer
from .rungs import Rungs

N_CHAINS_FROM_DATA, _SWEEPS_FROM_DATA = 4096, 16
_POPULATION = 2048
_MIN_STRIDE, _MAX_STRIDE, _GROWTH = 1 / 128, 1 / 16, 1.5  # in β
_EASY_EFFECTIVE_SHARE = 0.55
_MAX_STEPS = 160  # after which the rest of the way is straight
_MAX_CORRECTION = 300.0  # likewise: a population that needs more has collapsed into one state
_PREDICTION = 0.5  # the share of the tilt's last slope that the next step starts from


def with_trajectory(
    model: RBM, data: Data, seed: int, threads: Threads, on_step: Callable[[float], None]
) -> RBM:
    """The model, with as many rungs of its `MomentPath` as it needs. `on_step` is told each β."""
    seed = philox.derived_seed(seed, philox.BUILDING)
    chosen = np.resize(epoch_of(data, seed, philox.START, 0), N_CHAINS_FROM_DATA)
    rows = binarise(data, chosen, seed, philox.START, 1)
    return with_trajectory_from_rows(model, rows, seed, threads, on_step)


def with_trajectory_from_rows(
    model: RBM, rows: Array, seed: int, threads: Threads,
    on_step: Callable[[float], None] = lambda _: None,
) -> RBM:  # fmt: skip
    """`with_trajectory`, given `N_CHAINS_FROM_DATA` packed rows."""
    uniform = Reference.uniform(model.coding, model.n_hidden)
    annealer = PopulationAnnealer(uniform, seed, threads, Clusters.of(rows[:N_ROWS]))
    from_data = np.pad(rows, ((0, 0), (0, bits.words(model.n_hidden))))
    annealer.sweep(model, from_data, _SWEEPS_FROM_DATA)
    path = MomentPath(model, from_data, annealer, seed, threads)
    rungs = Rungs.of(path.populations(on_step), annealer).towards(bare(model), annealer)
    return replace(model, trajectory=rungs.models[:-1])


class MomentPath:
    """`from_data` are whole states of `model`, in the modes that the data is in."""

    def __init__(
        self,
        model: RBM,
        from_data: Array,
        annealer: PopulationAnnealer,
        seed: int,
        threads: Threads,
    ) -> None:
        self._model, self._form = model, model._in_bits()
        self._annealer, self._threads = annealer, threads
        n_bits, n_hidden = model._shape
        self._lower, self._upper = order_parameters(from_data, n_bits, seed, threads)
        self._reference = Reference.from_base_rates(
            model.coding, self._lower.means[:n_bits], self._upper.means[:n_hidden]
        )
        self._moments = moments_of(*self._features(from_data), np.ones(len(from_data)), threads)

    def populations(self, on_step: Callable[[float], None]) -> Iterator[Population]:
        """Those on the way from zero weights to β = 1, where the model is still tilted."""
        beta, stride = 0.0, _MIN_STRIDE
        tilt, slope = np.zeros((2, *self._moments.shape))
        yield (population := self._annealer.start(self._at(beta, tilt), _POPULATION))
        for _ in range(_MAX_STEPS):
            step = min(stride, 1 - beta)
            guess = _PREDICTION * step * slope
            correction, gains = self._correction(population, beta + step, tilt + guess)
            if not np.abs(correction).max() <= _MAX_CORRECTION:
                return
            part, slope = shortened(population.weights, gains), (guess + correction) / step
            beta, tilt = beta + part * step, tilt + part * step * slope
            slope *= part  # one that went too far must not be built on, or the tilt runs away
            is_easy = effective_share(population.weights, gains) > _EASY_EFFECTIVE_SHARE
            stride = min(_MAX_STRIDE, max(_MIN_STRIDE, stride * (_GROWTH if is_easy else part)))
            *between, population = self._annealer.towards(population, self._at(beta, tilt))
            yield from (*between, population)
            on_step(beta)
            if beta > 1 - _MIN_STRIDE:
                return

    def _correction(self, population: Population, beta: float, tilt: Array) -> tuple[Array, Array]:
        """What `tilt` lacks at `beta`, and what each chain's log weight gains on the way there."""
        states, model, sweep = population.states.copy(), self._at(beta, tilt), self._annealer.sweep
        works = sweep(population.model, states, 0) - sweep(model, states, 0)
        sweep(model, states, 1)  # the works sum out the hidden units, so those are drawn anew
        matcher = MomentMatcher(*self._features(states), population.weights, self._threads)
        target = beta * self._moments
        target[0, 0] = 1
        correction = matcher.tilt_for(target, works)
        return correction, works + matcher.gains(correction)

    def _features(self, states: Array) -> tuple[Array, Array]:
        return self._lower.at(states, self._threads), self._upper.at(states, self._threads)

    def _at(self, beta: float, tilt: Array) -> RBM:
        form, reference, shape = self._form, self._reference, self._model._shape
        weights, visible, hidden = tilt_terms(self._lower, self._upper, tilt, shape, self._threads)
        tilted = replace(
            form,
            weights=beta * form.weights + weights,
            visible=beta * form.visible + (1 - beta) * reference.visible + visible,
            hidden=beta * form.hidden + (1 - beta) * reference.hidden + hidden,
        )
        parameters = (np.asarray(x, np.float32) for x in tilted.parameters())
        return RBM(*parameters, visible=self._model.visible, alphabet=self._model.alphabet)
