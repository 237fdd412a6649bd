"""The folder of a DBN: a run folder for each layer and, once all are trained, the whole stack."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..errors import InputError
from . import model_file
from .files import PathLike
from .model_file import Contents
from .run_folder import SETTINGS, SUMMARY, RunFolder
from .store import Store
from .writer_lock import locked_for_writing, writer_status

STACK = "dbn.npz"
_LAYER = re.compile(r"layer-(0|[1-9]\d*)")


class StackFolder:
    """A DBN's folder, which anyone may read at any time. Writing needs `locked`."""

    def __init__(self, location: PathLike) -> None:
        self._store = Store(location)
        self.name = self._store.name

    def layer(self, index: int) -> RunFolder:
        """The run folder of a layer, counted from 0."""
        return RunFolder(self.store_of(index))

    def store_of(self, index: int) -> Store:
        """Where a layer's run goes. Within `locked`, its writes need the stack's lease too."""
        return self._store.child(f"layer-{index}")

    def begun(self) -> list[int]:
        """The layers that have a run, in order."""
        matches = map(_LAYER.fullmatch, self._store.subfolders())
        found = (int(match[1]) for match in matches if match)
        return sorted(at for at in found if self.layer(at).store.is_file(SETTINGS))

    def exists(self) -> bool:
        """Whether the folder holds a DBN, finished or not."""
        if self._store.is_file() or self._store.is_file(SETTINGS):
            return False
        return self._store.is_file(STACK) or bool(self.begun())

    def require_room(self, n_layers: int, *, overwrite: bool, resume: bool) -> None:
        """Raise unless a DBN of `n_layers` may be trained here."""
        if self._store.is_file():
            raise InputError(f"{self.name} is a file; give a folder for the DBN")
        if self._store.is_file(SETTINGS):
            raise InputError(f"{self.name} holds a run of one model; choose another folder")
        begun = self.begun() if resume else []
        if self.exists() and not overwrite and not begun:
            go_on = "" if resume else "pass resume=True to go on with it, "
            raise InputError(
                f"{self.name} already holds a DBN; {go_on}choose another folder, or pass "
                "overwrite=True"
            )
        if begun and begun[-1] >= min(n_layers, len(begun)):
            stray = next(at for count, at in enumerate(begun) if at >= n_layers or at != count)
            why = "n_hidden has no place for" if stray >= n_layers else "lacks the layer below"
            raise InputError(
                f"{self.name} holds layer-{stray}, which {why}; remove it and any above it, or "
                "choose another folder"
            )
        for index in range(len(begun), n_layers):
            self.layer(index).require_room(overwrite=overwrite)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder's lock for the block."""
        unlocked = self._store
        try:
            with locked_for_writing(unlocked) as self._store:
                yield
        finally:
            self._store = unlocked

    def clear_above_first(self) -> None:
        """Remove the stack, and from the top down every run that rests on the first layer's."""
        self._store.remove(STACK)
        for index in reversed(self.begun()):
            if index:
                folder = self.layer(index)
                try:
                    folder.create(overwrite=True)
                finally:
                    folder.unlock()

    def write_stack(self, layers: Sequence[Contents]) -> None:
        """Write the finished stack."""
        with self._store.writing(STACK) as file:
            model_file.write(file, model_file.stacked(layers))

    def read_stack(self) -> Contents:
        """Read the finished stack."""
        if not self._store.is_file(STACK):
            advice = self._advice_on_unfinished()
            if not self._store.is_file(STACK):  # it may have been finished just then
                raise InputError(
                    f"{self.name} holds a DBN that is not finished{advice}, or open a layer's run, "
                    f"such as {self.layer(0).name}"
                )
        return model_file.read(self._store.read(STACK), f"{self.name}/{STACK}")

    def _advice_on_unfinished(self) -> str:
        status = writer_status(self._store)
        for top in map(self.layer, () if status else self.begun()[-1:]):
            if top.store.is_file(SUMMARY) and top.read_json(SUMMARY)["status"] == "running":
                status = writer_status(top.store) or "killed"
        if status == "running":
            return ", since its training is still running; wait for it"
        cause = ", since its training was killed" if status else ""
        return f"{cause}; call train_dbn with resume=True"
