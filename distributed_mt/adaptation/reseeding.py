"""Finds narrow modes that a population has lost, by importance sampling around rows of the data.

A small, tight family of rows makes a mode that no sweep enters, and that a population may hold no
member of. Its hidden units are all but independent, so a mixture q of independent units covers it
well. That says nothing about the broad modes, which the population does cover. The two are joined
by multiple importance sampling: with α(h) = q(h) / (q(h) + p(h)), a member keeps 1 - α of its
weight, and a draw from q gets α p / q. The sum is unbiased for any q that was fixed beforehand.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kernels import bits, philox
from ..kernels.jit import Array
from ..kernels.threads import Threads
from ..models.rbm_trainable import TrainableRBM

_PILOT_DRAWS, _DRAWS, _MAX_DRAWS = 2, 16, 1024  # the first two are for each component
_MIN_LOG_RATIO = -7.0  # of p to q, below which a component covers no mode of any weight
_PREFERENCE = 4.0  # of q over p, so that a lost mode gets at least 4/5 of its weight back at once
_RAREST = 0.1  # the number of hidden units that a draw flips against a component's certainty
_LOGIT_UNIT = 2.0**-20  # sums of its multiples are exact, so their order cannot matter


@dataclass(frozen=True, eq=False)
class Seeds:
    """Draws from the narrow modes, and the members' part in those modes.

    Attributes:
        hidden: (draw, word), packed.
        log_masses: (draw,), the share of Z that each stands for.
        log_kept: (member,), log(1 - α).
    """

    hidden: Array
    log_masses: Array
    log_kept: Array


class _Mixture:
    """Independent hidden units, with a component for each row of `rates`."""

    def __init__(self, rates: Array) -> None:
        self.rates = rates
        on, off = (np.log(x.astype(np.float64)) for x in (rates, 1 - rates))
        self._logits = np.rint((on - off).T / _LOGIT_UNIT) * _LOGIT_UNIT
        self._all_off = off.sum(axis=1)

    def draw(self, each: int, seed: int, tick: int) -> Array:
        """`each` packed draws from every component, with the components varying fastest."""
        streams = philox.streams(np.arange(each * len(self.rates)))
        return bits.draw(self.rates, seed, philox.LANDING, tick, streams)

    def log_density(self, hidden: Array, log_chances: Array | float) -> Array:
        """log q for packed rows. The chances of the components need not sum to 1."""
        logs = bits.unpack(hidden, len(self._logits)) @ self._logits + self._all_off + log_chances
        peaks = logs.max(axis=1)
        return peaks + np.log(np.exp((logs - peaks[:, None]).clip(min=-50)).sum(axis=1))


def seeds_for(
    target: TrainableRBM, log_z: float, members: Array, rates: Array, seed: int, threads: Threads
) -> Seeds | None:
    """The draws to add to a population, or None if the data is in no narrow mode.

    Args:
        log_z: The population's own estimate. A poor one adds noise, but no bias.
        members: The population's packed hidden units.
        rates: (chain, hidden), the mean of p(h | v) for chains that started from the data.
    """

    def log_p(hidden: Array) -> Array:
        return target.log_hidden_weights(hidden, threads) - log_z

    floor, log_chance = min(0.01, _RAREST / target.n_hidden), -np.log(len(rates))
    everywhere = _Mixture(rates.clip(floor, 1 - floor).astype(np.float32))
    pilot = everywhere.draw(_PILOT_DRAWS, seed, 0)
    ratios = log_p(pilot) - everywhere.log_density(pilot, log_chance)
    ratios = ratios.reshape(_PILOT_DRAWS, -1).mean(axis=0)
    if not (is_narrow := ratios > _MIN_LOG_RATIO).any():
        return None
    mixture = _Mixture(everywhere.rates[is_narrow])
    # A mode that has far outgrown its rows gets a q to match.
    log_chances = np.log(_PREFERENCE) + log_chance + ratios[is_narrow].clip(min=0)
    each = max(1, min(_DRAWS, _MAX_DRAWS // len(log_chances)))
    hidden = mixture.draw(each, seed, 1)
    own = log_p(hidden)
    log_masses = own - mixture.log_density(hidden, np.log(each))
    log_masses -= np.logaddexp(0, own - mixture.log_density(hidden, log_chances))
    log_kept = -np.logaddexp(0, mixture.log_density(members, log_chances) - log_p(members))
    return Seeds(hidden, log_masses, log_kept)
