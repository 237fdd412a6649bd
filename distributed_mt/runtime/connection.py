"""Forwards `connect`, which is in `ray/connection.py`."""

from .ray.connection import connect

__all__ = ["connect"]
