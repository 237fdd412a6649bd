"""What the targets whose states are packed bits have in common."""

from __future__ import annotations

from ..kernels import bits
from ..kernels.jit import Array
from .reference import Reference


class PackedTarget:
    """The part of `Target` that reads states: uint64 words, the visible units' bits first."""

    reference: Reference
    offset: float

    @property
    def has_hidden(self) -> bool:
        """Whether a state holds more than its visible units."""
        return bool(self.reference.hidden.size)

    @property
    def n_statistics(self) -> int:
        """The visible bits, with their padding."""
        return bits.WORD * bits.words(self.reference.coding.n_bits)

    def visible(self, states: Array) -> Array:
        """A view of the visible units' words."""
        return states[..., : bits.words(self.reference.coding.n_bits)]

    def add_statistics(self, states: Array, weights: Array, groups: Array, sums: Array) -> None:
        """Add each chain's weight to its group's sums, at the visible bits that are on."""
        bits.add_weighted(states, weights, groups, sums)

    def model_energies(self, states: Array, energies: Array, streams: Array) -> Array:
        """E = U + E_ref + offset."""
        return energies + self.reference.energies(states, streams) + self.offset
