"""The driver's copy of the package, for workers that lack it or hold another."""

from __future__ import annotations

import functools
import importlib.metadata
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

from . import actor

MIN_VERSIONS = {"numpy": "2.0", "numba": "0.68", "filelock": "3.15", "pyzmq": "26.4"}
"""The libraries that roles import, and the oldest release of each that will do."""


@dataclass(frozen=True)
class PackageArchive:
    """The zipped modules, and the digest by which a worker knows that it has them already."""

    digest: str
    archive: bytes


@functools.cache
def package_archive() -> PackageArchive:
    """Zip this package's sources."""
    files, buffer = actor.sources(Path(__file__).parents[2]), io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return PackageArchive(actor.digest(files), buffer.getvalue())


def install_advice(host: str, missing: list[str]) -> str:
    """What to tell the user about a node without the libraries that roles import."""
    pins = " ".join(f"{name}=={importlib.metadata.version(name)}" for name in missing)
    return (
        f"the node at {host} lacks a recent enough {' and '.join(missing)}; in the Python that "
        f"runs Ray there, run: pip install {pins}"
    )
