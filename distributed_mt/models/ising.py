"""The Ising model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..data import Data, row_chunks
from ..errors import InputError
from ..kernels.jit import Array
from ..layers import Layer, Spin
from ..storage.model_file import Contents
from .model import Model, digest_of, frozen_array
from .rows import by_rows

_ROUNDING = 1e-6  # of the largest coupling: an asymmetry this small is not the user's mistake


@dataclass(frozen=True, eq=False, repr=False)
class Ising(Model):
    """Spins of -1 or +1 with E(s) = -½ sᵀ couplings s - fieldsᵀ s, and p(s) ∝ exp(-E(s)).

    For a temperature T, divide both by it. The arrays are copied and read-only.

    Attributes:
        couplings: (spin, spin), symmetric, so each pair appears twice. An array, or any SciPy
            sparse matrix, which becomes a `csr_array`. The diagonal only shifts the energy.
        fields: (spin,), or one number for all. None is zero.
        image_shape: (height, width), if the spins lie on a grid.
        columns: The spins' names, if they have any.
    """

    couplings: Any
    fields: Any = None
    _: KW_ONLY
    image_shape: tuple[int, int] | None = None
    columns: Sequence[str] | None = None

    def __post_init__(self) -> None:
        couplings = _symmetric(self.couplings)
        count = couplings.shape[0]
        fields = frozen_array("fields", 0.0 if self.fields is None else self.fields)
        if fields.shape not in ((), (count,)):
            raise InputError(
                f"fields has shape {fields.shape}, but there are {count} spins; give one value "
                "for each, or one for all"
            )
        self._settle(couplings=couplings, fields=np.broadcast_to(fields.astype(np.float64), count))

    def __repr__(self) -> str:
        return f"Ising({self.n_visible} spins)"

    @property
    def coding(self) -> Layer:
        """The number and the kind of the units."""
        return Spin(self.couplings.shape[0])

    def energy(self, spins: Data | ArrayLike) -> Array:
        """E(s): (rows,) for (rows, spin), or a scalar for a single row."""
        return by_rows(self, spins, "spins", self._energies)

    def fingerprint(self) -> str:
        """A hash that is equal for two models exactly when their couplings and fields are."""
        entries = (part[kind] for kind in range(3) for part in self._entries())
        return digest_of(repr(self), chain(entries, [self.fields]))

    @property
    def _offset(self) -> float:
        return float(self.fields.sum() - self.couplings.sum() / 2)

    @property
    def _n_entries(self) -> int:
        is_dense = isinstance(self.couplings, np.ndarray)
        return int(np.count_nonzero(self.couplings) if is_dense else self.couplings.nnz)

    @property
    def _working_bytes(self) -> int:
        return 8 * self._n_entries

    def _entries(self) -> Iterator[tuple[Array, Array, Array]]:
        """The row, the column and the value of each coupling that is not 0, row by row.

        A dense matrix comes in parts, and a sparse one whole.
        """
        if not isinstance(self.couplings, np.ndarray):
            entries = self.couplings.tocoo()
            yield entries.row.astype(np.int64), entries.col.astype(np.int64), entries.data
            return
        for part in row_chunks(*self.couplings.shape):
            rows, columns = np.nonzero(self.couplings[part])
            yield rows + part.start, columns, self.couplings[part][rows, columns]

    def _free_energy_formula(self) -> Callable[[Array], Array]:
        return self._energies

    def _energies(self, bits: Array) -> Array:
        spins = 2 * bits - 1
        return -np.einsum("ri,ri->r", spins, spins @ self.couplings / 2 + self.fields)

    def _contents(self) -> Contents:
        arrays = {"couplings": self.couplings, "fields": self.fields}
        if not isinstance(self.couplings, np.ndarray):
            *places, arrays["couplings"] = next(self._entries())
            arrays["pairs"] = np.array(places)
        return Contents("ising", self._labels(), arrays)


def sparse_couplings(values: Array, pairs: Array, n_spins: int) -> Any:
    """The matrix that `Ising._contents` lists."""
    from scipy import sparse

    return sparse.csr_array((values, tuple(pairs)), shape=(n_spins, n_spins))


def _symmetric(couplings: Any) -> Any:
    if not hasattr(couplings, "tocsr"):
        return _symmetric_array(frozen_array("couplings", couplings).astype(np.float64, copy=False))
    from scipy import sparse

    frozen_array("couplings", couplings.tocoo().data)
    matrix = sparse.csr_array(couplings, dtype=np.float64, copy=True)
    _require_square(matrix)
    _require_close(matrix, matrix.T, abs(matrix).max(), 0)
    matrix = (matrix + matrix.T) / 2
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    matrix.data.flags.writeable = False
    return matrix


def _symmetric_array(matrix: Array) -> Array:
    """`matrix`, averaged with its transpose in place and a few rows at a time."""
    _require_square(matrix)
    matrix.flags.writeable, largest = True, max(matrix.max(), -matrix.min())
    for part in row_chunks(*matrix.shape):
        rows, mirrored = matrix[part, part.start :], matrix[part.start :, part].T
        _require_close(rows, mirrored, largest, part.start)
        rows[:] = mirrored[:] = (rows + mirrored) / 2
    matrix.flags.writeable = False
    return matrix


def _require_square(matrix: Any) -> None:
    if matrix.ndim != 2 or not 0 < matrix.shape[0] == matrix.shape[1]:
        raise InputError(f"couplings has shape {matrix.shape}; give a square matrix")


def _require_close(rows: Any, mirrored: Any, largest: float, corner: int) -> None:
    """Both are parts of the couplings that begin on the diagonal, at `corner`."""
    gaps = abs(rows - mirrored)
    if gaps.max() > _ROUNDING * largest:
        at = divmod(int(gaps.argmax()), rows.shape[1])
        i, j = (corner + index for index in at)
        raise InputError(
            f"couplings is not symmetric: [{i}, {j}] is {rows[at]:g}, but [{j}, {i}] is "
            f"{mirrored[at]:g}; if each pair appears once, pass couplings + couplings.T"
        )
