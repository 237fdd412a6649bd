"""Gaussian units."""

from __future__ import annotations

from .binary import Binary


class Gaussian(Binary):
    """Real-valued units."""

    kind = "gaussian"
    is_continuous = True
