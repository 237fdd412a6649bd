"""Each process's time, messages and bytes in a step, with sweeps replaced by waits of their length.

    sudo .venv/bin/python cluster/local_cluster.py --nodes 4 --cpus 8 -- \\
        python examples/benchmarks/on_nodes.py MODEL IMAGES

A cost model is fitted to the runs with 4 workers, checked on the others, and then projected. This
script reaches into the package, and changes with it.
"""

import argparse
import contextlib
import os
import statistics
import time
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
from cost_model import Costs, step_time, traffic
from scipy.optimize import nnls

import distributed_mt as dmt
from distributed_mt.engine import driver, ensemble, stations
from distributed_mt.runtime.ray.on_ray import OnRay
from distributed_mt.tempering.moves import MoveResult

LADDER = {"n_temperatures": 20, "beta_min": 0.85, "progress": False}
N_NODES, CHAINS_PER_CORE, ROWS_PER_STEP, N_SWEEPS = 4, 1000, 20, 10


class Meter:
    """Links that count what they carry, and hold back what comes from another node by `delay`."""

    def __init__(self, links, delay: float) -> None:
        self._links, self._delay, self.counts = links, delay, Counter()
        self.shared_zeros = links.shared_zeros
        self._node = int(links.address.split(":")[0].split(".")[-1])

    def send(self, peers, message, **options) -> None:
        self._count(message, len(peers))
        self._links.send(peers, [*message, np.array([self._node, time.monotonic()])], **options)

    def receive(self, peer):
        *message, (node, sent_at) = self._links.receive(peer)  # the nodes share one clock
        if node != self._node:
            time.sleep(max(0, sent_at + self._delay - time.monotonic()))
        self._count(message, 1)
        return message

    def _count(self, message, copies: int) -> None:
        size = sum(x.nbytes for x in message if x is not None)
        self.counts.update(messages=copies, bytes=copies * size)


def processor_times() -> Counter:
    """The seconds of this thread and ZeroMQ's, as "step", and those of the others, as "ray"."""
    step = 0.0
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # Ray's threads come and go
            if (task / "comm").read_text().startswith("ZMQ"):
                step += int((task / "schedstat").read_text().split()[0]) / 1e9
    step += time.thread_time()
    return Counter(step=step, ray=time.process_time() - step)


def metered(station: type, wait: float, delay: float) -> type:
    """The station, with a meter, and with a wait in place of any sweeps."""

    def move(chains):
        time.sleep(wait)
        return MoveResult(np.zeros(len(chains.states)))

    class Metered(station):
        def __init__(self, links, *arguments) -> None:
            self._meter = links and Meter(links, delay)
            super().__init__(self._meter, *arguments)
            if station is stations.LaddersStation:
                self._ladders.group._move = move

        def run(self, *arguments):
            began, clock = processor_times(), SimpleNamespace(perf_counter=time.thread_time)
            with mock.patch("distributed_mt.results.timing.time", clock):
                outcome = super().run(*arguments)
            counts = self._meter.counts if self._meter else Counter()
            used, own = processor_times() - began, outcome.timing.stepping
            times = {"cpu": used.total(), "own": own, "linking": used["step"] - own}
            vars(outcome)["used"] = {**counts, **used, **times}
            counts.clear()
            return outcome

    return Metered


@dataclass(frozen=True)
class Segment:
    """Seconds of a segment's steps, the driver's processor time, and each actor's outcome."""

    n_steps: int
    seconds: float
    driver: float
    outcomes: list
    nodes: list[str]

    def per_step(self, what: str) -> np.ndarray:
        return np.array([x.used.get(what, 0) for x in self.outcomes]) / self.n_steps


def segments_of(job, wait: float, delay: float = 0.0) -> list[Segment]:
    """Run `job` on the cluster. Returns its segments, less the first two."""
    segments, run, get, latest = [], ensemble.ResidentEnsemble.run, OnRay.get, {}

    def noted_get(runtime, promises):
        latest.update(outcomes=get(runtime, promises), nodes=list(runtime.worker_nodes))
        return latest["outcomes"]

    def timed_run(self, steps, *arguments):
        began, used = time.perf_counter(), time.process_time()
        outcome = run(self, steps, *arguments)
        seconds, driver = time.perf_counter() - began, time.process_time() - used
        segments.append(Segment(len(steps), seconds, driver, **latest))
        return outcome

    kinds = {
        x: metered(getattr(stations, x), wait, delay) for x in ("LaddersStation", "ServerStation")
    }
    with (
        mock.patch.multiple(ensemble, MAX_CHAINS_SENT_WHOLE=0, **kinds),
        mock.patch.object(ensemble.ResidentEnsemble, "run", timed_run),
        mock.patch.object(OnRay, "get", noted_get),
    ):
        job({"cluster": "auto", "layout": "ladders", **LADDER})
    return segments[2:]


def training(model, data, n_workers: int, wait: float, delay: float = 0.0, n_nodes=N_NODES):
    """The median segment of a run with a ladder for each worker."""
    sizes = {"n_chains": 20 * n_workers, "n_workers": n_workers, "batch_size": ROWS_PER_STEP}
    # This puts as many on each node. They still get one thread each, below.
    sizes["worker_options"] = {"num_cpus": 8 * n_nodes // n_workers}

    def job(place):
        with mock.patch(
            "distributed_mt.runtime.ray.on_ray.Threads", return_value=stations.Threads()
        ):
            dmt.train(data, init=model, epochs=1, learning_rate=1e-6, **sizes, **place)

    with mock.patch.object(driver, "segment_seconds", return_value=3.0):
        segments = segments_of(job, wait, delay)[:-1]  # the last also closes the epoch
    return sorted(segments, key=lambda x: x.seconds / x.n_steps)[len(segments) // 2]


def model_bytes(model) -> int:
    """Those of its weights in a message, which are padded to squares of 64."""
    return 4 * 64**2 * -(-model.n_visible // 64) * -(-model.n_hidden // 64)


def fitted_costs(model, data, wait: float) -> Costs:
    """From four workers' processor time: on one node and four, with this model and a tiny one."""
    tiny = dmt.RBM(model.weights[400:464, :64], model.visible_bias[400:464], model.hidden_bias[:64])
    both = (model, data), (tiny, np.asarray(data)[:, 400:464])
    cases = [(*case, n_nodes) for case in both for n_nodes in (1, 4)]
    runs = [training(own, rows, 4, wait, n_nodes=n_nodes) for own, rows, n_nodes in cases]
    carried = [traffic(x.nodes, model_bytes(case[0])) for x, case in zip(runs, cases, strict=True)]
    used = [x.per_step("linking").sum() for x in runs]
    *on_workers, update = runs[0].per_step("own").tolist()
    rays_share = float(runs[0].per_step("ray").mean()) * runs[0].n_steps / runs[0].seconds
    fitted = nnls(np.array(carried), np.array(used))[0].tolist()
    return Costs(*fitted, update, wait, statistics.mean(on_workers), rays_share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--workers", type=int, nargs="+", default=[8, 16, 32])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dmt.ReliabilityWarning)
    model, data = dmt.load(arguments.model), dmt.read_data(arguments.data)[: 80 * ROWS_PER_STEP]
    one_core = {"n_chains": CHAINS_PER_CORE, "n_workers": 1, **LADDER}
    run = dmt.train(data, init=model, epochs=1, learning_rate=1e-6, n_sweeps=N_SWEEPS, **one_core)
    draws = dmt.sample(model, n_draws=200, warmup=0, keep="none", **one_core)
    wait, sampling = run.timing.stepping / run.diagnostics.n_steps, draws.timing.stepping / 200
    costs, n_bytes = fitted_costs(model, data, wait), model_bytes(model)
    print(f"{costs}\n\n| Workers | Delay, ms | Step, ms | Predicted | Driver, ms |", end=" ")
    print("Busiest actor: ms | Messages | MB |\n" + "| --- " * 8 + "|")
    for n_workers in arguments.workers:
        for delay in (0.0, 1e-3):
            seen = training(model, data, n_workers, wait, delay)
            here = replace(costs, delay=delay, shared_cores=os.cpu_count())
            predicted, step = step_time(seen.nodes, n_bytes, here), seen.seconds / seen.n_steps
            cpu, messages, size = (seen.per_step(x).max() for x in ("cpu", "messages", "bytes"))
            times = (delay, step, predicted, seen.driver / seen.n_steps, cpu)
            cells = " | ".join(f"{1e3 * x:.3g}" for x in times)
            print(f"| {n_workers} | {cells} | {messages:.0f} | {size / 1e6:.1f} |", flush=True)
    project(model, costs, n_bytes, sampling)


def project(model, costs: Costs, n_bytes: int, sampling: float) -> None:
    """1,000 one-core workers on nodes of 32, with 10 Gb/s links and a delay of 0.1 ms."""
    count, wire = 200_000, 8 / 10e9
    options = {"n_chains": count, "n_workers": N_NODES, "n_draws": 24, "warmup": 0, "keep": "none"}
    options |= {"reference": "uniform", "n_exchanges": 0}
    seen = segments_of(lambda place: dmt.sample(model, **options, **place), 0.0)
    few = options | {"n_chains": 160, "n_workers": 8, "n_draws": 100}
    calls = segments_of(lambda place: dmt.sample(model, **few, **place), 0.0)
    state = sum(x.ladders.state.packed.nbytes for x in seen[0].outcomes) * 1e6 / count
    busy = [max(y.used["cpu"] for y in x.outcomes) for x in seen]
    fetch = min(x.seconds - own for x, own in zip(seen, busy, strict=True)) * 1e6 / count
    per_call = min(x.driver / len(x.outcomes) for x in calls)
    segment = driver.segment_seconds(10**6, 1000)
    snapshot = 1032 * per_call + fetch + state * wire
    cluster = replace(costs, after_work=0.0, delay=1e-4, seconds_per_byte_on_wire=wire)
    step = step_time([str(k // 32) for k in range(1000)], n_bytes, cluster)
    share = segment / (segment + snapshot) * (1 - costs.rays_share)
    print(f"\nProjection: a snapshot takes {snapshot:.2f} s after each {segment:.0f} s of steps")
    print(f"  Sampling: {1e3 * sampling:.1f} ms a step, {share:.0%} efficient")
    print(
        f"  Training: {1e3 * step:.0f} ms a step for {1e3 * costs.work:.0f} ms of work, "
        f"{share * costs.work / step:.0%} efficient"
    )


if __name__ == "__main__":
    main()
