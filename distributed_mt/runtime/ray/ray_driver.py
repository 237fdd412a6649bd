"""Make this process a Ray driver, without Ray's side effects on the user's program.

Every private name of Ray that the driver touches is in this file. Only the private Ray needs them.
Joining a cluster does without any that a version lacks.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import logging
import os
import random
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ...errors import ClusterError
from ...signals import uninterrupted

_ctrl_c_deferred = functools.partial(uninterrupted, [signal.SIGINT], max_deferred=1)


class _UnsupportedError(ClusterError):
    """This version of Ray lacks a private name."""


def import_ray() -> Any:
    """Import Ray, but not its excepthook, which calls the cluster before it shows a traceback."""
    if "ray" in sys.modules:
        return importlib.import_module("ray")
    excepthook = sys.excepthook
    # An import that is cut short leaves half-made modules behind for the next attempt.
    with (
        _ctrl_c_deferred(),
        _environment(dict(os.environ)),
        warnings.catch_warnings(),
        own_random(),
    ):
        # In a notebook without ipywidgets, Ray and its tqdm would each ask for it, in red.
        warnings.filterwarnings("ignore", "IProgress not found")
        logging.getLogger("ray.widgets.util").setLevel(logging.ERROR)
        try:
            return importlib.import_module("ray")
        finally:
            sys.excepthook = excepthook


def is_attached() -> bool:
    """Whether this process is connected to any Ray."""
    return "ray" in sys.modules and import_ray().is_initialized()


def is_client() -> bool:
    """Whether this process is connected through Ray Client."""
    client = sys.modules.get("ray.util.client")
    return client is not None and bool(client.ray.is_connected())


@contextlib.contextmanager
def own_random() -> Iterator[None]:
    """Undo the numbers that Ray takes from the program's `random` stream."""
    state = random.getstate()
    try:
        yield
    finally:
        random.setstate(state)


def attach(address: str, environment: Mapping[str, str], *, private: bool) -> None:
    """Connect to a Ray that is known to answer, with `environment` in force meanwhile."""
    ray = import_ray()
    with contextlib.ExitStack() as stack:
        stack.enter_context(_ctrl_c_deferred())
        stack.enter_context(own_random())
        for module, name, value in _overrides(environment):
            with contextlib.suppress(*() if private else (_UnsupportedError,)):
                stack.enter_context(_replaced(module, name, value))
        stack.enter_context(_environment(environment))
        stack.callback(logging.getLogger("ray").setLevel, logging.getLogger("ray").level)
        reload_credentials()
        try:
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except Exception:
            ray.shutdown()
            raise


def _overrides(environment: Mapping[str, str]) -> list[tuple[str, str, Any]]:
    """What to replace in Ray during `ray.init`, as (module, name, value)."""
    constants = "_private.ray_constants"
    uploads = environment.get("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "").lower() in ("1", "true")
    return [
        # Ray reads the variables behind these three on import, which may have happened already.
        # The first turns 127.0.0.1 into the address of the interface that faces a public host.
        (constants, "ENABLE_RAY_CLUSTER", False),
        (constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", uploads),
        (constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
        # No setting keeps the user's SIGTERM handler, or the cluster's warnings off their stdout.
        ("_private.utils", "set_sigterm_handler", lambda handler: None),
        ("_private.worker", "listen_error_messages", lambda *args: None),
    ]


def reload_credentials() -> None:
    """Make Ray read its token and authentication mode again: it caches them for the process."""
    with contextlib.suppress(_UnsupportedError):
        _private("_raylet", "Config").initialize("")
        _private("_raylet", "AuthenticationTokenLoader").instance().reset_cache()


def after_shutdown(callback: Callable[[], None]) -> None:
    """Have `ray.shutdown`, whoever calls it, end with `callback`."""
    # Ray has no such hook. This is its last step, and idle on a driver that started no process.
    node = _private("_private.worker", "_global_node")
    if not hasattr(node, "kill_all_processes"):
        raise _unsupported("Node.kill_all_processes")
    node.kill_all_processes = lambda *args, **kwargs: callback()


def discover_address() -> str | None:
    """The address that `ray.init("auto")` would try, which no public call gives without trying."""
    try:
        return _private("_private.services", "get_ray_address_from_environment")("auto", None)
    except ConnectionError:
        return None


def _private(module: str, name: str) -> Any:
    import_ray()
    try:
        return getattr(importlib.import_module(f"ray.{module}"), name)
    except (ImportError, AttributeError) as error:
        raise _unsupported(f"ray.{module}.{name}") from error


def _unsupported(name: str) -> ClusterError:
    return _UnsupportedError(
        f"Ray {import_ray().__version__} lacks {name}, which starting or finding a Ray relies on; "
        "install ray==2.61.*, or start Ray yourself and give its host:port as cluster."
    )


@contextlib.contextmanager
def _replaced(module: str, name: str, value: Any) -> Iterator[None]:
    original = _private(module, name)
    setattr(sys.modules[f"ray.{module}"], name, value)
    try:
        yield
    finally:
        setattr(sys.modules[f"ray.{module}"], name, original)


@contextlib.contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Swap the environment for a while, which also undoes what Ray writes to it."""
    original = dict(os.environ)
    _set_environment(variables)
    try:
        yield
    finally:
        _set_environment(original)


def _set_environment(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables.items() - os.environ.items())
