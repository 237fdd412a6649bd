"""Where each of a sampling run's draws is: in which file, or still in memory."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..layers import Layer
from . import draws_file
from .draws_file import DrawArrays
from .run_folder import RunFolder


class DrawStore:
    """The draws of one run, in blocks of consecutive draws.

    Whoever reads or writes says how many draws the run's state has. A block beyond them is
    ignored, so an interrupt between `add` and the update of the state does no harm.

    Args:
        folder: The run's folder, or None to hold every draw in memory.
        index: The facts of the checkpoint that the run goes on from, if any. See `index`.
    """

    def __init__(
        self, folder: RunFolder | None, coding: Layer, index: Mapping[str, Any] | None = None
    ) -> None:
        self._folder, self._coding = folder, coding
        self._run: str = secrets.token_hex(8) if index is None else index["run"]
        self._parts: list[int] = [0] if index is None else list(index["parts"])
        self._in_memory: dict[int, DrawArrays] = {}

    def index(self) -> dict[str, Any]:
        """What a checkpoint must record about the files.

        `run` tells this run's files from those of a run that replaces it. `parts` holds the first
        draw of each file, and then the first draw that is in no file.
        """
        return {"run": self._run, "parts": list(self._parts)}

    def add(self, first_draw: int, block: DrawArrays) -> None:
        """Hold a block in memory, in place of any other that starts at `first_draw`."""
        self._in_memory[first_draw] = block

    def loaders(self, n_draws: int) -> list[Callable[[], DrawArrays]]:
        """For each block of the first `n_draws` draws, in order, a function that returns it."""
        loaders: list[Callable[[], DrawArrays]] = [
            partial(_read_part, self._folder, self._coding, self._run, first_draw)
            for first_draw in self._parts[:-1]
            if self._folder is not None
        ]
        return loaders + [partial(DrawArrays, *block) for block in self._unwritten(n_draws)]

    def remove_unindexed_files(self) -> None:
        """Remove the files that were written after the checkpoint. They would repeat draws."""
        assert self._folder is not None
        for name in self._folder.store.names(draws_file.FOLDER):
            if draws_file.first_draw_of(name) >= self._parts[-1]:
                self._folder.store.remove(name)

    def flush(
        self, n_draws: int, *, min_bytes: int, columns: Sequence[str] | None, weighted: bool
    ) -> None:
        """Move the draws that are in memory to a new file, if they take at least `min_bytes`."""
        assert self._folder is not None
        blocks, first_draw = self._unwritten(n_draws), self._parts[-1]
        if not blocks or sum(array.nbytes for block in blocks for array in block) < min_bytes:
            return
        joined = DrawArrays(*map(np.concatenate, zip(*blocks, strict=True)))
        with self._folder.writing(draws_file.part_name(first_draw)) as file:
            draws_file.write_draws(
                file, joined, first_draw, self._coding, columns, weighted=weighted, run=self._run
            )
        self._parts.append(first_draw + len(joined.energies))
        self._in_memory.clear()

    def _unwritten(self, n_draws: int) -> list[DrawArrays]:
        start = self._parts[-1]
        return [block for first, block in self._in_memory.items() if start <= first < n_draws]


def _read_part(folder: RunFolder, coding: Layer, run: str, first_draw: int) -> DrawArrays:
    name = draws_file.part_name(first_draw)
    return draws_file.read_draws(folder.store.read(name), f"{folder.name}/{name}", coding, run=run)
