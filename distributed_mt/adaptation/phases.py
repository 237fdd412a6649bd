"""The phases of a model with no hidden units, and bounds on their weights.

Cooling stays in a disordered phase beyond a first-order transition, and leaves no trace of the
ordered phase that outweighs it. So probe chains start from ordered states too, and stay at β = 1.
Independent units q are fitted to each probe. They bound the weight Z of its phase from both sides:

    log Z ≤ -E_phase[E + log q]     since cross-entropy is at least entropy
    Z ≥ E_q[exp(-E) / q]            for the whole model, by importance sampling
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.custom import CustomModel
from ..models.functions import log_sum_exp
from ..models.ising import Ising
from ..models.kinds import target_of
from ..models.model import Model
from ..models.reference import Reference
from ..models.target import Sweeps
from .ordered_starts import ordered_starts

FLOOR_MARGIN = 5.0
"""By Markov's inequality, an unbiased estimate of Z is this many nats high once in 150 at most."""
MIN_WEIGHT = 0.01
"""A phase with less of the probability may be missed."""

_MAX_STATES_MET_BY_NOISE = 1 << 16
_COOLED_CHAINS, _TYPICAL_PROBES = 8, 24
_MIN_SWEEPS, _ENOUGH_SWEEPS = 48, 400
_SHARE_OF_RUN = 0.05
_FREE_UPDATES = 5_000_000  # of single units: so few are affordable beside any run
_DEVIATIONS = 3.0
_MAX_PHASES = 8
_GRID = 256  # rounding to its steps hides how two machines' last digits might differ


@dataclass(frozen=True)
class Phases:
    """What the probes found, told apart by energy and lowest first.

    Attributes:
        ceilings: For each phase, an energy E that its states hardly ever exceed.
        log_weights: For each, an upper estimate of the log of its part of Z.
        sampled, cooled: Two estimates of log Z that err low: by importance sampling around the
            probes, and by brief annealing.
    """

    ceilings: tuple[float, ...]
    log_weights: tuple[float, ...]
    sampled: float
    cooled: float

    @classmethod
    def from_json(cls, facts: dict[str, Any]) -> Phases:
        """The inverse of `asdict`."""
        ceilings, log_weights = tuple(facts["ceilings"]), tuple(facts["log_weights"])
        return cls(ceilings, log_weights, facts["sampled"], facts["cooled"])

    @property
    def floor(self) -> float:
        """A lower bound on log Z."""
        return self.sampled - FLOOR_MARGIN


@dataclass(frozen=True, eq=False)
class Survey:
    """The probes, lowest energy first.

    Attributes:
        states: (probe, word), as they ended.
        log_weights: (probe,), an upper estimate of the log of the part of Z in each one's mode.
    """

    states: Array
    log_weights: Array
    phases: Phases


def survey(
    model: Model, reference: Reference, n_chains: int, n_sweeps: int, seed: int, threads: Threads
) -> Survey | None:
    """Probe a model for a run of `n_chains` × `n_sweeps`, at a small part of the run's cost.

    It is None for an RBM, a table of clamps, a tiny model, or a huge one in too short a run.
    """
    coding, budget = model.coding, int(_SHARE_OF_RUN * n_chains * n_sweeps)
    if not isinstance(model, Ising | CustomModel) or reference.n_clamps > 1:
        return None
    if coding.n_units * math.log(len(coding.values)) <= math.log(_MAX_STATES_MET_BY_NOISE):
        return None
    free = _FREE_UPDATES // coding.n_units
    length = max(
        min(n_sweeps // 4, budget // _TYPICAL_PROBES), min(_ENOUGH_SWEEPS, free // _TYPICAL_PROBES)
    )
    if length < _MIN_SWEEPS:
        return None
    seeds = [philox.derived_seed(seed, philox.SURVEYS + number) for number in range(3)]
    probes = _Probes(model, reference, seeds[0], threads)
    cooled = probes.cool(length // 4)
    probes.add(ordered_starts(model, length // 4, max(budget, 2 * free), seeds[1], threads))
    n_looks = min(length, _ENOUGH_SWEEPS) // 4
    sweeps_per_look = length // (4 * n_looks)
    probes.stay(1, length // 4)
    fits = [
        _fitted(reference, rates, 2 * n_looks)
        for rates in probes.stay(2 * n_looks, sweeps_per_look)[0]
    ]
    # Later states measure the cross-entropy, which those that were fitted would understate.
    rates, energies = probes.stay(n_looks, sweeps_per_look)
    entropies = [
        fit.log_partition - (fit.free_table[0, : coding.n_bits] * own).sum()
        for fit, own in zip(fits, rates, strict=True)
    ]
    means = _rounded(energies.mean(axis=0))
    log_weights, order = _rounded(entropies - means), means.argsort(kind="stable")
    ceilings = _rounded(means + _DEVIATIONS * np.maximum(1, energies.std(axis=0)))
    phases = Phases(
        *_merged(means[order], ceilings[order], log_weights[order]),
        sampled=float(_rounded(_importance_sampled(model, fits, n_looks // 3, seeds[2]))),
        cooled=float(_rounded(cooled)),
    )
    return Survey(probes.states[order], log_weights[order], phases)


class _Probes:
    def __init__(self, model: Model, reference: Reference, seed: int, threads: Threads) -> None:
        self._target, self._seed, self._threads = target_of(model, reference), seed, threads
        self._tick, self.states = 0, np.empty((0, model.coding.n_words), np.uint64)
        self.add(reference.draw(seed, philox.streams(range(_COOLED_CHAINS))))

    def add(self, states: Array) -> None:
        self.states = np.concatenate([self.states, states])
        self._streams = philox.streams(range(len(self.states)))
        self._workspace = self._target.workspace(len(self.states), self._threads, cache_bytes=0)

    def cool(self, n_steps: int) -> float:
        """Anneal from the reference, and return the estimate of log Z."""
        works = -sum(self._sweep(step / n_steps, 1) for step in range(n_steps)) / n_steps
        at_zero = self._target.reference.log_partition - self._target.offset
        return at_zero + log_sum_exp(np.asarray(works)) - math.log(len(self.states))

    def stay(self, n_looks: int, n_sweeps: int) -> tuple[Array, Array]:
        """At β = 1: the bits' rates, (probe, bit), and the energies, (look, probe)."""
        n_bits = self._target.reference.coding.n_bits
        counts, energies = np.zeros((len(self.states), n_bits), np.int32), []
        for _ in range(n_looks):
            scores = self._sweep(1.0, n_sweeps)
            energies.append(self._target.model_energies(self.states, scores, self._streams))
            counts += bits.unpack(self.states, n_bits)
        return counts / n_looks, np.array(energies)

    def _sweep(self, beta: float, count: int) -> Array:
        ticks, self._tick = range(self._tick, self._tick + count), self._tick + count
        order = Sweeps(np.full(len(self.states), beta), self._streams, self._seed, ticks)
        return self._target.sweep(self.states, order, self._workspace)


def _fitted(reference: Reference, rates: Array, n_looks: int) -> Reference:
    """Independent units at about these rates, with the clamps of `reference`."""
    logits = reference.coding.reference_logits(rates, 0.5 / n_looks)
    clamps = reference.visible.reshape(-1)
    return Reference(reference.coding, np.where(np.isinf(clamps), clamps, logits))


def _importance_sampled(model: Model, fits: list[Reference], count: int, seed: int) -> float:
    """log Z, from `count` draws of each part of the mixture of `fits`, which may overlap."""
    energies_of, logs = model._free_energy_formula(), []
    normalisers = np.array([fit.log_partition for fit in fits])[:, None]
    for number, fit in enumerate(fits):
        streams = philox.streams(range(count), number)
        states = fit.draw(seed, streams)
        densities = -np.array([other.energies(states, streams) for other in fits]) - normalisers
        energies = energies_of(bits.unpack(states, model.coding.n_bits).astype(np.float64))
        logs.append(-energies - np.logaddexp.reduce(densities, axis=0))
    return log_sum_exp(np.concatenate(logs)) - math.log(count)


def _merged(
    means: Array, ceilings: Array, log_weights: Array
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The ceilings and log weights of phases, each being the probes under its lowest's ceiling."""
    firsts = [0]
    for probe, mean in enumerate(means):
        if mean > ceilings[firsts[-1]] and len(firsts) < _MAX_PHASES:
            firsts.append(probe)
    totals = _rounded(np.logaddexp.reduceat(log_weights, firsts))
    return tuple(ceilings[firsts].tolist()), tuple(totals.tolist())


def _rounded(values: Array | float) -> Array:
    return np.round(np.asarray(values) * _GRID) / _GRID
