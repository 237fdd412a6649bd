"""Gibbs sweeps of 100 chains on one core, beside scikit-learn, NumPy, rbms and thrml.

The last two are timed if they are installed. Ours are timed through `dmt.sample`, which also
computes energies, means and diagnostics at every draw. The rivals only sweep. Start-up and
compilation are left out for all.
"""

import argparse
import os
import statistics
import time
import warnings

import numpy as np
import rival_sweeps
from bandwidth import BUFFERS, loading, row_bytes
from pairs import Timer, in_turn, processor, ratio
from threadpoolctl import threadpool_limits

import distributed_mt as dmt
from distributed_mt.kernels import bits

CHAINS = 100
TURN = 0.15
"""The least time for which a rival runs in each round, in seconds."""
OURS, THINNED = "ours, 1 sweep a draw", "ours, 20 sweeps a draw"


def sample(model: dmt.RBM, **options: object) -> dmt.Draws:
    return dmt.sample(
        model, method="gibbs", n_chains=CHAINS, keep="none", warmup=0, reference="uniform",
        n_workers=1, progress=False, **options,
    )  # fmt: skip


def layers(draws: dmt.Draws) -> list[np.ndarray]:
    """The last visible and hidden units, a row for each chain."""
    model, packed = draws.model, draws.final_state.packed.reshape(CHAINS, -1)
    hidden = packed[:, bits.words(model.n_visible) :]
    return [bits.unpack(packed, model.n_visible), bits.unpack(hidden, model.n_hidden)]


def compare(
    title: str, model: dmt.RBM, rivals: dict[str, rival_sweeps.Rival], rounds: int, count: int
) -> None:
    """Time everyone on one model. In a round, we make `count` sweeps."""
    settled = sample(model, n_draws=1000)
    before, after = layers(settled), layers(sample(model, n_draws=1, init=settled.final_state))
    latest: dict[str, dmt.Draws] = {}
    ends: dict[str, np.ndarray] = {}  # to show that all sample the same model

    def ours(name: str, n_sweeps: int) -> Timer:
        def timer() -> float:
            init = latest.get(name, settled).final_state
            draws = sample(model, n_draws=count // n_sweeps, n_sweeps=n_sweeps, init=init)
            latest[name], ends[name] = draws, layers(draws)[0]
            return draws.timing.stepping / count / CHAINS

        return timer

    def theirs(name: str) -> Timer:
        n_sweeps = count // (100 if name.startswith("thrml") else 20)  # or it takes minutes
        advance = rivals[name](model, before[0], n_sweeps)

        def timer() -> float:
            began, calls = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - began) < TURN:
                ends[name], calls = advance(), calls + 1
            return elapsed / (calls * n_sweeps) / CHAINS

        return timer

    timers = {OURS: ours(OURS, 1), THINNED: ours(THINNED, 20)}
    timers |= {name: theirs(name) for name in rivals}
    with threadpool_limits(1):
        times = in_turn(timers | {name: loading(size) for name, size in BUFFERS.items()}, rounds)

    print(f"\n{title}, {model.n_visible} × {model.n_hidden}")
    print(f"  {'':<24}{'µs':>8}{'visible on':>12}   {'times ours at 1':<26}times ours at 20")
    for name in timers:
        row = f"  {name:<24}{statistics.median(times[name]) * 1e6:8.2f}{ends[name].mean():12.1%}"
        if name in rivals:
            row += f"   {ratio(times[name], times[OURS]):<26}{ratio(times[name], times[THINNED])}"
        print(row)
    timing = latest[OURS].timing
    print(f"  With 1 sweep a draw, sweeping is {timing.sweeps / timing.stepping:.0%} of our step")
    _bandwidth(row_bytes(before, after), times)


def _bandwidth(needed: float, times: dict[str, list[float]]) -> None:
    per_byte = [each / needed for each in times[OURS]]
    rate = 1e-9 / statistics.median(per_byte)
    print(
        f"  A sweep needs {needed / 1e3:.1f} kB of weight rows: {rate:.1f} GB/s over a whole step"
    )
    for name in BUFFERS:
        peak = 1e-9 / statistics.median(times[name])
        share = ratio(times[name], per_byte)
        print(f"    {share} of the {peak:.0f} GB/s from a buffer of {name}", flush=True)


def random_model(n_visible: int, n_hidden: int, scale: float) -> dmt.RBM:
    """Weights so weak that about half the units are on, and half flip in every sweep."""
    weights = np.random.default_rng(0).normal(0, scale, (n_visible, n_hidden))
    return dmt.RBM(weights, -weights.sum(axis=1) / 2, -weights.sum(axis=0) / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a trained model's file")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--small", type=int, nargs=2, default=(64, 32), help="its two layers")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)  # the runs are too short to mix
    if hasattr(os, "sched_setaffinity"):  # JAX has no other dependable limit on its threads
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    trained, rivals, rounds = dmt.load(arguments.model), rival_sweeps.installed(), arguments.rounds
    print(f"{processor()}; one sweep of one chain; medians of {rounds} rounds, and ratios' range")
    compare("The trained model", trained, rivals, rounds, 400)
    compare("Dense states", random_model(*trained.weights.shape, 0.02), rivals, rounds, 200)
    compare("A small model", random_model(*arguments.small, 0.1), rivals, rounds, 2000)


if __name__ == "__main__":
    main()
