"""Sample and train Restricted Boltzmann Machines with Multi-Tempering, in process or on Ray.

Only the names listed here are public. They are imported on first use, so that importing the
package is instant.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from .errors import (
    ClusterError,
    DivergenceError,
    Error,
    InputError,
    ReliabilityWarning,
    StorageError,
)
from .version import __version__

if TYPE_CHECKING:
    from .api.evaluating import exact_expectations, log_likelihood, log_partition
    from .api.loading import load
    from .api.resuming import resume
    from .api.sampling import sample
    from .api.training import train
    from .data import Data
    from .evaluation.estimate import Estimate
    from .io.readers import read_data
    from .models.rbm import RBM
    from .results.draws import Draws
    from .results.run import Epoch, Run

_HOMES = {
    "Data": "data",
    "Draws": "results.draws",
    "Epoch": "results.run",
    "Estimate": "evaluation.estimate",
    "RBM": "models.rbm",
    "Run": "results.run",
    "exact_expectations": "api.evaluating",
    "load": "api.loading",
    "log_likelihood": "api.evaluating",
    "log_partition": "api.evaluating",
    "read_data": "io.readers",
    "resume": "api.resuming",
    "sample": "api.sampling",
    "train": "api.training",
}

__all__ = [
    "RBM",
    "ClusterError",
    "Data",
    "DivergenceError",
    "Draws",
    "Epoch",
    "Error",
    "Estimate",
    "InputError",
    "ReliabilityWarning",
    "Run",
    "StorageError",
    "__version__",
    "exact_expectations",
    "load",
    "log_likelihood",
    "log_partition",
    "read_data",
    "resume",
    "sample",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
