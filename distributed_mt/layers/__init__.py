"""The kinds of unit, each in a file of its own. Importing them does not load Numba."""

from .base import BitEnergy, Layer, Parameters
from .binary import Binary
from .categorical import Categorical
from .drelu import DoubleReLU
from .gaussian import Gaussian
from .one_hot import OneHotLayer
from .registry import (
    HIDDEN_KINDS,
    KINDS,
    MAX_STATES,
    checked_kind,
    layer_of,
    numbered,
    register,
    takes_numbers,
    takes_symbols,
)
from .relu import ReLU
from .spin import Spin

for _kind in (Binary, Spin, Categorical, Gaussian, ReLU, DoubleReLU):
    register(_kind)

__all__ = [
    "HIDDEN_KINDS",
    "KINDS",
    "MAX_STATES",
    "Binary",
    "BitEnergy",
    "Categorical",
    "DoubleReLU",
    "Gaussian",
    "Layer",
    "OneHotLayer",
    "Parameters",
    "ReLU",
    "Spin",
    "checked_kind",
    "layer_of",
    "numbered",
    "register",
    "takes_numbers",
    "takes_symbols",
]
