"""The folder of a training or sampling run, and who may write to it."""

from __future__ import annotations

import json
import re
from contextlib import AbstractContextManager, ExitStack
from typing import IO, Any

from ..errors import InputError
from . import checkpoint, draws_file, model_file
from .checkpoint import Checkpoint
from .files import Format, PathLike
from .migrations import upgrade_checkpoint
from .model_file import Contents
from .store import Store
from .writer_lock import locked_for_writing, writer_status

FORMAT = Format("distributed_mt run", 5)
SETTINGS = "settings.json"
MODEL = "model.npz"
METRICS = "metrics.parquet"
SUMMARY = "summary.json"
SEQUENCES = "samples.fasta"
PICTURES = ("samples.png", "filters.png")
REPORT = "report.html"
_INCOMPLETE_MARKER = ".beginning"  # marks the files of a run that has no settings file yet as ours
_FILES = (SETTINGS, MODEL, METRICS, SUMMARY, SEQUENCES, *PICTURES)
_FOLDERS = (checkpoint.FOLDER, draws_file.FOLDER)
_NUMBERED_FILE = re.compile(
    rf"{checkpoint.FOLDER}/step-\d+\.npz|{draws_file.FOLDER}/part-\d+\.parquet"
)


def is_report(file: Store, identity: str = "") -> bool:
    """Whether a file is a page that `write_report` wrote, on the run of this identity if given."""
    return file.is_file() and file.read().getvalue().startswith(report_prefix(identity).encode())


def report_prefix(identity: str) -> str:
    """The first characters of the report on the run of this identity."""
    return f'<!DOCTYPE html>\n<html lang="en" data-distributed-mt-report="{identity}'


class RunFolder:
    """A run's folder, which anyone may read at any time. Writing needs `create` or `lock` first.

    Attributes:
        store: Its files. While it is locked, this store changes nothing once the lease is lost.
    """

    def __init__(self, location: PathLike) -> None:
        self._unlocked = Store(location)
        self.store, self.name = self._unlocked, self._unlocked.name
        self._lock = ExitStack()

    def require_room(self, *, overwrite: bool) -> None:
        """Raise unless a new run may go here."""
        if self.store.is_file():
            raise InputError(f"{self.name} is a file; give a folder for the run")
        taken = self._run_files()
        is_incomplete = SETTINGS not in taken and self.store.is_file(_INCOMPLETE_MARKER)
        if taken and not overwrite and not is_incomplete:
            holds = "a run; resume it" if SETTINGS in taken else f"{taken[0]}; move it"
            raise InputError(
                f"{self.name} already holds {holds}, choose another folder, or pass overwrite=True"
            )

    def create(self, *, overwrite: bool) -> None:
        """Lock the folder, and clear it of an earlier run's files. Others are left alone."""
        self.lock()
        self.require_room(overwrite=overwrite)
        with self.writing(_INCOMPLETE_MARKER):
            pass
        if self.store.is_file(SETTINGS) and is_report(self.store.child(REPORT)):
            self.store.remove(REPORT)  # it would pass for the new run's
        for name in self._run_files():
            self.store.remove(name)

    def write_settings(self, description: dict[str, Any]) -> None:
        """Write the settings file, which is what makes the folder a run."""
        self.write_json(SETTINGS, description, indent=2)
        self.store.remove(_INCOMPLETE_MARKER)

    def lock(self) -> None:
        """Become the only writer, and remove what a killed one left half written."""
        self.store = self._lock.enter_context(locked_for_writing(self._unlocked, _FOLDERS))

    def unlock(self) -> None:
        """Stop being the writer."""
        self.store = self._unlocked
        self._lock.close()

    @property
    def is_locked(self) -> bool:
        """Whether this object is the writer."""
        return self.store is not self._unlocked

    def writing(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """A file to fill, which then replaces any of that name."""
        assert self.is_locked
        return self.store.writing(name)

    def write_json(self, name: str, content: dict[str, Any], *, indent: int | None = None) -> None:
        """Write one of the run's JSON files, with the format's header."""
        with self.writing(name) as file:
            file.write(json.dumps({**FORMAT.header(), **content}, indent=indent).encode() + b"\n")

    def read_json(self, name: str) -> dict[str, Any]:
        """Read one of the run's JSON files."""
        if not self.store.is_file(name):
            self._require_begun()
            raise InputError(
                f"{self.name} is not a model file or a run folder (there is no {name}); "
                "check the path"
            )
        try:
            content = json.load(self.store.read(name))
        except ValueError:
            raise InputError(f"{self.name}/{name} is damaged; restore it from a copy") from None
        FORMAT.check(content, f"{self.name}/{name}")
        return content

    def write_model(self, contents: Contents) -> None:
        """Write the run's model."""
        with self.writing(MODEL) as file:
            model_file.write(file, contents)

    def write_checkpoint(self, content: Checkpoint) -> None:
        """Add a checkpoint."""
        assert self.is_locked
        checkpoint.write_checkpoint(self.store, content)

    def read_checkpoint(self) -> Checkpoint:
        """The newest checkpoint that is whole, upgraded to the current format."""
        return upgrade_checkpoint(checkpoint.read_checkpoint(self.store), self.read_json(SETTINGS))

    def _require_begun(self) -> None:
        if self.store.is_file(_INCOMPLETE_MARKER):
            if writer_status(self.store) == "running":
                raise InputError(f"{self.name} holds a run that is just starting; try again soon")
            raise InputError(
                f"{self.name} holds a run that failed or was killed before its first checkpoint; "
                "start it again"
            )

    def _run_files(self) -> list[str]:
        names = self.store.all_names(_FOLDERS)
        found = [name for name in names if name in _FILES or _NUMBERED_FILE.fullmatch(name)]
        return sorted(found, key=lambda name: name != SETTINGS)
