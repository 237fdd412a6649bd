"""`Layer`: all that the rest of the package knows about a kind of unit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

Array: TypeAlias = NDArray[Any]
Parameters: TypeAlias = Mapping[str, Array]
"""A layer's parameters by name. Each has the layer's `shape`, perhaps after axes for chains."""


class BitEnergy(NamedTuple):
    """An energy offset - xᵀ weights y - logitsᵀ x - other_biasᵀ y, for one layer's bits x."""

    weights: Array
    logits: Array
    other_bias: Array
    offset: float = 0.0


@dataclass(frozen=True)
class Layer(ABC):
    """`n_units` units of one kind, which are independent given their inputs from another layer.

    Given an input I, a unit has p(x) ∝ exp(I · s_bias(x) + Σ_name θ_name · s_name(x)), where s are
    its `statistics` and θ its parameters. The parameters belong to the model, so a layer can also
    describe data or chains. The log density is linear in them, so tempering interpolates them.

    Attributes:
        alphabet: The symbols of the units' states, if the kind `has_alphabet`.
        kind: The name under which the kind is registered.
        parameter_names: The names of the parameters, starting with "bias".
        n_uniforms: How many uniforms one unit's draw takes.
        has_alphabet: Whether a unit's values stand for symbols.
        is_one_hot: Whether a unit has a bit for each of its values, rather than a single bit.
        is_continuous: Whether a unit's values are real numbers.
        is_tuned: Whether the kernels draw this kind as visible. A subclass does not inherit it.
        dtype: That of a unit's value.
        mean_range: The lowest and the highest value that `means` can give.
        unit_noun: What a report calls one unit.
        means_title: What a report calls the result of `means`.
        activity_title: What a report calls the mean over a row's units, if that has a meaning.
    """

    n_units: int
    alphabet: tuple[str, ...] | None = None

    kind: ClassVar[str]
    parameter_names: ClassVar[tuple[str, ...]] = ("bias",)
    n_uniforms: ClassVar[int] = 1
    has_alphabet: ClassVar[bool] = False
    is_one_hot: ClassVar[bool] = False
    is_continuous: ClassVar[bool] = False
    is_tuned: ClassVar[bool] = False
    dtype: ClassVar[type] = np.int8
    mean_range: ClassVar[tuple[float, float]] = (0, 1)
    unit_noun: ClassVar[str] = "unit"
    means_title: ClassVar[str] = "Means"
    activity_title: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        cls.is_tuned = vars(cls).get("is_tuned", False)  # the kernels would ignore its own `draw`

    @classmethod
    def for_weights(cls, shape: tuple[int, ...], alphabet: tuple[str, ...] | None) -> Layer:
        """The visible layer of an RBM whose weights have this shape."""
        if len(shape) != 2 or 0 in shape:
            raise InputError(f"weights has shape {shape}; give a (visible, hidden) matrix")
        return cls(shape[0])

    @property
    def visible(self) -> str:
        """The `kind`, under the name of the option that selects it."""
        return self.kind

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of each parameter, of each statistic and of the inputs."""
        return (self.n_units,)

    def require_tuned(self, purpose: str) -> None:
        """Raise unless the kind is tuned. `purpose` completes "these units cannot be ..."."""
        if not self.is_tuned:
            raise InputError(
                f"{self.kind} units cannot be {purpose}; use binary, spin, categorical or gaussian "
                "units"
            )

    # The distribution.

    @property
    @abstractmethod
    def values(self) -> tuple[int, ...]:
        """The values that a unit can take, in increasing order. Each fits an int8.

        A continuous unit lists none.
        """

    @abstractmethod
    def statistics(self, values: Array) -> dict[str, Array]:
        """What each parameter multiplies, (..., *shape), for units' values, (..., unit)."""

    @abstractmethod
    def cumulant(self, inputs: Array, parameters: Parameters) -> Array:
        """The cumulant function Γ(I), which is the log of each unit's normaliser: (..., unit)."""

    @abstractmethod
    def conditional_mean(self, inputs: Array, parameters: Parameters) -> Array:
        """Γ′(I), which is the mean of the statistic that the weights multiply: (..., *shape)."""

    def conditional_variance(self, inputs: Array, parameters: Parameters) -> Array:
        """Γ″(I), for the kinds that hidden units can have: (..., unit)."""
        raise InputError(f"this does not work on hidden {self.kind} units; use another kind")

    @abstractmethod
    def draw(self, inputs: Array, parameters: Parameters, noise: Array) -> Array:
        """Units' values, (..., unit), from uniforms in [0, 1), (..., unit, `n_uniforms`)."""

    # States.

    def pack(self, values: Array) -> Array:
        """Units' values, (..., unit), as uint64 words, (..., word)."""
        from ..kernels import bits  # it loads Numba, which reading data can do without

        return bits.pack(self.to_bits(values))

    def unpack(self, packed: Array) -> Array:
        """The inverse of `pack`. Words beyond this layer's own are ignored."""
        from ..kernels import bits

        return self.from_bits(bits.unpack(packed, self.n_bits))

    @property
    def n_words(self) -> int:
        """The number of uint64 words in a packed row."""
        return -(-self.n_bits // 64)

    @property
    def n_bits(self) -> int:
        """The number of bits in a row."""
        return self.n_units * self.bits_per_unit

    @property
    def bits_per_unit(self) -> int:
        """The number of bits that hold one unit."""
        return 1

    @abstractmethod
    def to_bits(self, values: Array) -> Array:
        """Units' values, (..., unit), as booleans, (..., bit)."""

    @abstractmethod
    def from_bits(self, bits: Array) -> Array:
        """The inverse of `to_bits`, from uint8 to int8."""

    def by_unit(self, per_bit: Array) -> Array:
        """(..., bit) as (..., unit), with a last axis for the states if a unit has several bits."""
        return per_bit

    def by_bit(self, per_unit: Array) -> Array:
        """The inverse of `by_unit`."""
        return per_unit

    # Means.

    @property
    def mean_span(self) -> float:
        """How far a mean moves when its bit's rate goes from 0 to 1."""
        return self.mean_range[1] - self.mean_range[0]

    def means(self, rates: Array) -> Array:
        """How often each bit is on, (..., bit), as means of the units or shares of their states."""
        return self.by_unit(rates).copy()

    def rates(self, means: Array) -> Array:
        """The inverse of `means`."""
        return self.by_bit(means)

    def expected_statistic(self, with_bits: Array, alone: Array | float) -> Array:
        """E[y · s_bias], (..., *shape), for any y, from E[y · bit], (..., bit), and E[y]."""
        return self.by_unit(with_bits)

    @abstractmethod
    def likeliest(self, rates: Array) -> Array:
        """Each unit's likeliest value, (..., unit), given how often each bit is on."""

    # The energy, written in bits.

    @abstractmethod
    def in_bits(self, weights: Array, parameters: Parameters, other_bias: Array) -> BitEnergy:
        """The same energy in terms of this layer's bits. `weights` is (*shape, other unit)."""

    def from_bit_energy(self, energy: BitEnergy) -> tuple[Array, Array, Array]:
        """The weights, this layer's bias and the other's, for the distribution of `energy`."""
        raise InputError(f"{self.kind} units cannot be trained; use a model of another kind")

    def energy_offset(self, bias: Array) -> float:
        """The `offset` that `in_bits` gives."""
        return 0.0

    def in_gauge(self, weights: Array, other_bias: Array) -> tuple[Array, Array]:
        """Bits' weights and the other layer's bias, with any redundancy among them fixed."""
        return weights, other_bias

    @abstractmethod
    def summed_out(self, logits: Array) -> tuple[Array, Array]:
        """log Σ_x exp(logits · x) over the bits x, for each row of (row, bit), and their means."""

    # The reference, in which units are independent and are given by their bits' logits.

    @abstractmethod
    def reference_logits(self, rates: Array, floor: float) -> Array:
        """float32 logits at which bits are on at about these rates, but no rarer than `floor`."""

    @abstractmethod
    def reference_parameters(self, logits: Array) -> dict[str, Array]:
        """The parameters at which units with no input follow these finite logits, (..., bit)."""

    @abstractmethod
    def reference_log_partition(self, logits: Array) -> float:
        """log Σ_x exp(logits · x), for the logits of any number of whole units."""

    # Data, which holds one float32 for each unit, with NaN where its value is missing.

    def stored_as_probabilities(self, stored: Array) -> Array:
        """The chance that each bit is on, (row, bit). All the bits of a missing value are NaN."""
        return stored

    def stored_as_values(self, stored: Array) -> Array:
        """The units' values as users see them, (row, unit)."""
        return stored
