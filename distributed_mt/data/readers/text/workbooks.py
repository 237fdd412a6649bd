"""A sheet of .xlsx, .xls, .xlsb or .ods, through calamine. Its cells are then read as text is."""

from __future__ import annotations

import csv
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....errors import InputError
from ...storage import require_memory
from ..arrays.variables import Variable, choose_variable
from ..isolating import isolated
from ..options import Options
from ..source import Source
from ..table import Table
from . import delimited


def read(source: Source, options: Options) -> Table:
    options.require_only(source.name, variable=True)
    calamine = source.library("python_calamine", "excel")
    require_memory(2 * source.size, source.name)
    path, folder = source.file, source.scratch(source.size)

    def export() -> list[Variable]:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        sheets = map(book.get_sheet_by_index, range(len(book.sheet_names)))
        return [_export(sheet, folder / str(at)) for at, sheet in enumerate(sheets) if sheet.start]

    if not (sheets := isolated(source, export)):
        raise InputError(f"{source.name} has only empty sheets; give at least one row")
    text = choose_variable(sheets, options, source.name).place
    stream = source.closing.enter_context(text.open("rb"))
    sheet = replace(source, stream=stream, size=text.stat().st_size, encoding=None)
    return delimited.read(sheet, options, "\t")


def _export(sheet: Any, path: Path) -> Variable:
    """Write the cells with tabs between them, each row on the line of the same number."""
    rows = sheet.to_python()
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("\n" * sheet.start[0])
        csv.writer(file, delimiter="\t").writerows(map(_as_text, row) for row in rows)
    return Variable(sheet.name, (len(rows), len(rows[0])), path)


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return " ".join(str(value).splitlines())
