"""The kinds of unit, each in a file of its own. Importing them does not load Numba."""

from .base import BitEnergy, Layer, Parameters
from .binary import Binary
from .categorical import Categorical
from .gaussian import Gaussian
from .one_hot import OneHotLayer
from .registry import (
    KINDS,
    MAX_STATES,
    checked_kind,
    layer_of,
    numbered,
    register,
    takes_numbers,
    takes_symbols,
)
from .spin import Spin

for _kind in (Binary, Spin, Categorical, Gaussian):
    register(_kind)

__all__ = [
    "KINDS",
    "MAX_STATES",
    "Binary",
    "BitEnergy",
    "Categorical",
    "Layer",
    "OneHotLayer",
    "Parameters",
    "Spin",
    "checked_kind",
    "layer_of",
    "numbered",
    "register",
    "takes_numbers",
    "takes_symbols",
]
