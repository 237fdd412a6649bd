"""A user's model in a module of its own: spins in a ring."""

import numpy as np
from numba import njit

import distributed_mt as dmt


@njit
def field(state, site, couplings):
    after = (site + 1) % len(state)
    return couplings[site] * state[site - 1] + couplings[after] * state[after]


@njit
def sweep(state, beta, noise, couplings, error):
    for site in range(len(state)):
        chance = 1 / (1 + np.exp(-2 * beta * error * field(state, site, couplings)))
        state[site] = 1 if noise[site] < chance else -1


def energy(state, couplings, error):
    total = 0.0
    for site in range(len(state)):
        total -= couplings[site] * state[site] * state[site - 1]
    return total


def ring(couplings, error=1.0):
    couplings = np.asarray(couplings, float)
    return dmt.CustomModel(
        sweep, energy, n_units=len(couplings), visible="spin", parameters=(couplings, error)
    )
