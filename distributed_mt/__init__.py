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
    from . import analysis, report
    from .api.checking import check_exact
    from .api.dbn import DBN
    from .api.evaluating import exact_expectations, log_likelihood, log_partition
    from .api.imputing import impute
    from .api.loading import load
    from .api.resuming import resume
    from .api.sampling import sample
    from .api.stacking import train_dbn
    from .api.training import train
    from .api.weighting import similarity_weights
    from .data import Data
    from .data.readers import read_data
    from .data.writing import write_data
    from .evaluation.check import ExactCheck
    from .evaluation.estimate import Estimate
    from .models.custom import CustomModel
    from .models.ising import Ising
    from .models.rbm import RBM
    from .results.draws import Draws
    from .results.imputation import Imputation
    from .results.run import Epoch, Run

_SUBPACKAGES = ("analysis", "report")
_HOMES = {
    "CustomModel": "models.custom",
    "DBN": "api.dbn",
    "Data": "data",
    "Draws": "results.draws",
    "Epoch": "results.run",
    "Estimate": "evaluation.estimate",
    "ExactCheck": "evaluation.check",
    "Imputation": "results.imputation",
    "Ising": "models.ising",
    "RBM": "models.rbm",
    "Run": "results.run",
    "check_exact": "api.checking",
    "exact_expectations": "api.evaluating",
    "impute": "api.imputing",
    "load": "api.loading",
    "log_likelihood": "api.evaluating",
    "log_partition": "api.evaluating",
    "read_data": "data.readers",
    "resume": "api.resuming",
    "sample": "api.sampling",
    "similarity_weights": "api.weighting",
    "train": "api.training",
    "train_dbn": "api.stacking",
    "write_data": "data.writing",
}

__all__ = [
    "DBN",
    "RBM",
    "ClusterError",
    "CustomModel",
    "Data",
    "DivergenceError",
    "Draws",
    "Epoch",
    "Error",
    "Estimate",
    "ExactCheck",
    "Imputation",
    "InputError",
    "Ising",
    "ReliabilityWarning",
    "Run",
    "StorageError",
    "__version__",
    "analysis",
    "check_exact",
    "exact_expectations",
    "impute",
    "load",
    "log_likelihood",
    "log_partition",
    "read_data",
    "report",
    "resume",
    "sample",
    "similarity_weights",
    "train",
    "train_dbn",
    "write_data",
]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return importlib.import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
