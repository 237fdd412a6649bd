"""A model as users may give it: itself, a run that has it, or the path of either."""

from __future__ import annotations

import os

from ..errors import InputError
from ..models.foreign import is_hdf5, read_foreign
from ..models.kinds import not_one_model, read_model
from ..models.model import Model
from ..models.rbm import RBM
from ..results.run import Run
from ..storage.run_folder import MODEL, SETTINGS, RunFolder
from ..storage.stack_folder import StackFolder
from ..storage.store import Store


def model_in(folder: RunFolder) -> Model:
    """The model of a stored run."""
    return read_model(folder.store.read(MODEL), f"{folder.name}/{MODEL}")


def as_model(source: object, name: str = "model") -> Model:
    """Accept a model, a run that has one, or the path of either."""
    if isinstance(source, str | os.PathLike):
        store = Store(source)
        if store.is_file():
            file = store.read()
            return (read_foreign if is_hdf5(file) else read_model)(file, store.name)
        if StackFolder(source).exists():
            raise not_one_model(store.name)
        folder = RunFolder(store)
        folder.read_json(SETTINGS)
        return model_in(folder)
    if isinstance(source, Run):
        return source.model
    if not isinstance(source, Model):
        advice = "give a model, a model file or a run folder"
        if hasattr(source, "layers"):
            advice = "use its own methods, or give one of its layers"
        raise InputError(f"{name} is a {type(source).__name__}; {advice}")
    return source


def as_rbm(source: object, name: str = "model") -> RBM:
    """Accept an RBM, a run that has one, or the path of either."""
    model = as_model(source, name)
    if not isinstance(model, RBM):
        raise InputError(f"{name} is {model!r}, and this works only on an RBM; give one")
    return model
