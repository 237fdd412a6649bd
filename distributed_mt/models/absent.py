"""The placeholder for the `CustomModel` of a stored run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..kernels.jit import Array
from ..layers import Layer
from ..storage.model_file import Contents
from .model import Model


@dataclass(frozen=True, eq=False, repr=False)
class AbsentModel(Model):
    """Stands in for the `CustomModel` of a stored run, whose code is not in the folder."""

    units: Layer
    digest: str
    image_shape: tuple[int, int] | None
    columns: Sequence[str] | None

    def __repr__(self) -> str:
        return f"CustomModel({self.n_visible} {self.units.visible} units, without its code)"

    @property
    def coding(self) -> Layer:
        """The number and the kind of the units."""
        return self.units

    def fingerprint(self) -> str:
        """The fingerprint of the model that this stands in for."""
        return self.digest

    def _free_energy_formula(self) -> Callable[[Array], Array]:
        raise absence()

    def _contents(self) -> Contents:
        raise absence()


def absence() -> InputError:
    """The error for a use of an `AbsentModel`."""
    return InputError(
        "this run sampled a CustomModel, whose code is never stored; make it again in Python, "
        "and pass it as model"
    )
