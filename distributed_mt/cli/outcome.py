"""What a command prints."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Outcome:
    """A result for people, and the same for scripts."""

    text: str
    facts: dict[str, Any]

    def as_json(self) -> str:
        """The facts, as JSON."""
        return json.dumps(_finite(self.facts), indent=2)


def _finite(value: Any) -> Any:
    """`value` with NaN as None, since JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and math.isnan(value) else value
