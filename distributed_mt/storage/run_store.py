"""When a run is written to its folder, and in which order.

A job says what its files hold, through a `RunWriter`. The order of the writes here is what lets a
run be killed at any moment and still be loaded or resumed.
"""

from __future__ import annotations

import logging
import shlex
import time
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar

from .. import checks
from ..errors import DivergenceError, InputError, StorageError
from .checkpoint import Checkpoint
from .files import PathLike
from .run_folder import SETTINGS, RunFolder
from .stack_folder import StackFolder

_log = logging.getLogger("distributed_mt")

Status: TypeAlias = Literal["running", "finished", "stopped", "interrupted", "failed", "diverged"]
State_contra = TypeVar("State_contra", contravariant=True)


def status_after(error: BaseException) -> Status:
    """The status of a run that `error` ended."""
    if isinstance(error, DivergenceError):
        return "diverged"
    return "failed" if isinstance(error, Exception) else "interrupted"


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


class RunWriter(Protocol[State_contra]):
    """Turns the state of one kind of job into the contents of its files."""

    def description(self) -> dict[str, Any]:
        """What the settings file holds: the run's `kind`, its `settings` and its inputs."""

    def missing_arguments(self) -> list[str]:
        """The arguments of `resume` that the folder cannot supply."""

    def write_results(
        self, folder: RunFolder, state: State_contra, status: Status, *, complete: bool
    ) -> None:
        """Write the files that users read: all of them if `complete`, else those that are due."""

    def checkpoint(self, state: State_contra, status: Status) -> Checkpoint:
        """The checkpoint of a state whose results were just written completely."""


class RunStore(Generic[State_contra]):
    """Keeps a run's folder up to date. Without an `output` it does nothing.

    The folder is first touched by the first save, so a run whose workers never start leaves an
    earlier run as it was.
    """

    def __init__(self, output: Output | None, writer: RunWriter[State_contra]) -> None:
        self._output, self._writer = output, writer
        self._checkpointed_at: float | None = None

    @property
    def name(self) -> str | None:
        """The name of the run's folder."""
        return None if self._output is None else self._output.folder.name

    def save_progress(self, state: State_contra) -> None:
        """Write whatever is due while the run goes on."""
        output, last = self._output, self._checkpointed_at
        if output is None:
            return
        if last is None or time.monotonic() - last >= output.checkpoint_every:
            self._save(output, state, "running")
        else:
            self._writer.write_results(output.folder, state, "running", complete=False)

    def save_final(self, state: State_contra, status: Status) -> None:
        """Write everything about a run that came to its end, and unlock the folder."""
        if self._output is None:
            return
        try:
            self._save(self._output, state, status)
        finally:
            self._output.folder.unlock()

    def save_after_error(self, state: State_contra, status: Status, error: BaseException) -> None:
        """Write everything about a run that `error` ended, if possible, and unlock the folder."""
        if self._output is None:
            return
        if self._checkpointed_at is None:
            self._output.folder.unlock()
            return
        try:
            self.save_final(state, status)
        except StorageError as failure:  # it must not hide what ended the run
            if not isinstance(error, StorageError):
                _log.warning("The last checkpoint could not be written: %s", failure)
            return
        if status != "diverged":
            _log.warning("Saved the run so far. To go on: %s", self._resume_command(self._output))

    def _resume_command(self, output: Output) -> str:
        """The command that resumes the run, or the call if it needs something from memory."""
        name = output.folder.name
        if missing := "".join(f", {argument}=..." for argument in self._writer.missing_arguments()):
            return f"dmt.resume({name!r}{missing})"
        return f"dmt resume {shlex.quote(name)}"

    def _save(self, output: Output, state: State_contra, status: Status) -> None:
        folder, is_first_save = output.folder, self._checkpointed_at is None
        if not folder.is_locked:
            folder.create(overwrite=output.overwrite)
        self._writer.write_results(folder, state, status, complete=True)
        is_new_run = is_first_save and not folder.store.is_file(SETTINGS)
        if is_first_save and not is_new_run:
            self._write_settings(output)  # an extended run's checkpoint must not outrun them
        folder.write_checkpoint(self._writer.checkpoint(state, status))
        if is_new_run:
            self._write_settings(output)  # last, since this file is what makes the folder a run
        self._checkpointed_at = time.monotonic()

    def _write_settings(self, output: Output) -> None:
        description = {**self._writer.description(), "checkpoint_every": output.checkpoint_every}
        output.folder.write_settings(description)
