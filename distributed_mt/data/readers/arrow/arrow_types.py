"""What kind of values an Arrow column holds."""

from __future__ import annotations

import pyarrow as pa

_TEXT = (pa.string(), pa.large_string(), pa.string_view())


def plain(column: pa.Array) -> pa.Array:
    """The values behind a categorical or an extension column."""
    if pa.types.is_dictionary(column.type):
        return column.dictionary_decode()
    return column.storage if isinstance(column, pa.ExtensionArray) else column


def cells_of(column: pa.Array) -> pa.Array:
    """A column's plain values, or the elements of its lists."""
    column = plain(column)
    return plain(column.flatten()) if is_list(column.type) else column


def is_number(kind: pa.DataType) -> bool:
    is_real = pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    return is_real or pa.types.is_integer(kind) or kind in (pa.bool_(), pa.null())


def is_text(kind: pa.DataType) -> bool:
    return kind in _TEXT


def is_time(kind: pa.DataType) -> bool:
    return pa.types.is_temporal(kind) or getattr(kind, "extension_name", "") == "pandas.period"


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
