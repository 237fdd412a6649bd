"""Watch a command from outside: the addresses it uses and the processes it leaves."""

import contextlib
import ipaddress
import os
import re
import shutil
import signal
import subprocess
import time
import uuid

import psutil
import pytest

_MARK = "DMT_TEST_WATCH"
_ENDPOINT = re.compile(
    r'sin6?_port=htons\((\d+)\),[^}]*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"'
)
_DNS_PORT = "53"


def loopback_only(command):
    """`command`, to run in a network namespace that has no way out. Skips where none can be had."""
    for flags in (["--net"], ["--net", "--map-root-user"]):
        prefix = ["unshare", *flags, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        if _works([*prefix, "true"]):
            return [*prefix, *command]
    pytest.skip("`unshare` and `ip` cannot make a network namespace here")


def traced(command, trace_file):
    """`command`, with the network calls of all its processes written to a file."""
    prefix = ["strace", "-f", "--seccomp-bpf", "-e", "trace=%network", "-o", str(trace_file)]
    if not _works([*prefix, "true"]):
        pytest.skip("`strace` is missing or may not trace here")
    return [*prefix, *command]


def _works(command):
    return shutil.which(command[0]) and subprocess.run(command, capture_output=True).returncode == 0


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def outside_contacts(trace):
    """The lines of a trace that name an address beyond loopback, every interface, or DNS."""
    return [
        line
        for line in trace.splitlines()
        if any(port == _DNS_PORT or not is_loopback(host) for port, host in _ENDPOINT.findall(line))
    ]


def listening_hosts(processes):
    """The host of every TCP or UDP socket without a peer. Sees only the caller's own namespace."""
    hosts = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            sockets = process.net_connections("inet")
            hosts += [socket.laddr.ip for socket in sockets if not socket.raddr]
    return hosts


def wait_for(condition, seconds=60):
    """The first true value of `condition()`, or its last value when time is up."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value


class Watched(subprocess.Popen):
    """A command in a session of its own, whose descendants can be found even when orphaned.

    As a context manager, it kills those that are left at the end.
    """

    def __init__(self, command, env=None, **options):
        self._mark = uuid.uuid4().hex
        # SPT_NOENV stops Ray from writing process titles over the environment, and so the mark.
        env = {**(os.environ if env is None else env), _MARK: self._mark, "SPT_NOENV": "1"}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        super().__init__(command, env=env, text=True, start_new_session=True, **pipes | options)

    def processes(self):
        """The living processes among the command and all that it started."""
        return [
            process
            for process in psutil.process_iter(["environ", "name"])
            if (process.info["environ"] or {}).get(_MARK) == self._mark
        ]

    def survivors(self, seconds=0):
        """The names of the processes that are still alive after at most `seconds`."""
        wait_for(lambda: not self.processes(), seconds)
        return [process.info["name"] for process in self.processes()]

    def press_ctrl_c(self):
        os.killpg(self.pid, signal.SIGINT)

    def __exit__(self, *exception):
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        super().__exit__(*exception)
