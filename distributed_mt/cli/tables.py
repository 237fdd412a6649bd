"""Where the table of an analysis goes: to standard output, or to a file."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePosixPath
from typing import IO, TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from ..data.readers.cells import is_numeral
from ..data.writing import inert, require_place
from ..errors import InputError
from ..report.figures import require_matplotlib
from ..storage.store import Store
from .outcome import Outcome
from .parser import Options

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_PICTURES = (".png", ".pdf", ".svg")


class Destination:
    """The places that `--out` and `--plot` name. They are checked before any work is done."""

    def __init__(self, options: Options) -> None:
        overwrite, self._as_json = options.pop("overwrite", False), options.pop("json", False)
        self.out = _place(options.pop("out", None), (*_DELIMITERS, ".parquet"), overwrite)
        self.plot = _place(options.pop("plot", None), _PICTURES, overwrite)
        if self.plot:
            try:
                require_matplotlib()
            except ModuleNotFoundError as error:
                raise InputError(str(error)) from error

    def draw(self, figure: Figure) -> None:
        """Store the picture."""
        assert self.plot is not None
        with self.plot.writing() as file:
            figure.savefig(file, format=_suffix(self.plot)[1:], dpi=150)

    def write(self, parts: Iterable[pa.Table], summary: str = "") -> Outcome:
        """Store a table that comes in `parts`, or else print it, unless it has a `summary`."""
        places = {"out": self.out, "plot": self.plot}
        facts = {key: None if x is None else x.name for key, x in places.items()}
        stored = " and ".join(filter(None, facts.values()))
        text = "\n".join(filter(None, (summary, stored and f"Stored:  {stored}")))
        if self.out is not None:
            with self.out.writing() as file:
                if delimiter := _DELIMITERS.get(_suffix(self.out)):
                    file.writelines(_as_text(parts, delimiter))
                else:
                    _write_parquet(file, iter(parts))
        elif self._as_json:
            return Outcome("", facts | {"table": pa.concat_tables(parts).to_pylist()})
        elif not summary:
            sys.stdout.buffer.writelines(_as_text(parts, ","))
            text = ""
        return Outcome(text, facts)


def _place(location: str | None, suffixes: tuple[str, ...], overwrite: bool) -> Store | None:
    if location is None:
        return None
    if _suffix(store := Store(location)) not in suffixes:
        raise InputError(f"{store.name} names no format; end it in one of {', '.join(suffixes)}")
    require_place(store, overwrite=overwrite)
    return store


def _suffix(store: Store) -> str:
    return PurePosixPath(store.name).suffix.lower()


def _write_parquet(file: IO[bytes], parts: Iterator[pa.Table]) -> None:
    first = next(parts)
    with pq.ParquetWriter(file, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def _as_text(parts: Iterable[pa.Table], delimiter: str) -> Iterator[bytes]:
    for number, part in enumerate(parts):
        if not number:
            yield _lines([pa.array([name]) for name in part.column_names], delimiter)
        yield _lines([column.combine_chunks() for column in part.columns], delimiter)


def _lines(columns: list[pa.Array], delimiter: str) -> bytes:
    table = pa.table(list(map(_for_spreadsheets, columns)), names=[""] * len(columns))
    texts = (x for x in table.columns if pa.types.is_string(x.type))
    marks = f'[{delimiter}\t"\r\n]'
    needs_quotes = any(pc.any(pc.match_substring_regex(x.unique(), marks)).as_py() for x in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False,
        delimiter=delimiter,
        quoting_style="needed" if needs_quotes else "none",
    )
    pyarrow.csv.write_csv(table, sink := pa.BufferOutputStream(), options)
    return sink.getvalue().to_pybytes()


def _for_spreadsheets(column: pa.Array) -> pa.Array:
    """With NaN left empty, and no text that would be taken for a formula."""
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if not pa.types.is_string(column.type):
        return column
    coded = column.dictionary_encode()
    texts = [x if is_numeral(x) else inert(x) for x in coded.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(coded.indices)
