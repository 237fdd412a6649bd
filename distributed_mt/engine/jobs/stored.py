"""What training and sampling share: a run folder, kept up to date."""

from __future__ import annotations

import logging
import shlex
import time
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from ... import checks
from ...errors import DivergenceError, InputError, StorageError
from ...settings.chains import ChainSettings
from ...storage.checkpoint import Checkpoint
from ...storage.files import PathLike
from ...storage.run_folder import SETTINGS, RunFolder
from ...storage.stack_folder import StackFolder

_log = logging.getLogger("distributed_mt")

Settings = TypeVar("Settings", bound=ChainSettings)


@dataclass(frozen=True)
class Output:
    """Where a run is stored, and how often. `folder` is already locked if the run is resumed."""

    folder: RunFolder
    checkpoint_every: float
    overwrite: bool = False

    @classmethod
    def for_new_run(
        cls, out: PathLike | None, checkpoint_every: float, overwrite: bool
    ) -> Output | None:
        """Check the user's options. Nothing is written yet."""
        checkpoint_every = checks.number("checkpoint_every", checkpoint_every)
        if out is None:
            return None
        folder = RunFolder(out)
        folder.require_room(overwrite=overwrite)
        if StackFolder(out).exists():
            raise InputError(f"{folder.name} holds a DBN; choose another folder")
        return cls(folder, checkpoint_every, overwrite)


def stored_settings(kind: type[Settings], description: dict[str, Any]) -> Settings:
    """The settings in a run's settings file."""
    values = description["settings"]
    return kind(**{**values, **{name: tuple(values.get(name, ())) for name in ("betas", "path")}})


class StoredJob(ABC):
    """Implements `Job.keep`. The folder is first touched once the workers are up."""

    kind: str

    def __init__(self, settings: ChainSettings, output: Output | None) -> None:
        self.status = "running"
        self.segment_seconds = 1.0 + settings.n_chains / 100_000  # large states take time to fetch
        self._first_settings = settings
        self._output = output
        self._checkpointed: float | None = None
        if output is not None:
            self.segment_seconds = min(self.segment_seconds, output.checkpoint_every)

    @property
    def out(self) -> str | None:
        """The name of the run's folder."""
        return None if self._output is None else self._output.folder.name

    def keep(self, ending: BaseException | bool) -> None:
        """Store whatever is due. `ending` is False on the way, then True or what ended the job."""
        if ending is not False:
            self.status = self._status_after(ending)
        if self._output is None:
            return
        if ending is False:
            self._write_if_due(self._output)
            return
        try:
            if ending is True or self._checkpointed is not None:
                self._write_last(self._output, ending)
        finally:
            self._output.folder.unlock()

    @abstractmethod
    def _inputs(self) -> dict[str, Any]:
        """What the settings file says about the data or the model."""

    @abstractmethod
    def _not_stored(self) -> list[str]:
        """The arguments of `resume` that the folder cannot supply."""

    @abstractmethod
    def _publish(self, folder: RunFolder, *, everything: bool) -> None:
        """Write the files that users read: all of them before a checkpoint, else as is due."""

    @abstractmethod
    def _checkpoint(self) -> Checkpoint:
        """The state."""

    def _status_after(self, ending: BaseException | bool) -> str:
        if isinstance(ending, DivergenceError):
            return "diverged"
        if isinstance(ending, Exception):
            return "failed"
        return "finished" if ending is True else "interrupted"

    def _write_if_due(self, output: Output) -> None:
        last = self._checkpointed
        if last is None or time.monotonic() - last >= output.checkpoint_every:
            self._write_everything(output)
        else:
            self._publish(output.folder, everything=False)

    def _write_last(self, output: Output, ending: BaseException | bool) -> None:
        try:
            self._write_everything(output)
        except StorageError as error:
            if ending is True:
                raise
            if not isinstance(ending, StorageError):  # do not hide what ended the run
                _log.warning("The last checkpoint could not be written: %s", error)
            return
        if self.status in ("interrupted", "failed"):
            _log.warning("Saved the run so far. To go on: %s", self._way_on(output.folder.name))

    def _way_on(self, name: str) -> str:
        """The command that resumes the run, or the call if it needs something from memory."""
        if again := "".join(f", {argument}=..." for argument in self._not_stored()):
            return f"dmt.resume({name!r}{again})"
        return f"dmt resume {shlex.quote(name)}"

    def _write_everything(self, output: Output) -> None:
        folder = output.folder
        if not folder.is_locked:
            folder.create(overwrite=output.overwrite)
        self._publish(folder, everything=True)
        is_new = self._checkpointed is None and not folder.store.is_file(SETTINGS)
        if self._checkpointed is None and not is_new:
            self._describe(output)  # an extended run's checkpoint must not outrun its settings
        folder.write_checkpoint(self._checkpoint())
        if is_new:
            self._describe(output)  # last, since this file is what makes the folder a run
        self._checkpointed = time.monotonic()

    def _describe(self, output: Output) -> None:
        description = {
            "kind": self.kind,
            "settings": asdict(self._first_settings),
            "checkpoint_every": output.checkpoint_every,
            **self._inputs(),
        }
        output.folder.describe(description)
