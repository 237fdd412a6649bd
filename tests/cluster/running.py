"""Run the driver on a local cluster, and give its nodes Pythons that lack things."""

import contextlib
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from dataclasses import dataclass
from pathlib import Path

import psutil

FOLDER = Path(__file__).resolve().parents[2] / "cluster"
SETTINGS = {"n_hidden": 4, "n_chains": 12, "n_temperatures": 6, "epochs": 3}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in SETTINGS.items()]


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    hosts: set
    """The nodes on which a replica group was seen."""


def driver(data_file, out):
    return [sys.executable, FOLDER / "driver.py", data_file, out, *FLAGS]


def run(cluster, command):
    """Run `command` on the head, away from the checkout: Ray lets workers import from there."""
    hosts = set()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        process = cluster.popen(command, cwd=folder, stdout=output, stderr=output)
        while process.poll() is None:
            hosts |= {n.host for n in cluster.nodes if n.host not in hosts and _hosts_a_group(n)}
            time.sleep(0.2)
        output.seek(0)
        return Outcome(process.returncode, output.read(), hosts)


def _hosts_a_group(node):
    for process in node.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            if "".join(process.cmdline()).startswith("ray::ReplicaGroup"):
                return True
    return False


def python_without(name, folder):
    """A Python with all of our libraries but one. Returns it, and the folder of its libraries."""
    venv.create(folder, symlinks=True)
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if name not in entry.name:
            (libraries / entry.name).symlink_to(entry)
    python = folder / "bin" / "python"
    attempt = subprocess.run([python, "-c", f"import {name}"], cwd=folder, capture_output=True)
    assert b"ModuleNotFoundError" in attempt.stderr
    return python, libraries
