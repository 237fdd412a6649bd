"""What ten times the columns, rows, hidden units or chains cost, with default settings otherwise.

Each run is a whole call of `train` on one thread, start-up included, in a process of its own. Its
memory is the peak above that of a process that has trained a tiny model.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings

import numpy as np
from pairs import processor

import distributed_mt as dmt

BASE = {"columns": 6500, "rows": 500, "n_hidden": 500, "n_chains": 200}


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def cost(tempering: str, columns: int, rows: int, **sizes: int) -> tuple[float, float, int]:
    """The seconds in all and before the first step, and the bytes."""
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)
    common = {"tempering": tempering, "epochs": 2, "seed": 0, "n_workers": 1, "progress": False}
    dmt.train(np.eye(40), n_hidden=20, **common)
    floor, rng = peak_bytes(), np.random.default_rng(0)
    data = dmt.Data.from_array(rng.integers(10, size=(rows, columns), dtype=np.uint8) < 3)
    began = time.perf_counter()
    run = dmt.train(data, **sizes, **common)
    return time.perf_counter() - began, run.timing.startup, peak_bytes() - floor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tempering", choices=["temperature", "trajectory"], default="temperature")
    for name, size in BASE.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=size)
    arguments = vars(parser.parse_args())
    print(f"{processor()}\n\n| Ten times the | Seconds | Of which start-up | MB | Time | Memory |")
    print("| --- " * 6 + "|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        base = pool.apply(cost, kwds=arguments)
        print(f"| None | {base[0]:.1f} | {base[1]:.1f} | {base[2] / 1e6:,.0f} | | |", flush=True)
        for name in BASE:
            whole, startup, size = pool.apply(cost, kwds=arguments | {name: 10 * arguments[name]})
            cells = f"{whole:.1f} | {startup:.1f} | {size / 1e6:,.0f}"
            print(
                f"| {name} | {cells} | {whole / base[0]:.1f} | {size / base[2]:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
