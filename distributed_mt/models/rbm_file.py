"""The model file: a NumPy archive of plain arrays, one of which holds a JSON header."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

from ..errors import InputError
from ..files import DAMAGE, Format
from ..kernels.jit import Array

FORMAT = Format("distributed_mt model", 1)
_PARAMETERS = ("weights", "visible_bias", "hidden_bias")
_RATES = ("base_rates", "hidden_base_rates")


def write(
    file: IO[bytes],
    *,
    image_shape: tuple[int, int] | None,
    columns: Sequence[str] | None,
    **arrays: Array | None,
) -> None:
    """Write an RBM's fields."""
    header = {
        **FORMAT.header(),
        "visible": "binary",
        "image_shape": image_shape,
        "columns": columns,
    }
    present: dict[str, Any] = {name: array for name, array in arrays.items() if array is not None}
    np.savez(file, header=np.array(json.dumps(header)), **present)


def read(file: IO[bytes], source: object) -> dict[str, Any]:
    """Read an RBM's fields. An archive of just the three parameters, with no header, will do."""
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
            if missing := [name for name in _PARAMETERS if name not in archive]:
                raise InputError(
                    f"{source} is not a model: it lacks {', '.join(missing)}; a model file holds "
                    f"the arrays {', '.join(_PARAMETERS)}"
                )
            fields = {name: archive[name] for name in (*_PARAMETERS, *_RATES) if name in archive}
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{source} is damaged, or holds Python objects, which are never loaded ({error}); "
            "save it again as plain arrays"
        ) from error
    return {**fields, "image_shape": header.get("image_shape"), "columns": header.get("columns")}
