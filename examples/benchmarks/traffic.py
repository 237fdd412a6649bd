"""Calls and bytes per step between the roles, and what a call costs the driver on Ray.

The roles run in this process, behind a meter that serialises whatever would cross between them.
Start-up and the driver's snapshots, which come about once a second, are left out. This script
reaches into the package, and changes with it.
"""

import argparse
import pickle
import time
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any
from unittest import mock

import distributed_mt as dmt
from distributed_mt.kernels.threads import Threads
from distributed_mt.runtime.in_process import InProcess

NOT_PER_STEP = {"distribute", "report", "busy"}
STEPS = 4


class Metered:
    """A role, with its calls and the bytes of its arguments counted under its class's name."""

    def __init__(self, role: object, calls: Counter, received: Counter) -> None:
        self._role, self._calls, self._received = role, calls, received

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            if name not in NOT_PER_STEP:
                kind = type(self._role).__name__
                self._calls[kind] += 1
                self._received[kind] += len(pickle.dumps(arguments, protocol=5))
            return getattr(self._role, name)(*arguments)

        return call


class Meter(InProcess):
    """A runtime that divides the work as Ray would on one node."""

    remote = True

    def __init__(self, n_workers: int) -> None:
        super().__init__(Threads())
        self.n_workers, self.calls, self.received = n_workers, Counter(), Counter()

    def host(self, role: Callable[..., Any], *arguments: Any, **_: Any) -> Any:
        return Metered(role(*arguments), self.calls, self.received)


def traffic(run: Callable[[int], object], n_workers: int) -> tuple[float, dict[str, float]]:
    """Calls per step, and the bytes that each kind of role receives per step, once under way."""
    short, long = Meter(n_workers), Meter(n_workers)
    for meter, steps in ((short, 2), (long, 2 + STEPS)):
        with mock.patch("distributed_mt.engine.driver.open_runtime", return_value=meter):
            run(steps)
    received = {
        kind: (long.received[kind] - short.received[kind]) / STEPS for kind in long.received
    }
    return (long.calls.total() - short.calls.total()) / STEPS, received


def driver_cost(model: dmt.RBM, steps: int = 1000) -> float:
    """The driver's processor seconds for each call that it makes."""
    used = []
    for n_draws in (1, 1, 1 + steps):
        began = time.process_time()
        dmt.sample(model, n_draws=n_draws, warmup=0, cluster="local", n_workers=2, progress=False)
        used.append(time.process_time() - began)
    return (used[2] - used[1]) / steps / 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)
    model, data = dmt.load(arguments.model), dmt.read_data(arguments.data)
    jobs = {
        "sample": lambda steps, **options: dmt.sample(model, n_draws=steps, warmup=0, **options),
        "train": lambda steps, **options: dmt.train(
            data[: 100 * steps], init=model, epochs=1, **options
        ),
    }
    for name, job in jobs.items():
        for layout in ("temperatures", "ladders"):
            for n_chains, n_workers in ((100, 2), (10_000, 2), (10_000, 20)):
                options = {
                    "n_chains": n_chains,
                    "beta_min": 0.85,
                    "layout": layout,
                    "progress": False,
                }
                calls, received = traffic(lambda steps: job(steps, **options), n_workers)  # noqa: B023
                sizes = ", ".join(f"{kind} {size / 1e3:,.1f}" for kind, size in received.items())
                print(f"{name:<7}{layout:<13}{n_chains:>7,} chains{n_workers:>3} workers"
                      f"{calls:>5.0f} calls   kB to {sizes}", flush=True)  # fmt: skip
    print(f"A call takes {1e3 * driver_cost(model):.2f} ms of the driver's processor time.")


if __name__ == "__main__":
    main()
