"""`dmt export`."""

from __future__ import annotations

from ..api.loading import load
from ..data.writing import require_writable, write_data
from ..errors import InputError
from ..results.draws import Draws
from ..storage.store import Store
from .outcome import Outcome
from .parser import Options


def export_command(options: Options) -> Outcome:
    """Write a sampling run's cold draws as one file of rows."""
    draws, out, overwrite = load(options["path"]), options["out"], options.get("overwrite", False)
    if not isinstance(draws, Draws):
        raise InputError(f"{Store(options['path']).name} has no draws; give a folder of dmt sample")
    require_writable(out, overwrite=overwrite, coding=draws.model.coding)
    write_data(rows := draws.to_data(), out, overwrite=overwrite)
    name = Store(out).name
    return Outcome(f"Stored:  {name}, with {len(rows):,} rows", {"out": name, "rows": len(rows)})
