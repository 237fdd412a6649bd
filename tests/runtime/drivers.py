"""Small driver programs, each run in a fresh interpreter with an empty home."""

import os
import sys
import textwrap
from pathlib import Path

_PRELUDE = """
import os, signal, sys, time
from distributed_mt.errors import ClusterError, InputError
from distributed_mt.runtime.ray.connection import connect

def start_actor():
    import ray

    @ray.remote(num_cpus=0)
    class Actor:
        def run(self, function):
            return function()

    actor = Actor.remote()
    ask = lambda function: ray.get(actor.run.remote(function), timeout=60)
    assert ask(lambda: 7) == 7
    return ask

def failure(kind, cluster, timeout=60):
    try:
        connect(cluster, timeout=timeout)
    except kind as error:
        return str(error)
    raise AssertionError(f"{cluster} was accepted")
"""


def driver(code):
    return [sys.executable, "-u", "-c", _PRELUDE + textwrap.dedent(code)]


def clean_environment(tmp_path, **variables):
    """An environment with none of Ray's settings, and with its home in `tmp_path`."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    (tmp_path / "home").mkdir(exist_ok=True)
    environment["HOME"] = str(tmp_path / "home")
    environment["PYTHONPATH"] = str(Path(__file__).parents[2])
    return environment | variables


def expect(program, line):
    """Wait for the driver to print `line`, and show its errors if it ends instead."""
    printed = program.stdout.readline()
    assert printed == line + "\n", printed or program.stderr.read()


def finish(program):
    """Wait for the driver to succeed, having printed nothing more."""
    output, errors = program.communicate(timeout=120)
    assert (program.returncode, output, errors) == (0, "", ""), errors
