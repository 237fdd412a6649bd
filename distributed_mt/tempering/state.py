"""Where all the chains are between two steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..kernels.jit import Array
from ..layers import Layer
from ..models.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class ChainState:
    """Every chain. `np.asarray` gives their visible units: (ladder, temperature, unit).

    Attributes:
        packed: (ladder, temperature, ...), the whole states.
        from_hot: (ladder, temperature), whether a chain has been at the hot end since it was last
            at the cold end.
        step: Steps made so far. Random numbers are keyed by it, so going on from here never uses
            one twice.
        shape: The bits in each of the model's layers, the visible one first.
        coding: What the visible bits stand for.
        betas: The ladder that they are on.
        levels: The path's `gap_levels`, once a warm-up has measured them.
    """

    packed: Array
    from_hot: Array
    step: int
    shape: tuple[int, ...]
    coding: Layer
    betas: tuple[float, ...]
    levels: tuple[float, ...] | None = None

    @classmethod
    def fresh(cls, packed: Array, betas: tuple[float, ...], model: Model) -> ChainState:
        """The state before the first step, from (chain, word) with ladders varying slowest."""
        packed = packed.reshape(-1, len(betas), packed.shape[-1])
        return cls(
            packed, np.zeros(packed.shape[:2], np.bool_), 0, model._shape, model.coding, betas
        )

    @classmethod
    def join(cls, parts: Sequence[ChainState]) -> ChainState:
        """The ladders of `parts`, in order."""
        if len(parts) == 1 and parts[0].packed.flags.writeable:
            return parts[0]
        return replace(
            parts[0],
            packed=np.concatenate([part.packed for part in parts]),
            from_hot=np.concatenate([part.from_hot for part in parts]),
        )

    def of_ladders(self, ladders: range) -> ChainState:
        """Some of the ladders."""
        part = slice(ladders.start, ladders.stop)
        return replace(self, packed=self.packed[part], from_hot=self.from_hot[part])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.coding.unpack(self.packed), dtype)

    def __repr__(self) -> str:
        ladders, temperatures = self.from_hot.shape
        return f"ChainState({ladders} ladders of {temperatures} temperatures, step {self.step})"
