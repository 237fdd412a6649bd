"""Sweeps of p(v) to any power, which has no hidden layer to draw.

Each visible unit in turn gets a Metropolis-Hastings step, with the hidden units summed out. Its
proposal is its conditional distribution with the hidden units at their means.
"""

from __future__ import annotations

import math
from typing import Annotated, NamedTuple

from numba import float32, float64, int64

from .bits import WORD
from .conditionals import LANES
from .exponential import exp_minus_abs, logarithm
from .jit import Array, inlined, kernel, reads, writes
from .simd import convert, load, repeat, store, total
from .units import Units, cumulant_and_mean


class SiteChains(NamedTuple):
    """Chains whose log density is their visible units' own terms, plus `powers` × Σ Γ(inputs).

    Attributes:
        inputs: (chain, padded hidden), which are kept up to date.
        noise: (chain, 2, unit), for each proposal and for its acceptance.
    """

    inputs: Annotated[Array, writes(float32, 2)]
    powers: Annotated[Array, reads(float64, 1)]
    noise: Annotated[Array, reads(float64, 3)]


# The rows of the scratch space, which has a column for each hidden unit.
_INPUTS, _MEANS, _NEW_INPUTS, _NEW_MEANS = range(4)


@inlined
def _evaluate(hidden: Units, scratch: Array, row: int) -> float:
    """Σ Γ of the inputs in one row. Their means go to the next."""
    sums = repeat(0.0, float64, LANES)
    for at in range(0, hidden.size, LANES):
        cumulants, means = cumulant_and_mean(hidden, at, load(scratch, (row, at), LANES))
        store(scratch, (row + 1, at), means)
        sums += convert(cumulants, float64)
    return total(sums)


@inlined
def _copy(source: Array, target: Array) -> None:
    for at in range(0, len(source), LANES):
        store(target, at, load(source, at, LANES))


@inlined
def _add(inputs: Array, panels: Array, bit: int, amount: float) -> None:
    for panel in range(len(panels) if bit >= 0 else 0):
        row = load(panels, (panel, bit, 0), WORD)
        store(inputs, WORD * panel, load(inputs, WORD * panel, WORD) + row * amount)


@inlined
def _field(panels: Array, bit: int, means: Array) -> float:
    sums = repeat(0.0, float32, WORD)
    for panel in range(len(panels) if bit >= 0 else 0):
        sums += load(panels, (panel, bit, 0), WORD) * load(means, WORD * panel, WORD)
    return total(sums)


@inlined
def _exp(x: float) -> float:
    """exp(-|x|)."""
    return total(exp_minus_abs(repeat(x, float32, 1)))


@inlined
def _bit_of(state: int, unit: int, n_units: int, n_bits: int) -> int:
    """A binary unit's first state has no bit, and gets -1."""
    return state * n_units + unit if n_bits > n_units else (unit if state else -1)


@inlined
def _proposal(
    own: Array, panels: Array, unit: int, n_units: int, power: float, means: Array, logs: Array
) -> float:
    """Write each state's log weight, and return the log of their sum."""
    peak, sums = -1e300, 0.0
    for state in range(len(logs)):
        bit = _bit_of(state, unit, n_units, len(own))
        logs[state] = (own[bit] if bit >= 0 else 0.0) + power * _field(panels, bit, means)
        peak = max(peak, logs[state])
    for state in range(len(logs)):
        logs[state] -= peak
        sums += _exp(logs[state])
    return logarithm(sums)


@kernel(
    Units, reads(float32, 3), reads(float64, 2), SiteChains, writes(float32, 2), writes(float64, 1),
    writes(int64, 2), preloaded=False,
)  # fmt: skip
def sweep_states(
    hidden: Units, panels: Array, own: Array, chains: SiteChains, scratch: Array, logs: Array,
    states: Array,
) -> None:  # fmt: skip
    """Update discrete `states`, (chain, unit), whose logits are `own`. `logs` is scratch."""
    n_units, n_states, n_bits = states.shape[1], len(logs), own.shape[1]
    for chain in range(len(states)):
        power, logits = chains.powers[chain], own[chain]
        _copy(chains.inputs[chain], scratch[_INPUTS])
        summed = _evaluate(hidden, scratch, _INPUTS)
        for unit in range(n_units):
            norm = _proposal(logits, panels, unit, n_units, power, scratch[_MEANS], logs)
            old = new = states[chain, unit]
            rest = chains.noise[chain, 0, unit]
            for state in range(n_states):  # the old state has whatever is left
                if state != old and rest >= 0:
                    rest -= _exp(logs[state] - norm)
                    new = state if rest < 0 else new
            if new == old:
                continue
            gain = norm - logs[new]
            _copy(scratch[_INPUTS], scratch[_NEW_INPUTS])
            for state, sign in ((old, -1), (new, 1)):
                bit = _bit_of(state, unit, n_units, n_bits)
                _add(scratch[_NEW_INPUTS], panels, bit, sign)
                gain += sign * (logits[bit] if bit >= 0 else 0.0)
            proposed = _evaluate(hidden, scratch, _NEW_INPUTS)
            gain -= _proposal(logits, panels, unit, n_units, power, scratch[_NEW_MEANS], logs)
            gain += logs[old] + power * (proposed - summed)
            if gain >= 0 or chains.noise[chain, 1, unit] < _exp(gain):
                states[chain, unit], summed = new, proposed
                _copy(scratch[_NEW_INPUTS], scratch[_INPUTS])
                _copy(scratch[_NEW_MEANS], scratch[_MEANS])


@kernel(
    Units, reads(float32, 3), reads(float64, 3), SiteChains, writes(float32, 2), writes(float64, 2),
    preloaded=False,
)  # fmt: skip
def sweep_values(
    hidden: Units, panels: Array, own: Array, chains: SiteChains, scratch: Array, values: Array
) -> None:
    """Update Gaussian `values`, (chain, unit), whose proposals' noise is standard normal.

    `own` is (chain, 2, unit): their biases and their precisions, which are 0 at clamped units.
    """
    for chain in range(len(values)):
        power = chains.powers[chain]
        _copy(chains.inputs[chain], scratch[_INPUTS])
        summed = _evaluate(hidden, scratch, _INPUTS)
        for unit in range(values.shape[1]):
            bias, precision, old = own[chain, 0, unit], own[chain, 1, unit], values[chain, unit]
            if not precision:
                continue
            pull = power * _field(panels, unit, scratch[_MEANS])
            new = (bias + pull) / precision + chains.noise[chain, 0, unit] / math.sqrt(precision)
            _copy(scratch[_INPUTS], scratch[_NEW_INPUTS])
            _add(scratch[_NEW_INPUTS], panels, unit, new - old)
            proposed = _evaluate(hidden, scratch, _NEW_INPUTS)
            back = power * _field(panels, unit, scratch[_NEW_MEANS])
            gain = power * (proposed - summed) + back * old - pull * new
            gain += (pull - back) * (2 * bias + pull + back) / (2 * precision)
            if gain >= 0 or chains.noise[chain, 1, unit] < _exp(gain):
                values[chain, unit], summed = new, proposed
                _copy(scratch[_NEW_INPUTS], scratch[_INPUTS])
                _copy(scratch[_NEW_MEANS], scratch[_MEANS])
