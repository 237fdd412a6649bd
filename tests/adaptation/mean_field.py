"""Mean-field models with first-order transitions, and their exact log Z at any size."""

import numpy as np
from scipy.special import gammaln, logsumexp

import distributed_mt as dmt


def _potts_energy(state, coupling, shifts, n_states):
    counts = np.zeros(n_states)
    for site in range(len(state)):
        counts[(state[site] + shifts[site]) % n_states] += 1
    return -coupling * (counts * counts).sum() / len(state)


def _potts_sweep(state, beta, noise, coupling, shifts, n_states):
    counts, size = np.zeros(n_states), len(state)
    for site in range(size):
        counts[(state[site] + shifts[site]) % n_states] += 1
    for site in range(size):
        old, new = (state[site] + shifts[site]) % n_states, int(noise[2 * site] * n_states)
        gain = 2 * beta * coupling * (counts[new] - counts[old] + 1) / size
        if gain > 0 or noise[2 * site + 1] < np.exp(gain):
            counts[old] -= 1
            counts[new] += 1
            state[site] = (new - shifts[site]) % n_states


def potts(n_units, n_states, coupling, *, scrambled=False):
    """E = -coupling / N Σ n². Scrambling renames each unit's states, which hides the order."""
    shifts = scrambled * np.random.default_rng(0).integers(n_states, size=n_units)
    return dmt.CustomModel(
        _potts_sweep, _potts_energy, n_units=n_units, alphabet=range(n_states),
        n_noise=2 * n_units, parameters=(coupling, shifts, n_states),
    )  # fmt: skip


def potts_log_z(n_units, n_states, coupling):
    """The multinomial sum, as a convolution over the states."""
    counts = np.arange(n_units + 1)
    total = one = coupling * counts**2 / n_units - gammaln(counts + 1)
    for _ in range(n_states - 1):
        total = np.array([logsumexp(total[: n + 1] + one[n::-1]) for n in counts])
    return total[-1] + gammaln(n_units + 1)


def pinned_magnet(n_spins, coupling, field, *, scrambled=False):
    """A ferromagnet with half its fields each way. Cooling aligns its spins with the fields."""
    signs = np.random.default_rng(0).choice([-1, 1], n_spins) if scrambled else np.ones(n_spins)
    fields = field * signs * np.resize([1, -1], n_spins)
    return dmt.Ising(coupling / n_spins * np.outer(signs, signs), fields)


def pinned_magnet_log_z(n_spins, coupling, field):
    half = n_spins // 2
    up = np.arange(half + 1)
    ways, sums = gammaln(half + 1) - gammaln(up + 1) - gammaln(half - up + 1), 2 * up - half
    pairs = coupling / (2 * n_spins) * np.add.outer(sums, sums) ** 2
    return logsumexp(pairs + np.add.outer(ways + field * sums, ways - field * sums))
