"""Lets a `Data` load that was pickled before its kind of unit became a `Layer`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..layers import Binary, layer_of


def unpickle_as(old_name: str, kind: type, upgrade: Callable[[dict[str, Any]], object]) -> None:
    """Make a pickle of a class whose module is gone load as `upgrade` of its attributes.

    Pickle looks in `sys.modules` first, and makes an instance before it reads the attributes. So a
    stand-in is registered there, whose instances change their class once they have them. Python
    allows that between related classes, so `kind` is the result's class or a sibling of it.
    """

    def set_state(self: object, attributes: dict[str, Any]) -> None:
        current = upgrade(attributes)
        vars(self).update(vars(current))
        object.__setattr__(self, "__class__", type(current))

    module, _, name = old_name.rpartition(".")
    stand_in = type(name, (kind,), {"__setstate__": set_state})
    setattr(sys.modules.setdefault(module, ModuleType(module)), name, stand_in)


unpickle_as(
    "distributed_mt.coding.Coding",
    Binary,
    lambda old: layer_of(old["visible"], old["n_units"], old["alphabet"]),
)
