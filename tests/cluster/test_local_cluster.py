"""The script's life cycle, and the network under it."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cluster.local_cluster import why_unavailable
from cluster.namespaces import Switch

from ..runtime.watching import Watched, wait_for
from .running import FOLDER

KNOCK = """
import socket, sys
try:
    socket.create_connection((sys.argv[1], 9), timeout=float(sys.argv[2]))
except OSError as error:
    print(type(error).__name__)
"""
ANSWERED, SILENT = "ConnectionRefusedError", "TimeoutError"


@pytest.fixture
def switch(namespaces):
    with contextlib.closing(Switch()) as switch:
        yield switch


def knock(machine, host, seconds=0.3):
    command = [*machine.entering(), sys.executable, "-S", "-c", KNOCK, host, str(seconds)]
    return subprocess.check_output(command, text=True).strip()


def test_a_partition_drops_packets_silently_until_it_heals(switch):
    (first_host, first), (second_host, second) = switch.add_machine(), switch.add_machine()
    switch.disconnect(second_host)
    # Longer than ARP takes to give up, which would bring an error in place of silence.
    assert knock(first, second_host, 3.5) == SILENT
    assert knock(second, first_host) == SILENT
    switch.reconnect(second_host)
    assert knock(first, second_host) == knock(second, first_host) == ANSWERED


def test_removing_a_machine_ends_its_processes_and_no_others(switch):
    (_, kept), (host, removed) = switch.add_machine(), switch.add_machine()
    spared, doomed = (subprocess.Popen([*m.entering(), "sleep", "60"]) for m in (kept, removed))
    assert wait_for(lambda: removed.pids() == [doomed.pid], 5)
    switch.remove_machine(host)
    assert doomed.wait(5) == -signal.SIGKILL
    assert spared.poll() is None
    assert not removed.folder.exists()
    assert knock(kept, host) == SILENT
    switch.close()
    spared.wait(5)


def test_nothing_outlives_an_owner_that_is_killed(namespaces):
    program = (
        "import subprocess, namespaces; _, machine = namespaces.Switch().add_machine(); "
        "subprocess.run([*machine.entering(), 'sh', '-c', f'echo {machine.folder}; sleep 60'])"
    )
    with Watched([sys.executable, "-c", program], cwd=FOLDER) as owner:
        folder = Path(owner.stdout.readline().strip())
        assert folder.name.startswith("dmt-node-")
        owner.kill()
        assert owner.survivors(10) == []
    assert not folder.exists()


@pytest.mark.slow
@pytest.mark.ray
def test_ctrl_c_reaches_the_command_whose_status_comes_back_and_nothing_is_left(
    namespaces, tmp_path
):
    command = ["sh", "-c", "trap 'exit 7' INT; echo $RAY_ADDRESS; sleep 60 & wait"]
    script = [sys.executable, FOLDER / "local_cluster.py", "--nodes=1", "--cpus=0", "--", *command]
    with Watched(script, env={**os.environ, "HOME": str(tmp_path)}) as cluster:
        assert cluster.stdout.readline() == "10.77.0.1:6379\n"
        (raylet,) = (process for process in cluster.processes() if process.name() == "raylet")
        folder = Path(raylet.cwd())
        cluster.press_ctrl_c()
        assert cluster.wait(30) == 7
        assert cluster.survivors() == []
    assert not folder.exists()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="the first reason elsewhere is the system")
@pytest.mark.parametrize(("user", "reason"), [(1000, "needs root"), (0, "`ip` is missing")])
def test_a_machine_that_cannot_run_it_is_told_why(monkeypatch, tmp_path, user, reason):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert reason in why_unavailable()
