"""`dmt report`."""

from __future__ import annotations

import textwrap
from dataclasses import asdict

from ..errors import InputError
from ..models.rows import units_of
from ..report.facts import notice
from ..report.figures import require_matplotlib
from ..report.sources import as_result
from ..report.writing import report_on
from ..results.draws import Draws
from .flags import READING, in_flag_form
from .outcome import Outcome
from .parser import Options
from .reading import reader


def report_command(options: Options) -> Outcome:
    """Write the page, and give its verdict."""
    try:
        require_matplotlib()
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from error
    path = options.pop("path")
    given = [flag.name for flag in READING if flag.keyword in options]
    if given and "data" not in options:
        raise InputError(f"{given[0]} is for a file given to --data; leave it out")
    if "data" in options:
        result = as_result(path)
        if given or isinstance(result, Draws):  # otherwise it is read as the run once read it
            options["data"] = reader(options)(options["data"], **units_of(result.model))
    report = report_on(path, worded=in_flag_form, **options)
    indent = " " * 9
    reasons = [
        textwrap.fill(
            x, 100, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
        )
        for x in report.reasons
    ]
    lines = [f"Status:  {standing}"] if (standing := notice(report.status)) else []
    lines += [f"Mixing:  {report.mixing}. {report.headline}.", *reasons]
    if "samples" in report.missing:
        lines.append(f"Samples: {report.missing['samples']}")
    return Outcome("\n".join([*lines, f"Stored:  {report.out}"]), asdict(report))
