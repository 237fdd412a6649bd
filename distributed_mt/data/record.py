"""How a run remembers its data: by where it came from and by its fingerprint, never by a copy."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import InputError
from . import Data
from .readers import as_data, read_data

_START_ANEW = ", or start a new run from this model with init"


def record_of(data: Data) -> dict[str, Any]:
    """The entry for a data set in the settings file."""
    return {
        "fingerprint": data.fingerprint(),
        "shape": data.shape,
        "visible": data.visible,
        "alphabet": data.alphabet,
        "origin": data._origin,
    }


def recover(
    record: dict[str, Any], given: Any, name: str, *, alternative: str = _START_ANEW
) -> Data:
    """The recorded data set: `given` if it is not None, else read again from its file."""
    origin = record["origin"] or {}
    if given is None and not origin.get("path"):
        raise InputError(
            f"this run's {name} did not come straight from a file, or its URI was not recorded; "
            f"pass it again as {name}=..."
        )
    if given is None and "://" not in origin["path"] and not Path(origin["path"]).exists():
        raise InputError(
            f"this run's {name} is no longer at {origin['path']}; pass its new place as {name}=..."
        )
    if given is None or isinstance(given, str | Path):
        source = read_data(**{**origin, "path": given or origin["path"]}) if origin else given
    else:
        source = given
    data = as_data(
        source, name=name, visible=record.get("visible"), alphabet=record.get("alphabet")
    )
    if data.fingerprint() != record["fingerprint"]:
        rows, units = record["shape"]
        which = f"the {name} given" if given is not None else origin["path"]
        raise InputError(
            f"{which} differs from the {name} that this run began with ({rows} rows of {units} "
            f"units); pass the original as {name}=...{alternative}"
        )
    return data
