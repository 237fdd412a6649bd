"""Columns that an Arrow schema itself shows not to be units."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

import pyarrow as pa

from ....errors import InputError
from ..columns import ROW_INDEX, Columns
from ..options import Options

_DRAW_FACTS = ["draw", "ladder", "energy", "temperature", "weight"]


def index_columns(schema: pa.Schema) -> list[str]:
    """The names of the columns in which pandas saved its index."""
    saved = _metadata(schema, b"pandas").get("index_columns")
    return [name for name in saved if isinstance(name, str)] if isinstance(saved, list) else []


def marked_columns(
    sample: pa.RecordBatch, columns: Columns, options: Options, name: str
) -> dict[int, str]:
    """The positions of dates, of a saved index, and of the facts about our own draws."""
    schema, index = sample.schema, index_columns(sample.schema)
    reasons = {at: "dates or times" for at, kind in enumerate(schema.types) if _is_time(kind)}
    reasons |= {at: ROW_INDEX for at, column in enumerate(schema.names) if column in index}
    draws = _metadata(schema, b"distributed_mt")
    facts = _DRAW_FACTS[: 5 if draws.get("weighted") else 3]
    # Other programs may keep the metadata when they select columns.
    leading = [column.rstrip("_") for column in schema.names[: len(facts)]]
    if draws.get("format") == "distributed_mt draws" and leading == facts:
        is_dropped = facts.index("energy") in columns.named_by(options)
        if "weight" in facts and options.weight_column is None and not is_dropped:
            raise InputError(
                f"{name} holds draws from every temperature, which follow the model only with "
                f"their weights; give weight_column={schema.names[4]!r}"
            )
        n_facts = len(facts) - ("weight" in facts and options.weight_column is None)
        reasons |= dict.fromkeys(range(n_facts), "facts about each draw")
    weights = [] if options.weight_column is None else columns.matches(options.weight_column)
    return {at: reason for at, reason in reasons.items() if at not in weights}


def _is_time(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.types.is_temporal(kind) or getattr(kind, "extension_name", "") == "pandas.period"


def _metadata(schema: pa.Schema, key: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(content := json.loads((schema.metadata or {}).get(key, b"{}")), dict):
            return content
    raise InputError(f"the table's {key.decode()} metadata is damaged; download or save it again")
