"""Try a Ray cluster on one Linux machine: real nodes, each in its own network namespace.

    sudo .venv/bin/python cluster/local_cluster.py --nodes 3 -- python my_driver.py

The command runs on the head, where cluster="auto" finds the cluster. The nodes reach each other
and nothing else, and are gone when the command ends.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import secrets
import signal
import site
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psutil

if __package__:
    from .namespaces import Namespace, Switch, why_unavailable
else:
    from namespaces import Namespace, Switch, why_unavailable

__all__ = ["LocalCluster", "Node", "why_unavailable"]

_GCS_PORT, _DASHBOARD_PORT = 6379, 8265
_OBJECT_STORE_BYTES = 256 << 20
_START_SECONDS = 120
_SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray reports even that reports are off. With no such scheme, it opens no socket to do so.
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    "RAY_enable_metrics_collection": "0",
}


@dataclass(frozen=True)
class Node:
    """One `ray start`, at the address `host`."""

    host: str
    namespace: Namespace

    @property
    def folder(self) -> Path:
        """Its home and temporary folder. Ray's logs are in ray/session_latest/logs."""
        return self.namespace.folder

    def processes(self) -> list[psutil.Process]:
        """All that runs on it. On the head, that includes the commands of `popen`."""
        found = []
        for pid in self.namespace.pids():
            with contextlib.suppress(psutil.NoSuchProcess):
                found.append(psutil.Process(pid))
        return found


class LocalCluster:
    """A context manager for `n_nodes` nodes, the head among them, that offer `cpus` each.

    `ray job submit` needs `dashboard`.

    Attributes:
        nodes: Those that have not been killed, head first.
        address: The host and port of the head, which only the nodes can reach.
    """

    def __init__(self, n_nodes: int = 3, cpus: int = 1, dashboard: bool = False) -> None:
        if n_nodes < 1 or cpus < 0:
            raise ValueError("a cluster needs at least one node, with 0 or more CPUs each")
        self.nodes: list[Node] = []
        self._n_nodes, self._cpus, self._dashboard = n_nodes, cpus, dashboard
        self._token = secrets.token_hex(32)

    def __enter__(self) -> Self:
        if reason := why_unavailable():
            raise RuntimeError(reason)
        self._switch = Switch()
        try:
            self._head, *workers = [self._new_node() for _ in range(self._n_nodes)]
            self.address = f"{self._head.host}:{_GCS_PORT}"
            self._start([self._head], self._cpus, sys.executable)
            self._start(workers, self._cpus, sys.executable)
        except BaseException:
            self._switch.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.nodes.clear()
        self._switch.close()

    def popen(
        self, command: Sequence[str | Path], env: Mapping[str, str] | None = None, **options: Any
    ) -> subprocess.Popen[Any]:
        """`subprocess.Popen` on the head. The cluster's RAY_ variables replace any in `env`."""
        environment = self._environment(os.environ if env is None else env, sys.executable)
        environment["RAY_ADDRESS"] = self.address
        if self._dashboard:
            environment["RAY_API_SERVER_ADDRESS"] = f"http://{self._head.host}:{_DASHBOARD_PORT}"
        words = [*self._head.namespace.entering(), *command]
        return subprocess.Popen(words, env=environment, **options)

    def add_node(self, cpus: int = 1, python: str | Path = sys.executable) -> Node:
        """Start another node with the Ray of `python`, and return when it has joined."""
        node = self._new_node()
        try:
            self._start([node], cpus, python)
        except BaseException:
            self._switch.remove_machine(node.host)
            raise
        return node

    def kill(self, node: Node) -> None:
        """SIGKILL all its processes. Their connections close, and its address falls silent.

        For a power cut, which closes nothing, `partition` it first.
        """
        self.nodes.remove(node)
        self._switch.remove_machine(node.host)

    def partition(self, node: Node) -> None:
        """Silently drop every packet between it and the other nodes."""
        self._switch.disconnect(node.host)

    def heal(self, node: Node) -> None:
        """End a partition. If Ray has declared the node dead meanwhile, it does not rejoin."""
        self._switch.reconnect(node.host)

    def block(self, node: Node, ports: str) -> None:
        """Silently drop what other nodes send to its TCP `ports`, such as "20000-20999"."""
        rule = f'iifname "eth0" tcp dport {ports} drop'
        rules = f"table ip t {{\nchain c {{\ntype filter hook input priority 0\n{rule}\n}}\n}}\n"
        command = [*node.namespace.entering(), "nft", "--file", "-"]
        subprocess.run(command, input=rules, text=True, check=True)

    def _new_node(self) -> Node:
        node = Node(*self._switch.add_machine())
        # With this file in its home, a head does not ask cloud metadata addresses where it runs.
        (node.folder / "ray_bootstrap_config.yaml").write_text("{}")
        return node

    def _start(self, nodes: list[Node], cpus: int, python: str | Path) -> None:
        starts = [self._ray_start(node, cpus, Path(python).absolute()) for node in nodes]
        for node, start in zip(nodes, starts, strict=True):
            with contextlib.suppress(subprocess.TimeoutExpired):
                start.wait(_START_SECONDS)
            if start.returncode != 0:
                output = (node.folder / "start.log").read_text(errors="replace").strip()
                raise RuntimeError(f"Ray did not start on {node.host}:\n{output[-2000:]}")
            self.nodes.append(node)

    def _ray_start(self, node: Node, cpus: int, python: Path) -> subprocess.Popen[bytes]:
        flags = [
            f"--node-ip-address={node.host}",
            f"--num-cpus={cpus}",
            "--num-gpus=0",
            # On finding a TPU, Ray would ask the cloud's metadata server about it.
            '--resources={"TPU": 0}',
            f"--object-store-memory={_OBJECT_STORE_BYTES}",
            f"--temp-dir={node.folder / 'ray'}",
            "--include-log-monitor=false",
            *(self._head_flags() if node is self._head else [f"--address={self.address}"]),
        ]
        private = dict.fromkeys(("HOME", "TMPDIR"), str(node.folder))
        private["PYTHONUSERBASE"] = site.getuserbase()  # which would otherwise move with HOME
        with (node.folder / "start.log").open("wb") as log:
            return subprocess.Popen(
                [*node.namespace.entering(), python, "-m", "ray.scripts.scripts", "start", *flags],
                env=self._environment(os.environ, python) | private,
                cwd=node.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # the nodes outlive a Ctrl-C, so the driver can checkpoint
            )

    def _head_flags(self) -> list[str]:
        flags = ["--head", f"--port={_GCS_PORT}"]
        if not self._dashboard:
            return [*flags, "--include-dashboard=false"]
        dashboard = [f"--dashboard-host={self._head.host}", f"--dashboard-port={_DASHBOARD_PORT}"]
        return [*flags, "--include-dashboard=true", *dashboard]

    def _environment(self, inherited: Mapping[str, str], python: str | Path) -> dict[str, str]:
        """`inherited` without another Ray's settings or a proxy, and with `python` on the path."""
        kept = {
            name: value
            for name, value in inherited.items()
            if not name.startswith("RAY_") and not name.lower().endswith("_proxy")
        }
        path = f"{Path(python).parent}:{inherited.get('PATH', os.environ['PATH'])}"
        return kept | _SETTINGS | {"PATH": path, "RAY_AUTH_TOKEN": self._token}


def _run(cluster: LocalCluster, command: list[str]) -> int:
    """Run `command` to its end, passing on Ctrl-C and SIGTERM. Returns a shell's exit status."""
    # In the foreground it shares our group, to use the terminal, which then sends it Ctrl-C.
    foreground = _is_in_foreground()
    process = cluster.popen(command, process_group=None if foreground else 0)

    def pass_on(number: int, _: object) -> None:
        if not (foreground and number == signal.SIGINT):
            process.send_signal(number)

    signal.signal(signal.SIGINT, pass_on)
    signal.signal(signal.SIGTERM, pass_on)
    status = process.wait()
    return status if status >= 0 else 128 - status


def _is_in_foreground() -> bool:
    try:
        with Path("/dev/tty").open() as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--nodes", type=int, default=3, help="the head included (default: 3)")
    parser.add_argument("--cpus", type=int, default=1, help="offered by each node (default: 1)")
    parser.add_argument("--dashboard", action="store_true", help="needed for `ray job submit`")
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="after --")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with LocalCluster(options.nodes, options.cpus, options.dashboard) as cluster:
            hosts = ", ".join(node.host for node in cluster.nodes)
            print(f"Ray is running on {hosts}.", file=sys.stderr)
            return _run(cluster, options.command)
    except (OSError, RuntimeError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
