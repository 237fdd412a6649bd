"""A run's checkpoints, each an archive of its whole state."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass, replace
from typing import Any

from ..errors import InputError, StorageError
from ..kernels.jit import Array
from .archive import open_archive, write_archive
from .files import DAMAGE, Format
from .store import Store

FORMAT = Format("distributed_mt checkpoint", 5)
FOLDER = "checkpoints"
_NAME = re.compile(rf"{FOLDER}/step-\d{{12,}}\.npz")


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that a run needs to go on from `step`: JSON `facts`, and named `arrays`."""

    step: int
    facts: dict[str, Any]
    arrays: dict[str, Array]
    version: int = FORMAT.version

    def extended(
        self, *, facts: dict[str, Any] | None = None, arrays: dict[str, Array] | None = None
    ) -> Checkpoint:
        """A copy with more facts or arrays."""
        return replace(self, facts=self.facts | (facts or {}), arrays=self.arrays | (arrays or {}))


def write_checkpoint(store: Store, checkpoint: Checkpoint) -> None:
    """Add a checkpoint. Only then are all others removed, but for the one before it."""
    name = f"{FOLDER}/step-{checkpoint.step:012d}.npz"
    header = {**FORMAT.header(), "step": checkpoint.step, "facts": checkpoint.facts}
    with store.writing(name) as file:
        write_archive(file, header, checkpoint.arrays, as_text=False)
    names = _names(store)
    kept = [other for other in names if other <= name][-2:]
    for other in set(names) - set(kept):
        store.remove(other)


def read_checkpoint(store: Store) -> Checkpoint:
    """The newest checkpoint whose checksums hold, in the version that it was written in."""
    names = _names(store)
    for name in reversed(names):
        try:
            with open_archive(store.read(name)) as archive:
                header = archive.header(FORMAT, f"{store.name}/{name}")
                arrays = archive.arrays(archive.names)
            return Checkpoint(header["step"], header["facts"], arrays, header["version"])
        except InputError:
            raise
        except StorageError:
            if _names(store) == names:
                raise
            return read_checkpoint(store)  # its writer has moved on since we looked
        except DAMAGE:
            logging.getLogger("distributed_mt").warning(
                "%s/%s is damaged; going back to the checkpoint before it.", store.name, name
            )
    raise InputError(
        f"{store.name} has no checkpoint that can be read; restore it from a copy, "
        "or start the run again"
    )


def _names(store: Store) -> list[str]:
    return [name for name in store.names(FOLDER) if _NAME.fullmatch(name)]
