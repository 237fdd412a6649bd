"""`dmt impute`."""

from __future__ import annotations

from ..api.given_models import as_model
from ..api.imputing import impute
from ..models.rows import units_of
from ..storage.store import Store
from .folders import with_folder
from .imputation_files import paths_in, write_imputation
from .outcome import Outcome
from .parser import Options
from .reading import reader


def impute_command(options: Options) -> Outcome:
    """Fill in a file's gaps, and store the result."""
    read, model = reader(options), as_model(options.pop("model"))
    data = read(options.pop("data"), missing="keep", **units_of(model))
    with with_folder("impute", options):
        out = options.pop("out")
        paths = paths_in(out, model.coding, overwrite=options.pop("overwrite", False))
        result = impute(model, data, **options)
        write_imputation(result, *paths)
    filled, probabilities = (Store(path).name for path in paths)
    facts = {"filled": filled, "probabilities": probabilities, "reliable": result.reliable}
    text = f"{result.summary()}\nStored:  {filled} and {probabilities}"
    error = float(result.standard_errors.max())
    return Outcome(text, {**facts, "missing": int(result.missing.sum()), "standard_error": error})
