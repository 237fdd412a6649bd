"""The kinds of model: how each is built from its file, and made ready for the samplers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from ..data.focus import Focus
from ..errors import InputError
from ..layers import checked_kind, layer_of
from ..storage import model_file
from ..storage.files import DAMAGE
from ..storage.model_file import RBM_RATES, Contents
from .absent import AbsentModel, absence
from .custom import CustomModel
from .custom_target import CustomTarget
from .dense_rbm import DenseRBM
from .ising import Ising, sparse_couplings
from .ising_target import IsingTarget
from .layer_target import LayerTarget
from .model import Model
from .rbm import RBM, rbm_in, rungs_in
from .rbm_target import RBMTarget
from .reference import Reference
from .target import Target


def target_of(model: Model, reference: Reference) -> Target:
    """The path from `reference` to `model`."""
    if isinstance(model, RBM) and model._is_dense:
        return DenseRBM.from_form(model._in_bits(), reference)
    if isinstance(model, RBM):
        return (RBMTarget if model._is_tuned else LayerTarget).from_model(model, reference)
    if isinstance(model, Ising):
        return IsingTarget.from_model(model, reference)
    if isinstance(model, CustomModel):
        return CustomTarget.from_model(model, reference)
    raise absence()


def read_model(file: IO[bytes], source: object) -> Model:
    """The model in a file."""
    return built(model_file.read(file, source), source)


def built(contents: Contents, source: object) -> Model:
    """The model that was read from `source`."""
    if contents.kind == "dbn":
        raise not_one_model(source)
    with _blaming(source):
        return model_from(contents)


def layers_from(contents: Contents, source: object) -> list[RBM]:
    """The layers of the DBN that was read from `source`."""
    with _blaming(source):
        return [_rbm_from(layer) for layer in model_file.unstacked(contents)]


def not_one_model(source: object) -> InputError:
    """The error for a stored DBN where a single model is needed."""
    return InputError(
        f"{source} holds a DBN, not a single model; open it with dmt.load, and use its own "
        "methods or one of its layers"
    )


def model_from(contents: Contents) -> Model:
    """The inverse of `Model._contents`."""
    facts, arrays, labels = contents.facts, contents.arrays, _labels(contents)
    if contents.kind == "ising":
        couplings, fields = arrays["couplings"], arrays.get("fields")
        if "pairs" in arrays:
            couplings = sparse_couplings(couplings, arrays["pairs"], len(arrays["fields"]))
        return Ising(couplings, fields, **labels)
    if contents.kind == "custom":
        visible, alphabet = checked_kind(facts.get("visible"), facts.get("alphabet"))
        coding = layer_of(str(visible), facts["n_units"], alphabet)
        return AbsentModel(coding, facts["fingerprint"], **labels)
    return _rbm_from(contents)


def _rbm_from(contents: Contents) -> RBM:
    facts, arrays = contents.facts, contents.arrays
    rates = {name: arrays[name] for name in RBM_RATES if name in arrays}
    units = {name: facts[name] for name in ("visible", "alphabet", "hidden") if name in facts}
    trajectory = rungs_in(arrays, **units)
    return rbm_in(arrays, "", **rates, **_labels(contents), **units, trajectory=trajectory)


def _labels(contents: Contents) -> dict[str, Any]:
    labels = {name: contents.facts.get(name) for name in ("image_shape", "columns")}
    return labels | ({"focus": Focus(**focus)} if (focus := contents.facts.get("focus")) else {})


@contextmanager
def _blaming(source: object) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{source} is damaged ({error}); restore it from a copy") from error
