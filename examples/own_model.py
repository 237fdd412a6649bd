"""Your own model: a three-state Potts ring, checked exactly and then sampled.

Usage: python examples/own_model.py [CLUSTER]
"""

import sys

import numpy as np
from numba import njit

import distributed_mt as dmt

N_STATES = 3


@njit
def agreements(state: np.ndarray, site: int, value: int) -> int:
    """How many of a site's two neighbours have this value."""
    return int(state[site - 1] == value) + int(state[(site + 1) % len(state)] == value)


@njit
def energy(state: np.ndarray, coupling: float) -> float:
    """Each pair of equal neighbours lowers the energy by `coupling`."""
    pairs = 0
    for site in range(len(state)):
        pairs += state[site] == state[site - 1]
    return -coupling * pairs


@njit
def sweep(state: np.ndarray, beta: float, noise: np.ndarray, coupling: float) -> None:
    """A Metropolis step at each site, from two uniforms."""
    for site in range(len(state)):
        proposed = int(noise[2 * site] * N_STATES)
        gain = agreements(state, site, proposed) - agreements(state, site, state[site])
        if noise[2 * site + 1] < np.exp(beta * coupling * gain):
            state[site] = proposed


def ring(n_sites: int, coupling: float) -> dmt.CustomModel:
    """The model. `parameters` go to both functions, on every worker."""
    return dmt.CustomModel(
        sweep, energy, n_units=n_sites, alphabet="RGB", n_noise=2 * n_sites, parameters=(coupling,)
    )


def main() -> None:
    check = dmt.check_exact(ring(5, 1.5), n_samples=5000)
    print(check)
    assert check

    cluster = sys.argv[1] if len(sys.argv) > 1 else None
    draws = dmt.sample(ring(60, 1.5), n_chains=200, n_draws=500, cluster=cluster, layout="ladders")
    print(draws.summary())
    print(f"mean energy per site  {draws.energies.mean() / 60:.3f}")
    print(f"on an endless ring    {-1.5 * np.exp(1.5) / (np.exp(1.5) + N_STATES - 1):.3f}")


if __name__ == "__main__":
    main()
