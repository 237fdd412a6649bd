"""The model file: a NumPy archive of plain arrays, one of which holds a JSON header."""

from __future__ import annotations

import json
import zipfile
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from ..errors import InputError
from ..files import DAMAGE, Format
from ..kernels.jit import Array

FORMAT = Format("distributed_mt model", 2)
RBM_PARAMETERS = ("weights", "visible_bias", "hidden_bias")
RBM_RATES = ("base_rates", "hidden_base_rates", "reference_rates")
_REQUIRED = {"rbm": RBM_PARAMETERS, "ising": ("couplings",), "custom": ()}
_OPTIONAL = (*RBM_RATES, "fields", "pairs")


@dataclass(frozen=True, eq=False)
class Contents:
    """A model's `kind`, its JSON `facts` and its named `arrays`."""

    kind: str
    facts: dict[str, Any]
    arrays: dict[str, Array]


def write(file: IO[bytes], contents: Contents) -> None:
    """Write a model."""
    header = json.dumps({**FORMAT.header(), "kind": contents.kind, **contents.facts})
    arrays: dict[str, Any] = contents.arrays
    np.savez(file, header=np.array(header), **arrays)


def read(file: IO[bytes], source: object) -> Contents:
    """Read a model. An archive of just its parameters, with no header, will do."""
    if not zipfile.is_zipfile(file):
        raise InputError(
            f"{source} is not a model file, or is cut short; give an .npz file from RBM.save, "
            "or a run folder"
        )
    file.seek(0)
    try:
        with np.load(file, allow_pickle=False) as archive:
            header = json.loads(str(archive["header"])) if "header" in archive else FORMAT.header()
            FORMAT.check(header, source)
            is_ising = "couplings" in archive and "weights" not in archive
            kind = header.get("kind", "ising" if is_ising else "rbm")
            required = _REQUIRED[kind]
            if missing := [name for name in required if name not in archive]:
                raise InputError(
                    f"{source} is not a model: it lacks {', '.join(missing)}; an RBM's file holds "
                    f"the arrays {', '.join(RBM_PARAMETERS)}, and an Ising model's holds "
                    "couplings, as dmt.Ising(...).save writes it"
                )
            arrays = {name: archive[name] for name in (*required, *_OPTIONAL) if name in archive}
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{source} is damaged, or holds Python objects, which are never loaded ({error}); "
            "save it again as plain arrays"
        ) from error
    return Contents(kind, header, arrays)
