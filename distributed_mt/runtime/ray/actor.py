"""The actor that a role lives in.

This module is sent to workers by value, and needs nothing of the package until `build`. So it runs
on a node that lacks the package, and can first install the driver's copy there.
"""

from __future__ import annotations

import gc
import hashlib
import importlib.metadata
import importlib.util
import io
import shutil
import sys
import tempfile
import threading
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray

PACKAGE = "distributed_mt"


def sources(folder: Path) -> dict[str, bytes]:
    """The package's modules, by their paths from the folder above it."""
    files = sorted(folder.rglob("*.py"))
    return {file.relative_to(folder.parent).as_posix(): file.read_bytes() for file in files}


def digest(files: dict[str, bytes]) -> str:
    """Tells any two copies of the package apart, even under one version number."""
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:16]


def _installed_digest() -> str | None:
    spec = importlib.util.find_spec(PACKAGE)
    return digest(sources(Path(spec.origin).parent)) if spec and spec.origin else None


def _install(archive: bytes, wanted: str) -> None:
    """Unpack into Ray's folder on this node, where its other actors find it and its kernels."""
    here = ray.get_runtime_context().get_node_id()
    (socket,) = (node["RayletSocketName"] for node in ray.nodes() if node["NodeID"] == here)
    home = Path(socket).parents[1] / f"{PACKAGE}-{wanted}"
    if not home.exists():
        partial = tempfile.mkdtemp(dir=home.parent)
        zipfile.ZipFile(io.BytesIO(archive)).extractall(partial)
        try:
            Path(partial).rename(home)
        except OSError:  # another actor was quicker
            shutil.rmtree(partial)
    sys.path.insert(0, str(home))
    importlib.invalidate_caches()


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


class Actor:
    """Holds one role. `actor_class` gives it the role's name and methods.

    The driver awaits each call before the next. Its other threads only answer `is_idle`.
    """

    role: Any = None
    links: Any = None

    def __init__(self) -> None:
        self.working = threading.Lock()

    def prepare(
        self, wanted: str, archive: list[Any], min_versions: dict[str, str], ports: range | None,
        secret: str,
    ) -> tuple[str, list[str]]:  # fmt: skip
        """Make the driver's package importable, and listen for peers that know the `secret`.

        Returns its contact, and the libraries that its node lacks. `archive` holds the promise of
        the zipped package, which is fetched only if it is needed.
        """
        if self.links is not None:
            self.links.close()
        elif missing := [name for name, version in min_versions.items() if _lacks(name, version)]:
            return "", missing
        elif _installed_digest() != wanted:
            _install(ray.get(archive[0]), wanted)
        from distributed_mt.runtime.links import TcpLinks  # only possible now

        self.links = TcpLinks(ray.util.get_node_ip_address(), ports, secret)
        return self.links.contact, []

    def build(
        self, name: str, peers: dict[str, str], role: Callable[..., Any], *arguments: Any
    ) -> None:
        """Link up, construct the role in place of any earlier one, and get its kernels ready."""
        from distributed_mt.kernels.jit import load_kernels

        with self.working:
            is_first, self.role = self.role is None, None
            self.links.connect(name, peers)
            load_kernels()
            self.role = role(self.links, *arguments) if peers else role(*arguments)
            if is_first:
                gc.freeze()  # or every full collection would walk all of Numba

    def is_idle(self, seconds: float) -> bool:
        """Whether any call that it is in ends within so long."""
        if is_free := self.working.acquire(timeout=seconds):
            self.working.release()
        return is_free


def _lacks(name: str, version: str) -> bool:
    try:
        return _release(importlib.metadata.version(name)) < _release(version)
    except importlib.metadata.PackageNotFoundError:
        return True


def _forwarding(name: str) -> Callable[..., Any]:
    def forward(self: Actor, *arguments: Any) -> Any:
        with self.working:
            try:
                return getattr(self.role, name)(*arguments)
            except BaseException:
                self.links.close()  # which ends the waits of its peers, and so of theirs
                raise

    forward.__name__ = name
    return forward


def actor_class(name: str, methods: list[str]) -> Any:
    """A Ray actor class called `name`, which forwards `methods` to its role."""
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    kind = type(name, (Actor,), {method: _forwarding(method) for method in methods})
    options: Any = {"enable_task_events": False, "max_concurrency": 3}
    return ray.remote(**options)(kind)
