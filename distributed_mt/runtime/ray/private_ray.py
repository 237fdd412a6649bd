"""The Ray of `cluster="local"`: on loopback only, silent on the network, and gone with the driver.

Its head runs in a process of its own, which keeps its settings out of the user's environment.
"""

from __future__ import annotations

import atexit
import importlib.metadata
import logging
import os
import secrets
import shutil
import time
from pathlib import Path
from typing import Any

from ...errors import ClusterError
from ...machine import usable_cpus, usable_memory
from . import ray_driver
from .ray_process import RayInitError, RayProcess

CHECKED_SERIES = ("2.61",)
"""Those on which a trace of the start-up showed loopback only."""

_SETTINGS = {
    "RAY_AUTH_MODE": "token",
    # Despite the name, on every system: take 127.0.0.1 as the address and listen only there.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
    # With no dashboard, nothing reads the node's report, which would stall a worker every 5 s.
    "REPORTER_UPDATE_INTERVAL_MS": str(24 * 3600 * 1000),
    # Workers start when an actor needs one, not one for every CPU in advance.
    "RAY_prestart_worker_first_driver": "0",
    # Workers stay in the head's process group, so that one signal ends them all.
    "RAY_process_group_cleanup_enabled": "0",
}
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_SHARED_MEMORY = Path("/dev/shm")
_MAX_STORE_BYTES = 2 << 30
_MIN_STORE_BYTES = 256 << 20

_head: RayProcess | None = None


def is_running() -> bool:
    return _head is not None


def start(timeout: float) -> None:
    """Start the private Ray and connect to it. It ends at exit, or with `ray.shutdown()`."""
    global _head
    _warn_if_unchecked(importlib.metadata.version("ray"))
    deadline = time.monotonic() + timeout
    environment = _environment()
    _head = RayProcess(_options(), environment | _ONE_THREAD)
    try:
        ray_driver.import_ray()
        # Registered after Ray's own exit handler so as to run first: that one sleeps for 0.5 s.
        atexit.unregister(stop)
        atexit.register(stop)
        ray_driver.attach(_address(_head, deadline, timeout), environment, private=True)
        ray_driver.after_shutdown(_release)
    except BaseException:
        stop()
        raise


def stop() -> None:
    """Disconnect from the private Ray and end it, if there is one."""
    if _head is None:
        return
    try:
        if ray_driver.is_attached():
            ray_driver.import_ray().shutdown()
    finally:
        _release()


def _warn_if_unchecked(version: str) -> None:
    if ".".join(version.split(".")[:2]) not in CHECKED_SERIES:
        logging.getLogger("distributed_mt").warning(
            "The private Ray was checked to stay on loopback with Ray %s, but not with this %s. "
            "To be sure of that, install one of those.", " and ".join(CHECKED_SERIES), version,
        )  # fmt: skip


def _release() -> None:
    global _head
    head, _head = _head, None
    if head is not None:
        head.stop()
        ray_driver.reload_credentials()


def _address(head: RayProcess, deadline: float, timeout: float) -> str:
    try:
        return head.address(deadline)
    except TimeoutError:
        raise ClusterError(
            f"The private Ray did not start within {timeout:g} s; "
            "raise startup_timeout, or use cluster=None."
        ) from None
    except RayInitError as error:
        raise ClusterError(
            f"The private Ray could not start ({error}); cluster=None runs without Ray."
        ) from None


def _environment() -> dict[str, str]:
    """The user's variables, less those of Ray that could lead to another cluster, Redis or hook."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("RAY_") or name.startswith("RAY_memory_")
    }
    return inherited | _SETTINGS | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}


def _options() -> dict[str, Any]:
    return {
        "address": "local",
        "num_cpus": usable_cpus(),
        "num_gpus": 0,
        # On finding a TPU, Ray would ask the cloud's metadata server about it.
        "resources": {"TPU": 0},
        "object_store_memory": _object_store_bytes(),
        "include_dashboard": False,
        "log_to_driver": False,
    }


def _object_store_bytes() -> int:
    """A size that fits in shared memory. Where too little is free, Ray maps a file instead."""
    size = min(_MAX_STORE_BYTES, usable_memory() // 4)
    if _SHARED_MEMORY.is_dir():
        size = min(size, int(0.9 * shutil.disk_usage(_SHARED_MEMORY).free))
    return max(size, _MIN_STORE_BYTES)
