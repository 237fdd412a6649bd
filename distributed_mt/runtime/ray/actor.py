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
    node: Any = ray._private.worker._global_node  # Ray has no public name for its folder
    home = Path(node.get_session_dir_path(), f"{PACKAGE}-{wanted}")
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
    """Holds one role. `actor_class` gives it the role's name and methods."""

    role: Any
    serialiser: Any

    def prepare(
        self, wanted: str, archive: list[Any], min_versions: dict[str, str]
    ) -> tuple[str, list[str]]:
        """Make the driver's package importable. Returns the node, and the libraries it lacks.

        `archive` holds the promise of the zipped package, which is fetched only if it is needed.
        """
        missing = []
        for name, version in min_versions.items():
            try:
                if _release(importlib.metadata.version(name)) < _release(version):
                    missing.append(name)
            except importlib.metadata.PackageNotFoundError:
                missing.append(name)
        if not missing and _installed_digest() != wanted:
            _install(ray.get(archive[0]), wanted)
        return ray.get_runtime_context().get_node_id(), missing

    def build(self, serialiser: Any, role: Callable[..., Any], *arguments: Any) -> None:
        """Construct the role, in place of any earlier one, and get its kernels ready."""
        from distributed_mt.kernels.jit import load_kernels  # only possible after `prepare`

        load_kernels()
        is_first, self.role = not hasattr(self, "role"), None
        self.serialiser, self.role = serialiser, role(*arguments)
        if is_first:
            gc.freeze()  # or every full collection would walk all of Numba

    def share_memory(self) -> None:
        """Learn that all the run's actors are on this node."""
        self.serialiser.shares_memory = True


def _forwarding(name: str) -> Callable[..., Any]:
    def forward(self: Actor, *arguments: Any) -> Any:
        result = getattr(self.role, name)(*map(self.serialiser.deserialise, arguments))
        return self.serialiser.serialise(name, result)

    forward.__name__ = name
    return forward


def actor_class(name: str, methods: list[str]) -> Any:
    """A Ray actor class called `name`, which forwards `methods` to its role."""
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    kind = type(name, (Actor,), {method: _forwarding(method) for method in methods})
    options: Any = {"enable_task_events": False}  # hundreds a second would swamp the head
    return ray.remote(**options)(kind)
