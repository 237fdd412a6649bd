"""Network namespaces that stand in for machines, and a switch that joins them to each other only.

The namespaces have no names and the switch lives in one of its own, so the host's network is
never touched. Each is made and cleared away by a keeper, which is this file run as a program.
"""

from __future__ import annotations

import contextlib
import ctypes
import ipaddress
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_CLONE_NEWNET, _CLONE_NEWUTS = 0x40000000, 0x04000000
_SUBNET = ipaddress.ip_network("10.77.0.0/16")


class Namespace:
    """A network stack, a host name and a folder. They end, with every process inside, on `close`
    or when this process dies, even by SIGKILL.
    """

    def __init__(self, hostname: str) -> None:
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, str(os.getpid()), hostname],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        assert self._keeper.stdout is not None
        answer = self._keeper.stdout.readline().strip()
        if not answer.startswith("/"):
            self._keeper.communicate()
            raise OSError(f"cannot make a network namespace: {answer}")
        self.folder, self.pid = Path(answer), self._keeper.pid

    @property
    def is_open(self) -> bool:
        return self._keeper.poll() is None

    def pids(self) -> list[int]:
        """The living processes inside."""
        return _companions(self.pid) if self.is_open else []

    def entering(self) -> list[str]:
        """The words that make a command run inside, under the process id that it starts with."""
        if not self.is_open:
            raise OSError("the namespace is closed")
        return ["nsenter", f"--target={self.pid}", "--net", "--uts", "--"]

    def ip(self, *commands: str) -> None:
        """Run commands of `ip` inside."""
        done = subprocess.run(
            [*self.entering(), "ip", "-batch", "-"],
            input="".join(f"{command}\n" for command in commands),
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise OSError(f"cannot set up the network: {' '.join(done.stderr.split())}")

    def close(self) -> None:
        if self._keeper.returncode is None:
            self._keeper.communicate("close")


class Switch:
    """A bridge with a namespace on each port, and no route to anywhere else."""

    def __init__(self) -> None:
        self._inside = Namespace("switch")
        self._machines: dict[str, Namespace] = {}
        try:
            self._inside.ip("link add name switch up type bridge")
        except BaseException:
            self.close()
            raise

    def add_machine(self) -> tuple[str, Namespace]:
        """A new namespace, and its address."""
        host = str(_SUBNET[len(self._machines) + 1])
        others = {other: machine for other, machine in self._machines.items() if machine.is_open}
        # Without a default route, Ray takes its host name's address. This name needs no DNS.
        machine = self._machines[host] = Namespace(host)
        self._inside.ip(
            f"link add name {_port(host)} up master switch type veth "
            f"peer name eth0 address {_mac(host)} netns {machine.pid}"
        )
        machine.ip(
            f"address add {host}/{_SUBNET.prefixlen} dev eth0",
            "link set lo up",
            "link set eth0 up",
            *map(_neighbour, others),
        )
        for other in others.values():
            other.ip(_neighbour(host))
        return host, machine

    def disconnect(self, host: str) -> None:
        """Drop all packets to and from `host`. Its link stays up, so neither end is told."""
        self._inside.ip(f"link set {_port(host)} nomaster")

    def reconnect(self, host: str) -> None:
        self._inside.ip(f"link set {_port(host)} master switch")

    def remove_machine(self, host: str) -> None:
        self._machines[host].close()
        # Half-closed sockets keep a namespace answering for a while. Without any, its port is gone.
        with contextlib.suppress(OSError):
            self.disconnect(host)

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for namespace in (self._inside, *self._machines.values()):
                stack.callback(namespace.close)


def why_unavailable() -> str | None:
    """Why namespaces cannot be made and joined here, or None if they can."""
    if sys.platform != "linux":
        return "network namespaces need Linux"
    if os.geteuid() != 0:
        return "making network namespaces needs root"
    for program, package in (("ip", "iproute2"), ("nsenter", "util-linux")):
        if not shutil.which(program):
            return f"`{program}` is missing; install {package}"
    try:
        with contextlib.closing(Switch()) as switch:
            switch.add_machine()
    except OSError as error:
        return str(error)
    return None


def _port(host: str) -> str:
    return f"port{socket.inet_aton(host).hex()}"


def _mac(host: str) -> str:
    return f"02:00:{socket.inet_aton(host).hex(':')}"


def _neighbour(host: str) -> str:
    """A fixed entry, or failing ARP would turn a silent partition into "no route to host"."""
    return f"neighbour add {host} lladdr {_mac(host)} dev eth0 nud permanent"


def _companions(pid: int) -> list[int]:
    """The other living processes in the network namespace of `pid`."""
    namespace, found = Path(f"/proc/{pid}/ns/net").readlink(), []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "ns/net").readlink() == namespace and int(process.name) != pid:
                found.append(int(process.name))
    return found


def _keep(owner: int, hostname: str) -> None:
    """Move into new namespaces, print the folder, and clear up when `owner` writes or dies."""
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET | _CLONE_NEWUTS) != 0:
        sys.exit(os.strerror(ctypes.get_errno()))
    socket.sethostname(hostname)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # Not under TMPDIR, which may be too long a path for the sockets that Ray puts here.
    folder = tempfile.mkdtemp(prefix="dmt-node-", dir="/tmp")
    try:
        print(folder, flush=True)
        # A fork of the owner holds our input open, so its end alone does not tell of a death.
        while os.getppid() == owner and not select.select([sys.stdin], [], [], 0.5)[0]:
            pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        while pids := _companions(os.getpid()):
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.02)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _keep(int(sys.argv[1]), sys.argv[2])
