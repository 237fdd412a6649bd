"""Call `ray.init`, print one line on how it went, and stay until killed.

Usage: ray_init.py OPTIONS_AS_JSON

The line is a JSON pair: the cluster's address and null, or null and the chain of errors.
"""

from __future__ import annotations

import json
import os
import signal
import socket
import sys
from typing import Any


def initialise(options: dict[str, Any]) -> str:
    if options["address"] == "local":
        leave_out_services()
    else:
        probe_port(options["address"])
    import ray

    ray.init(**options)
    return ray.get_runtime_context().gcs_address


def probe_port(address: str) -> None:
    """Fail at once on a closed port or an unknown host, which Ray would keep retrying."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise ConnectionError(f"Failed to connect to {address}") from error


def leave_out_services() -> None:
    # `ray.init` has no setting for these. The API server is what asks cloud metadata addresses
    # who we are, even with the dashboard and usage statistics off; the monitors only cost memory.
    from ray._private.node import Node

    for name in ("start_api_server", "start_monitor", "start_log_monitor"):
        if not hasattr(Node, name):
            raise RuntimeError(f"this version of Ray lacks Node.{name}, so it cannot be kept quiet")
        setattr(Node, name, lambda *args, **kwargs: None)


def describe(error: BaseException) -> str:
    text = " ".join(f"{type(error).__name__}: {error}".split())
    return f"{text} ({describe(error.__cause__)})" if error.__cause__ else text


def main() -> None:
    # The answer gets a descriptor of its own, which Ray can neither print to nor inherit.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as answer:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        try:
            print(json.dumps([initialise(json.loads(sys.argv[1])), None]), file=answer)
        except Exception as error:
            print(json.dumps([None, describe(error)]), file=answer)
    while True:
        signal.pause()


if __name__ == "__main__":
    main()
