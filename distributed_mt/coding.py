"""Forwards to `layers`, where the kinds of unit are."""

from __future__ import annotations

from typing import Any

from .layers import checked_kind, layer_of, numbered

Coding: Any = layer_of

__all__ = ["Coding", "checked_kind", "numbered"]
