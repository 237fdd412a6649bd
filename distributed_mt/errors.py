"""The exceptions and warnings that the package raises on purpose."""

from __future__ import annotations

from typing import Any


class Error(Exception):
    """Base of every failure that the package can explain."""


class InputError(Error, ValueError):
    """An argument or a file cannot be used. The message is one line: the cause, then the fix."""


class ClusterError(Error, RuntimeError):
    """Ray could not be started or reached, or could not run the work."""


class StorageError(Error, OSError):
    """A result could not be written. Whatever was stored before is intact."""


class DivergenceError(Error, RuntimeError):
    """Training diverged. `run` holds the epochs before that, and `run.model` the last good one."""

    def __init__(self, message: str, run: Any = None) -> None:
        super().__init__(message)
        self.run = run


class ReliabilityWarning(UserWarning):
    """A result was returned, but the evidence says that it should not be trusted."""
