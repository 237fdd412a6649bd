"""A square ferromagnet below its critical temperature, against Kaufman's exact solution.

Single-spin flips stay in one sign of the magnetisation for ever. Tempering visits both.
"""

import numpy as np
from scipy import sparse, special

import distributed_mt as dmt

SIDE = 16
COUPLING = 0.5  # J / T; the critical value is 0.4407


def lattice(side: int, coupling: float) -> dmt.Ising:
    """Nearest neighbours on a square with periodic edges."""
    ring = sparse.eye_array(side, k=1) + sparse.eye_array(side, k=1 - side)
    return dmt.Ising(
        coupling * sparse.kronsum(ring + ring.T, ring + ring.T), image_shape=(side, side)
    )


def exact_log_partition(side: int, coupling: float) -> float:
    """Kaufman's sum of four products (Physical Review 76, 1949)."""
    angles, double = np.pi * np.arange(2 * side) / side, 2 * coupling
    gammas = np.arccosh(np.cosh(double) / np.tanh(double) - np.cos(angles))
    gammas[0] = double + np.log(np.tanh(coupling))  # it changes sign at the critical point
    factors = [2 * f(side * gammas[odd::2] / 2) for f in (np.cosh, np.sinh) for odd in (0, 1)]
    total = special.logsumexp(np.log(np.abs(factors)).sum(axis=1), b=np.sign(factors).prod(axis=1))
    return float(total + side**2 / 2 * np.log(2 * np.sinh(double)) - np.log(2))


def exact_energy(side: int, coupling: float) -> float:
    """The mean of E / T, which is -d log Z / d log(coupling)."""
    above, below = (exact_log_partition(side, coupling * np.exp(x)) for x in (1e-5, -1e-5))
    return (below - above) / 2e-5


def with_error(per_ladder: np.ndarray) -> str:
    """The mean over independent ladders, and its standard error."""
    return f"{per_ladder.mean():9.3f} ± {per_ladder.std(ddof=1) / np.sqrt(len(per_ladder)):.3f}"


def main() -> None:
    model, all_up = lattice(SIDE, COUPLING), np.ones(SIDE**2)
    print(f"{'':<6}{'mean energy':>17}{'share up':>17}")
    print(f"{'exact':<6}{exact_energy(SIDE, COUPLING):9.3f}{0.5:17.3f}")
    for method, n_chains in (("gibbs", 32), ("mtw", 640)):
        draws = dmt.sample(
            model, method=method, n_chains=n_chains, n_draws=1000, thin=5, warmup=2000, init=all_up
        )
        is_up = np.sign(draws.states.sum(axis=2, dtype=int)) / 2 + 0.5
        print(
            f"{method:<6}{with_error(draws.energies.mean(axis=1))}{with_error(is_up.mean(axis=1))}"
        )
    print(f"lowest energy seen: {draws.lowest_energy:g}")
    print(f"log Z: {exact_log_partition(SIDE, COUPLING):.2f} exactly")
    print(f"       {dmt.log_partition(model, n_steps=5000)}")


if __name__ == "__main__":
    main()
