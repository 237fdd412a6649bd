"""The files that `dmt impute` writes. They are plain exports, for other programs."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..data.writing import is_sequences, require_writable, write_data
from ..layers import Layer
from ..results.imputation import Imputation
from ..storage.files import PathLike
from ..storage.store import Store


def paths_in(folder: PathLike, coding: Layer, *, overwrite: bool) -> tuple[str, str]:
    """Where the filled rows and the probabilities go. Raises if either may not be written."""
    root, _, query = str(folder).partition("?") if "://" in str(folder) else (str(folder), "", "")
    names = f"filled.{'fasta' if is_sequences(coding) else 'csv'}", "probabilities.parquet"
    filled, probabilities = (f"{root.rstrip('/')}/{name}{query and '?'}{query}" for name in names)
    for path in (filled, probabilities):
        require_writable(path, overwrite=overwrite)
    return filled, probabilities


def write_imputation(result: Imputation, filled: str, probabilities: str) -> None:
    """Write the rows, and a table with a row for each gap."""
    coding, (rows, units) = result.filled.coding, np.nonzero(result.missing)
    table = {
        "row": rows,
        "unit": pa.array(result.filled.columns or range(coding.n_units)).take(units),
    }
    if coding.is_continuous:
        table["value"] = result.probabilities[result.missing]
        table["standard_error"] = result.standard_errors[result.missing]
    else:
        symbols, chances = coding.alphabet or coding.values, result._chances()
        table["value"] = pa.array(symbols).take(chances.argmax(axis=1))
        table |= {f"p({symbol})": chances[:, state] for state, symbol in enumerate(symbols)}
    with Store(probabilities).writing() as file:
        pq.write_table(pa.table(table), file)
    write_data(result.filled, filled, overwrite=True)
