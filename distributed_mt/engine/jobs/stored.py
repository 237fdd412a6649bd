"""The settings of a stored run."""

from __future__ import annotations

from typing import Any, TypeVar

from ...settings.chains import ChainSettings
from ...storage.run_store import Output

__all__ = ["Output", "stored_settings"]

Settings = TypeVar("Settings", bound=ChainSettings)


def stored_settings(kind: type[Settings], description: dict[str, Any]) -> Settings:
    """The settings in a run's settings file."""
    values = description["settings"]
    return kind(**{**values, **{name: tuple(values.get(name, ())) for name in ("betas", "path")}})
