"""Sweeps of 100 chains with dReLU hidden units on one core, beside careful NumPy.

Ours are timed through `dmt.sample`, which also computes energies, means and diagnostics at every
draw. NumPy only sweeps. The models are random, shaped like two protein families and like images.
"""

import argparse
import statistics
import warnings

import numpy as np
from pairs import in_turn, processor, ratio, seconds
from rival_sweeps import Advance
from scipy.special import erfcx, ndtri
from sweeps import CHAINS, sample
from threadpoolctl import threadpool_limits

import distributed_mt as dmt

SHAPES = ((53, 21, 100), (253, 21, 200), (784, 500))
N_SWEEPS = 100


def with_numpy(model: dmt.RBM) -> Advance:
    """In float32, with two products, and one inversion of the chosen side for each hidden unit.

    It leaves out what a cut far into a tail would need.
    """
    rng, real = np.random.default_rng(0), np.float32
    n_states = len(model.alphabet or "-")
    weights = model.weights.reshape(model.n_visible, n_states, -1).swapaxes(0, 1)
    weights = weights.reshape(-1, model.n_hidden).astype(real)
    transposed, bias = np.ascontiguousarray(weights.T), model.visible_bias.T.ravel().astype(real)
    spreads = np.array([model.hidden_precision, model.hidden_negative_precision], real) ** -0.5
    scales = (spreads * real([[1], [-1]]))[:, None]
    biases = np.array([model.hidden_bias, model.hidden_negative_bias], real)[:, None]
    visible, fields = np.zeros((2, CHAINS, len(weights)), real)
    by_state, chances = (x.reshape(CHAINS, n_states, -1) for x in (visible, fields))

    def draw_hidden() -> np.ndarray:
        centres = (visible @ weights + biases) * scales
        tails = erfcx(centres * real(-(0.5**0.5)))
        masses, noise = tails * spreads[:, None], rng.random(centres.shape, real)
        is_above = noise[0] * (masses[0] + masses[1]) < masses[0]
        centre, tail, scale = (np.where(is_above, *x) for x in (centres, tails, scales))
        kept = tail * np.exp(centre * centre * real(-0.5)) * real(0.5)
        return scale * (centre - ndtri((kept * (1 - noise[1])).clip(max=1 - 1e-7)))

    def advance() -> np.ndarray:
        for _ in range(N_SWEEPS):
            np.matmul(draw_hidden(), transposed, out=fields)
            np.exp(np.add(fields, bias, out=fields), out=fields)
            noise = rng.random((CHAINS, 1, model.n_visible), real)
            if n_states == 1:
                np.less(noise * (chances + 1), chances, out=by_state)
                continue
            for state in range(1, n_states):  # faster than cumsum
                chances[:, state] += chances[:, state - 1]
            passed = noise * chances[:, -1:] < chances
            by_state[:, 0] = passed[:, 0]
            np.not_equal(passed[:, 1:], passed[:, :-1], out=by_state[:, 1:])
        return by_state

    return advance


def compare(shape: tuple[int, ...], rounds: int) -> None:
    """Time both on a model whose weights have this shape."""
    rng, n_hidden = np.random.default_rng(0), shape[-1]
    model = dmt.RBM(
        rng.normal(0, 0.5 / np.sqrt(max(shape)), shape), rng.normal(size=shape[:-1]),
        rng.normal(size=n_hidden), hidden="drelu", hidden_negative_bias=rng.normal(size=n_hidden),
        hidden_negative_precision=rng.uniform(1, 2, n_hidden),
    )  # fmt: skip
    advance = with_numpy(model)
    timers = {
        "ours": lambda: sample(model, n_draws=N_SWEEPS).timing.stepping,
        "thinned": lambda: sample(model, n_draws=N_SWEEPS // 20, n_sweeps=20).timing.stepping,
        "NumPy": lambda: seconds(advance),
    }
    with threadpool_limits(1):
        times = in_turn(timers, rounds)
    theirs = np.mean([advance().mean(axis=0).T.ravel() for _ in range(5)], axis=0)
    agreement = np.corrcoef(sample(model, n_draws=500).mean().ravel(), theirs)[0, 1]
    each = statistics.median(times["NumPy"]) / N_SWEEPS / CHAINS
    ratios = " and ".join(ratio(times["NumPy"], times[name]) for name in ("ours", "thinned"))
    print(
        f"{shape}: NumPy takes {each * 1e6:.1f} µs, which is {ratios} times ours at 1 and at 20 "
        f"sweeps a draw; the means agree at {agreement:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)  # the runs are too short to mix
    print(f"{processor()}; one sweep of one chain; medians of {rounds} rounds, and ratios' range")
    for shape in SHAPES:
        compare(shape, rounds)


if __name__ == "__main__":
    main()
