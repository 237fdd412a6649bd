"""Columns that an Arrow schema's own metadata says are not units."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import Any

import pyarrow as pa

from distributed_mt.errors import InputError

ROW_INDEX = "a saved row index"
_ENERGY, _WEIGHT = 2, 4  # among draw, ladder, energy, temperature and weight


def index_columns(schema: pa.Schema) -> list[str]:
    """The names of the columns in which pandas saved its index."""
    saved = _metadata(schema, b"pandas").get("index_columns")
    return [name for name in saved if isinstance(name, str)] if isinstance(saved, list) else []


def marked_columns(
    schema: pa.Schema, dropped: Collection[int], weights: Collection[int], name: str
) -> dict[int, str]:
    """The positions of a saved index, and of the columns that describe our own draws."""
    index = index_columns(schema)
    reasons = {at: ROW_INDEX for at, column in enumerate(schema.names) if column in index}
    draws = _metadata(schema, b"distributed_mt")
    # Other programs may keep the metadata when they select columns.
    leading = [column.rstrip("_") for column in schema.names[:5]]
    if draws.get("format") != "distributed_mt draws":
        return reasons
    count = 5 if draws.get("weighted") else 3
    known = ["draw", "ladder", "energy", "temperature", "weight"][:count]
    if leading[:count] != known:
        return reasons
    if count > _WEIGHT and not weights and _ENERGY not in dropped:
        raise InputError(
            f"{name} holds draws from every temperature, which follow the model only with their "
            f"weights; give weight_column={schema.names[_WEIGHT]!r}"
        )
    described = [at for at in range(count) if at != _WEIGHT or weights]
    return reasons | dict.fromkeys(described, "facts about each draw")


def _metadata(schema: pa.Schema, key: bytes) -> dict[str, Any]:
    try:
        content = json.loads((schema.metadata or {}).get(key, b"{}"))
    except ValueError as error:
        raise pa.ArrowInvalid(f"its {key.decode()} metadata is not JSON") from error
    return content if isinstance(content, dict) else {}
