"""Whole epochs of PCD on users' shapes and on one core, beside rivals and the bare matrix products.

Ours are timed from one callback to the next, so they include the metrics. Each rival's cell is its
time over ours. `pip install torch rbms` adds that library.
"""

import argparse
import statistics
import time
from functools import partial
from pathlib import Path

import numpy as np
from data_sets import ALIGNMENTS, genome_split, real
from pairs import in_turn, processor, ratio, seconds
from rival_epochs import RIVALS, Work
from threadpoolctl import threadpool_limits

import distributed_mt as dmt

SHAPES = {"mnist": 500, "genomes": 185, "wide": 500, "lactamase": 200, "neurons": 100, "small": 32}
"""The number of hidden units for each data set."""
LOADS = {"light": (100, 1), "medium": (400, 1), "heavy": (2000, 10)}
"""The chains and rows of a step, and its sweeps."""


def data_for(folder: Path, shape: str) -> dmt.Data:
    if shape in ("wide", "small"):
        size = (2000, 20_000) if shape == "wide" else (4000, 64)
        return dmt.Data.from_array(np.random.default_rng(0).random(size, np.float32) < 0.3)
    if shape == "lactamase":
        return dmt.read_data(folder / ALIGNMENTS[shape])[:4000]
    return genome_split(folder, 0)[0] if shape == "genomes" else real(folder, shape)[0][:10_000]


def our_epoch(work: Work) -> float:
    """The mean time of the epochs after the first."""
    ends: list[float] = []
    dmt.train(
        work.data, n_hidden=work.n_hidden, method="pcd", n_chains=work.size, batch_size=work.size,
        n_sweeps=work.n_sweeps, epochs=2 if work.n_sweeps > 1 else 6, seed=0, n_workers=1,
        progress=False, callback=lambda _: ends.append(time.perf_counter()),
    )  # fmt: skip
    return float(np.diff(ends).mean())


def row(work: Work, rounds: int) -> str:
    epochs = {name: rival(work) for name, rival in RIVALS.items()}
    timers = {name: partial(seconds, epoch) for name, epoch in epochs.items() if epoch}
    times = in_turn({"ours": partial(our_epoch, work), **timers}, rounds)
    cells = [ratio(times[name], times["ours"]) if name in times else "" for name in RIVALS]
    return " | ".join([f"{1e3 * statistics.median(times['ours']) / work.n_steps:.3g}", *cells])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with mnist/, genomes/, proteins/ and neurons/")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument(
        "--loads", nargs="+", choices=LOADS, help="by default, medium only for genomes"
    )
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{processor()}; medians of {arguments.rounds} rounds, with the ratios' range\n")
    print("| Data | Chains and rows | Sweeps | Ours, ms a step |", " | ".join(RIVALS), "|")
    print("| --- " * (4 + len(RIVALS)) + "|")
    for shape in arguments.shapes:
        data, n_hidden = data_for(arguments.folder, shape), SHAPES[shape]
        for load in arguments.loads or (LOADS if shape == "genomes" else ("light", "heavy")):
            size, n_sweeps = LOADS[load]
            with threadpool_limits(1):
                cells = row(Work(data, n_hidden, size, n_sweeps), arguments.rounds)
            name = f"{shape}, {data.n_units:,} × {n_hidden}"
            print(f"| {name} | {size:,} | {n_sweeps} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
