"""The model file: an archive of a model's parameters."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import IO, Any

from ..errors import InputError
from ..kernels.jit import Array
from .archive import open_archive, write_archive
from .files import DAMAGE, Format

FORMAT = Format("distributed_mt model", 5)
RBM_PARAMETERS = ("weights", "visible_bias", "hidden_bias")
RBM_EXTRAS = (
    "visible_precision", "hidden_precision", "hidden_negative_bias", "hidden_negative_precision",
)  # fmt: skip
RBM_ARRAYS = (*RBM_PARAMETERS, *RBM_EXTRAS, "temperature")
RBM_RATES = ("base_rates", "hidden_base_rates", "reference_rates")
_REQUIRED = {"rbm": RBM_PARAMETERS, "ising": ("couplings",), "custom": (), "dbn": ()}
_OPTIONAL = (*RBM_ARRAYS, *(f"trajectory_{x}" for x in RBM_ARRAYS), *RBM_RATES, "fields", "pairs")
_IN_LAYER = re.compile(r"layer-\d+/")


@dataclass(frozen=True, eq=False)
class Contents:
    """A model's `kind`, its JSON `facts` and its named `arrays`."""

    kind: str
    facts: dict[str, Any]
    arrays: dict[str, Array]


def stacked(layers: Sequence[Contents]) -> Contents:
    """The contents of a DBN: each layer's facts in a list, and its arrays under its number."""
    arrays = {
        f"layer-{index}/{name}": array
        for index, layer in enumerate(layers)
        for name, array in layer.arrays.items()
    }
    return Contents("dbn", {"layers": [layer.facts for layer in layers]}, arrays)


def unstacked(stack: Contents) -> list[Contents]:
    """The inverse of `stacked`."""
    layers = [Contents("rbm", dict(facts), {}) for facts in stack.facts["layers"]]
    by_prefix = {f"layer-{index}": layer for index, layer in enumerate(layers)}
    for path, array in stack.arrays.items():
        prefix, name = path.split("/")
        by_prefix[prefix].arrays[name] = array
    return layers


def write(file: IO[bytes], contents: Contents) -> None:
    """Write a model, as the lowest version that can hold it, so that older releases open it."""
    needs = {
        5: any(name.endswith((*RBM_EXTRAS, "temperature")) for name in contents.arrays),
        4: any(name.endswith("trajectory_weights") for name in contents.arrays),
        3: contents.kind == "dbn",
    }
    written = replace(FORMAT, version=next(filter(needs.get, needs), 2))
    header = {**written.header(), "kind": contents.kind, **contents.facts}
    write_archive(file, header, contents.arrays, as_text=True)


def read(file: IO[bytes], source: object) -> Contents:
    """Read a model. An archive of just its parameters, with no header, will do."""
    if not zipfile.is_zipfile(file):
        raise InputError(
            f"{source} is not a model file, or is cut short; give an .npz file from RBM.save, "
            "or a run folder"
        )
    file.seek(0)
    try:
        with open_archive(file) as archive:
            names = archive.names
            header = archive.header(FORMAT, source) if archive.has_header else FORMAT.header()
            is_ising = "couplings" in names and "weights" not in names
            kind = header.get("kind", "ising" if is_ising else "rbm")
            required = _REQUIRED[kind]
            if missing := [name for name in required if name not in names]:
                raise InputError(
                    f"{source} is not a model: it lacks {', '.join(missing)}; an RBM's file holds "
                    f"the arrays {', '.join(RBM_PARAMETERS)}, and an Ising model's holds "
                    "couplings, as dmt.Ising(...).save writes it"
                )
            known = (*required, *_OPTIONAL) if kind != "dbn" else filter(_IN_LAYER.match, names)
            arrays = archive.arrays(known)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{source} is damaged, or holds Python objects, which are never loaded ({error}); "
            "save it again as plain arrays"
        ) from error
    return Contents(kind, header, arrays)
