"""The folder of a training or sampling run, and who may write to it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from ..errors import InputError
from . import checkpoint, draws_file, model_file
from .checkpoint import Checkpoint
from .files import Format, PathLike
from .migrations import upgrade_checkpoint
from .model_file import Contents
from .store import Store
from .writer_lock import WriterLock, lock_for_writing

FORMAT = Format("distributed_mt run", 4)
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
    """A run's folder, which anyone may read at any time. Writing needs `create` or `lock` first."""

    def __init__(self, location: PathLike | Store) -> None:
        self.store = location if isinstance(location, Store) else Store(location)
        self.name = self.store.name
        self._lock: WriterLock | None = None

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
        self._lock = lock_for_writing(self.store)
        for name in self._all_names():
            if re.search(r"(^|/)\.[^.].*\.[0-9a-f]{8}\.partial$", name):
                self.store.remove(name)

    def unlock(self) -> None:
        """Stop being the writer."""
        lock, self._lock = self._lock, None
        if lock is not None:
            lock.release()

    @property
    def is_locked(self) -> bool:
        """Whether this object is the writer."""
        return self._lock is not None

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        """A file to fill, which then replaces any of that name."""
        self._confirm_lock()
        with self.store.writing(name) as file:
            yield file

    def write_json(self, name: str, content: dict[str, Any], *, indent: int | None = None) -> None:
        """Write one of the run's JSON files, with the format's header."""
        with self.writing(name) as file:
            file.write(json.dumps({**FORMAT.header(), **content}, indent=indent).encode() + b"\n")

    def read_json(self, name: str) -> dict[str, Any]:
        """Read one of the run's JSON files."""
        if not self.store.is_file(name):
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
        self._confirm_lock()
        checkpoint.write_checkpoint(self.store, content)

    def read_checkpoint(self) -> Checkpoint:
        """The newest checkpoint that is whole, upgraded to the current format."""
        return upgrade_checkpoint(checkpoint.read_checkpoint(self.store), self.read_json(SETTINGS))

    def _confirm_lock(self) -> None:
        assert self._lock is not None
        self._lock.confirm()

    def _all_names(self) -> list[str]:
        top = self.store.names()
        return top + [name for sub in _FOLDERS if sub in top for name in self.store.names(sub)]

    def _run_files(self) -> list[str]:
        found = [
            name for name in self._all_names() if name in _FILES or _NUMBERED_FILE.fullmatch(name)
        ]
        return sorted(found, key=lambda name: name != SETTINGS)
