"""The kinds of model: how each is built from its file, and made ready for the samplers."""

from __future__ import annotations

from typing import IO, Any

from ..coding import Coding, checked_kind
from ..errors import InputError
from ..files import DAMAGE
from . import model_file
from .custom import AbsentModel, CustomModel, absence
from .custom_target import CustomTarget
from .ising import Ising, sparse_couplings
from .ising_target import IsingTarget
from .model import Model
from .model_file import RBM_PARAMETERS, RBM_RATES, Contents
from .rbm import RBM
from .rbm_target import RBMTarget
from .reference import Reference
from .target import Target


def target_of(model: Model, reference: Reference) -> Target:
    """The path from `reference` to `model`."""
    if isinstance(model, RBM):
        return RBMTarget.from_model(model, reference)
    if isinstance(model, Ising):
        return IsingTarget.from_model(model, reference)
    if isinstance(model, CustomModel):
        return CustomTarget.from_model(model, reference)
    raise absence()


def read_model(file: IO[bytes], source: object) -> Model:
    """The model in a file."""
    contents = model_file.read(file, source)
    try:
        return model_from(contents)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{source} is damaged ({error}); restore it from a copy") from error


def model_from(contents: Contents) -> Model:
    """The inverse of `Model._contents`."""
    facts, arrays = contents.facts, contents.arrays
    labels: dict[str, Any] = {name: facts.get(name) for name in ("image_shape", "columns")}
    visible, alphabet = checked_kind(facts.get("visible"), facts.get("alphabet"))
    if contents.kind == "ising":
        couplings, fields = arrays["couplings"], arrays.get("fields")
        if "pairs" in arrays:
            couplings = sparse_couplings(couplings, arrays["pairs"], len(arrays["fields"]))
        return Ising(couplings, fields, **labels)
    if contents.kind == "custom":
        coding = Coding(str(visible), facts["n_units"], alphabet)
        return AbsentModel(coding, facts["fingerprint"], **labels)
    given: dict[str, Any] = {
        name: arrays[name] for name in (*RBM_PARAMETERS, *RBM_RATES) if name in arrays
    }
    return RBM(**given, **labels, visible=visible, alphabet=alphabet)
