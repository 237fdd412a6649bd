"""Writes the report on a run."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ..data import Data
from ..data.writing import require_place
from ..errors import Error, InputError
from ..models.rows import rows_for
from ..results.draws import Draws
from ..results.run import Run
from ..settings.options.declaring import documented
from ..settings.options.files import ReportOptions
from ..storage.files import PathLike
from ..storage.run_folder import REPORT, RunFolder, is_report
from ..storage.store import Store
from .comparison import verdict_on
from .figures import require_matplotlib
from .page import page_of, reasons_for
from .rows import Rows, rows_of, samples_of
from .sections import sections_of
from .sources import Result, as_result, folder_of, training_data


@dataclass(frozen=True)
class Report:
    """What a page says, for scripts.

    Attributes:
        out: The page's path or URI.
        status: The run's status.
        mixing: "good", "doubtful", "poor" or "unknown".
        headline: The verdict on the mixing, in words.
        reasons: The evidence, its limits, and what to do.
        missing: For each incomplete section, by its name, the reason.
    """

    out: str
    status: str
    mixing: str
    headline: str
    reasons: tuple[str, ...]
    missing: Mapping[str, str]


@documented(ReportOptions)
def write_report(
    run: Run | Draws | PathLike,
    *,
    out: PathLike | None = ReportOptions.out,
    data: Data | ArrayLike | PathLike | None = ReportOptions.data,
    overwrite: bool = ReportOptions.overwrite,
    progress: bool = ReportOptions.progress,
) -> Report:
    """Write one self-contained HTML page on a run, which may still be going.

    Args:
        run: The result of `train` or `sample`, or its folder or URI.
        {options}
    """
    return report_on(run, out=out, data=data, overwrite=overwrite, progress=progress, worded=str)


def report_on(
    run: Result | PathLike,
    *,
    worded: Callable[[str], str],
    out: PathLike | None = None,
    data: Any = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Report:
    """`write_report`, with all advice passed through `worded`."""
    options = ReportOptions(out=out, data=data, overwrite=overwrite, progress=progress)
    require_matplotlib()
    result = as_result(run)
    result.model.coding.require_tuned("shown in a report")
    folder = folder_of(run)
    identity = _identity(result, folder)
    store = _destination(out, folder)
    # A report in the run's folder is its own, even if the folder has moved since.
    is_refresh = is_report(store, "" if out is None else identity)
    require_place(store, overwrite=options.overwrite or is_refresh)

    rows = _data_for(result, folder, data)
    samples = _samples_for(result, rows, progress)
    verdict = verdict_on(result, samples, rows)
    sections = sections_of(result, samples, rows)
    page = page_of(result, identity, verdict, sections, worded)
    with store.writing() as file:
        file.write(page.encode(errors="replace"))  # a path need not be valid Unicode
    missing = {
        section.name: worded(section.why_missing) for section in sections if section.why_missing
    }
    reasons = reasons_for(verdict, worded)
    return Report(store.name, result.status, verdict.mixing, verdict.headline, reasons, missing)


def _destination(out: PathLike | None, folder: RunFolder | None) -> Store:
    if out is None:
        if folder is None:
            raise InputError("this run has no folder to put its report in; pass out='report.html'")
        return folder.store.child(REPORT)
    store = Store(out)
    if not store.name.lower().endswith((".html", ".htm")):
        raise InputError(f"{store.name} does not end in .html; give the name of the page to write")
    return store


def _identity(result: Result, folder: RunFolder | None) -> str:
    """A hash that tells reports on this run from those on others, and reveals no path."""
    if folder is None:
        name = f"{result.model.fingerprint()} {result.settings}"
    else:
        name = (
            folder.name.rstrip("/")
            if folder.store.local is None
            else str(folder.store.local.resolve())
        )
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


def _samples_for(result: Result, data: Rows | str, progress: bool) -> Rows | str:
    """Samples, or why there are none."""
    try:
        return samples_of(result, data=None if isinstance(data, str) else data, progress=progress)
    except Error as error:
        return str(error)


def _data_for(result: Result, folder: RunFolder | None, given: Any) -> Rows | str:
    """The rows to compare with, or why there are none. Wrong rows that were given are an error."""
    if isinstance(result, Draws):
        if given is None:
            return "sampling has no data of its own; to compare the draws with some, pass data=..."
        return rows_of(rows_for(result.model, given, "data"))
    try:
        return rows_of(training_data(result, folder, given))
    except Error as error:
        if given is not None:
            raise
        return str(error)
