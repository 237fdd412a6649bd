"""Join a Ray cluster that someone else started, or say in one line why that failed."""

from __future__ import annotations

import os
import re
import time

from ...errors import ClusterError, InputError
from . import ray_driver
from .ray_process import RayInitError, RayProcess

_ADDRESS = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):(?P<port>[0-9]{1,5})")
# Left to its defaults, Ray retries an address that will never answer for minutes.
_SHORT_TIMEOUTS = {
    "RAY_gcs_server_port_wait_time_s": "1",
    "RAY_py_gcs_connect_timeout_s": "5",
    "RAY_gcs_server_request_timeout_seconds": "10",
}
_REACH_ADVICE = "check that its head is running and that this is its GCS port, usually 6379"


def check_address(address: str, source: str = "cluster") -> None:
    """Raise `InputError` unless `address`, which came from `source`, is a host and a port."""
    if address.startswith("ray://"):
        raise InputError(
            f"{source}={address!r} is a Ray Client address, which is not supported; run on a node "
            'of the cluster, or through `ray job submit`, with cluster="auto".'
        )
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match["port"]) < 65536:
        raise InputError(
            f"{source}={address!r} is not an address; "
            'give "local", "auto" or the host:port of a head, such as "10.0.0.5:6379".'
        )


def find_address() -> str:
    """The cluster that "auto" means: the one in RAY_ADDRESS, else one running on this machine."""
    address = os.environ.get("RAY_ADDRESS") or "auto"
    if address != "auto":
        check_address(address, "RAY_ADDRESS")
        return address
    found = ray_driver.discover_address()
    if found is None:
        raise ClusterError(
            "No Ray cluster was found on this machine; start one with `ray start`, "
            'or pass cluster="local" for a private one.'
        )
    return found


def join(address: str, timeout: float) -> None:
    """Connect to the cluster at `address`.

    `ray.init` cannot be given a timeout or be cancelled, so another process tries it first.
    """
    deadline = time.monotonic() + timeout
    trial = RayProcess({"address": address, "log_to_driver": False}, _trial_environment())
    try:
        ray_driver.import_ray()
        resolved = trial.address(deadline)
    except TimeoutError:
        raise ClusterError(
            f"The Ray cluster at {address} did not answer within {timeout:g} s; "
            f"{_REACH_ADVICE}, or raise startup_timeout."
        ) from None
    except RayInitError as error:
        raise ClusterError(explain(address, str(error))) from None
    finally:
        trial.stop()
    try:
        ray_driver.attach(resolved, dict(os.environ), private=False)
    except (ConnectionError, RuntimeError) as error:
        raise ClusterError(explain(address, " ".join(str(error).split()))) from error


def explain(address: str, failure: str) -> str:
    """The cause and the fix of a failure that Ray reported."""
    versions = re.findall(r"Ray: (\S+) Python: (\S+)", failure)
    if len(versions) == 2:
        theirs, ours = (f"Ray {ray} on Python {python}" for ray, python in versions)
        return (
            f"The cluster at {address} runs {theirs}, but this process runs {ours}; "
            "install the same versions on both."
        )
    if "AuthenticationError" in failure:
        return (
            f"The token for the Ray cluster at {address} is missing or wrong; set RAY_AUTH_TOKEN "
            "to what `ray get-auth-token` prints on its head, or RAY_AUTH_MODE=disabled if the "
            "cluster runs without one."
        )
    if "No node info found" in failure:
        return (
            f"This machine is not a node of the Ray cluster at {address}; run "
            f"`ray start --address={address}` here first, or use `ray job submit`."
        )
    if "Failed to connect" in failure:
        return f"No Ray cluster answers at {address}; {_REACH_ADVICE}."
    return f"Could not join the Ray cluster at {address} ({failure}); check it with `ray status`."


def _trial_environment() -> dict[str, str]:
    environment = _SHORT_TIMEOUTS | dict(os.environ)
    # Otherwise Ray looks for a loopback address on the outward interface.
    environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    # The trial is no part of a submitted job, and has nothing to upload.
    environment["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    for name in ("RAY_JOB_CONFIG_JSON_ENV_VAR", "RAY_RUNTIME_ENV_HOOK"):
        environment.pop(name, None)
    return environment
