"""Train on three nodes through seeded random faults, and compare with an undisturbed run.

    sudo .venv/bin/python -m cluster.soak --faults 50

The time to recover runs from a fault to the end of the first epoch on the new actors.
"""

from __future__ import annotations

import argparse
import contextlib
import queue
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil

import distributed_mt as dmt

from . import soak_driver
from .local_cluster import LocalCluster, Node

_PATIENCE = 150.0
_WORKERS = ("ray::ReplicaGroup", "ray::WholeLadders")
_ACTORS = (*_WORKERS, "ray::Coordinator", "ray::ParameterServer")


class Soak:
    """A driver on a cluster, and the faults that can befall it."""

    def __init__(self, cluster: LocalCluster, folder: Path, seed: int) -> None:
        self._cluster, self._folder, self._random = cluster, folder, random.Random(seed)
        self._recent: deque[str] = deque(maxlen=20)
        self._start_driver("temperatures", 0)
        self._await_progress()

    def suffer(self, fault: str) -> float:
        """Inflict a fault at a random moment, and return the seconds until training goes on."""
        time.sleep(self._random.uniform(0, 1))
        while not self._lines.empty():
            self._lines.get()
        began = time.monotonic()
        repair = FAULTS[fault](self)
        self._await_progress()
        seconds = time.monotonic() - began
        if repair is not None:
            repair()
        return seconds

    def finish(self) -> dmt.Run:
        """Let the run end with its next epoch."""
        (self._folder / "enough").touch()
        if self._driver.wait(_PATIENCE):
            raise self._failure("failed at the end")
        return dmt.load(self._folder / "run")

    def kill_worker(self) -> None:
        self._random.choice(self._actors(_WORKERS))[1].kill()

    def kill_coordinator(self) -> None:
        # In the ladders layout, the coordinators live within the workers.
        self._random.choice(self._actors(("ray::Coordinator",)) or self._actors(_WORKERS))[1].kill()

    def kill_server(self) -> None:
        self._actors(("ray::ParameterServer",))[0][1].kill()

    def kill_node(self) -> Callable[[], None]:
        self._cluster.kill(self._busy_node())
        return self._replace_node

    def kill_node_during_recovery(self) -> Callable[[], None]:
        node = self._busy_node()
        self.kill_server()
        time.sleep(self._random.uniform(0, 1))
        self._cluster.kill(node)
        return self._replace_node

    def partition(self) -> Callable[[], None]:
        node = self._busy_node()
        self._cluster.partition(node)

        def repair() -> None:
            self._cluster.heal(node)  # what its stale actors send must do no harm
            time.sleep(2)
            self._cluster.kill(node)
            self._replace_node()

        return repair

    def freeze_actor(self) -> None:
        self._random.choice(self._actors(_ACTORS))[1].suspend()

    def break_link(self) -> Callable[[], None]:
        """Drop a node's packets for the actors' ports, and leave Ray's own alone."""
        node = self._busy_node()
        self._cluster.block(node, soak_driver.PORTS)

        def repair() -> None:
            self._cluster.kill(node)
            self._replace_node()

        return repair

    def end_driver(self, number: signal.Signals) -> None:
        self._driver.send_signal(number)
        self._driver.wait(_PATIENCE)
        layout = self._random.choice(["temperatures", "ladders"])
        self._start_driver(layout, self._random.choice([0, 2, 3]))

    def _start_driver(self, layout: str, n_workers: int) -> None:
        command = [sys.executable, soak_driver.__file__, self._folder, layout, str(n_workers)]
        self._driver = self._cluster.popen(command, stderr=subprocess.PIPE, text=True)
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._wanted = n_workers or 3

        def listen(driver: subprocess.Popen[str], lines: queue.SimpleQueue[str]) -> None:
            for line in driver.stderr or ():
                lines.put(line)
                if not line.startswith("epoch"):
                    self._recent.append(line)

        threading.Thread(target=listen, args=(self._driver, self._lines), daemon=True).start()

    def _await_progress(self, workers: int | None = None) -> None:
        deadline = time.monotonic() + _PATIENCE
        for start in (f"Running on Ray with {workers or ''}", "epoch"):
            line = ""
            while not line.startswith(start):
                if time.monotonic() > deadline or self._driver.poll() is not None:
                    raise self._failure("did not recover")
                with contextlib.suppress(queue.Empty):
                    line = self._lines.get(timeout=1)

    def _replace_node(self) -> None:
        self._cluster.add_node()
        if self._wanted == 3:
            self._await_progress(3)

    def _actors(self, titles: tuple[str, ...]) -> list[tuple[Node, psutil.Process]]:
        found = []
        for node in self._cluster.nodes:
            for process in node.processes():
                with contextlib.suppress(psutil.NoSuchProcess):
                    if "".join(process.cmdline()).startswith(titles):
                        found.append((node, process))
        return found

    def _busy_node(self) -> Node:
        head = self._cluster.nodes[0]
        return self._random.choice([node for node, _ in self._actors(_WORKERS) if node is not head])

    def _failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"the driver {what}; its last words were:\n{''.join(self._recent)}")


FAULTS: dict[str, Callable[[Soak], Callable[[], None] | None]] = {
    "replica group killed": Soak.kill_worker,
    "coordinator killed": Soak.kill_coordinator,
    "parameter server killed": Soak.kill_server,
    "actor frozen": Soak.freeze_actor,
    "link broken": Soak.break_link,
    "node killed": Soak.kill_node,
    "node killed during a recovery": Soak.kill_node_during_recovery,
    "node cut off": Soak.partition,
    "driver killed, then resumed": lambda soak: soak.end_driver(signal.SIGKILL),
    "driver terminated, then resumed": lambda soak: soak.end_driver(signal.SIGTERM),
}


def soak(faults: Sequence[str], seed: int) -> tuple[dmt.Run, dict[str, list[float]]]:
    """The disturbed run, and the times to recover from each kind of fault."""
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, LocalCluster(n_nodes=3, cpus=1) as cluster:
        trial = Soak(cluster, Path(folder), seed)
        for number, fault in enumerate(faults, 1):
            times[fault].append(trial.suffer(fault))
            print(f"{number:3}  {fault:<34}{times[fault][-1]:5.1f} s", file=sys.stderr, flush=True)
        return trial.finish(), times


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faults = (list(FAULTS) * options.faults)[: options.faults]
    random.Random(options.seed).shuffle(faults)
    run, times = soak(faults, options.seed)
    print(f"{'Fault':<34}count  median s  longest s")
    for fault in (fault for fault in FAULTS if fault in times):
        some = times[fault]
        print(f"{fault:<34}{len(some):5}{statistics.median(some):10.1f}{max(some):11.1f}")
    expected = soak_driver.undisturbed(run.metrics.num_rows)
    same = run.model.fingerprint() == expected.model.fingerprint()
    verdict = "is bit-identical to" if same else "DIFFERS from"
    print(f"After {run.diagnostics.n_steps:,} steps the model {verdict} the undisturbed one.")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
