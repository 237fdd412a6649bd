"""The training archives of rbms, which hold a group of parameters for each saved update."""

from __future__ import annotations

import re
from typing import Any

from ...errors import InputError
from ..rbm import RBM
from .hdf5 import numbers_in, text_in

_KINDS = ("BBRBM", "PBRBM")
_AMINO_ACIDS = "-ACDEFGHIKLMNPQRSTVWY"


def updates_in(root: Any) -> dict[int, str]:
    """The names of the updates' groups, by their numbers."""
    return {int(x[1]): x[0] for name in root if (x := re.fullmatch(r"update_(\d+)", name))}


def read(root: Any) -> RBM:
    """The latest update. The file names no symbols, so 21 states are taken for rbms's proteins."""
    kind = text_in(root, "model_type") if "model_type" in root else None
    if kind is not None and kind not in _KINDS:
        raise InputError(
            f"rbms's {kind!r:.40} models cannot be opened, only {' and '.join(_KINDS)}; give its "
            "arrays to dmt.RBM"
        )
    updates = updates_in(root)
    group = root[updates[max(updates)]]
    group = group.get("params", group)
    weights, visible, hidden = (numbers_in(group, x) for x in ("weight_matrix", "vbias", "hbias"))
    if weights.ndim != 3:
        return RBM(weights, visible, hidden)
    if kind is None and len(weights) <= weights.shape[1]:  # older files may put the states first
        weights, visible = weights.swapaxes(0, 1), visible.T
    is_protein = weights.shape[1] == len(_AMINO_ACIDS)
    return RBM(weights, visible, hidden, alphabet=_AMINO_ACIDS if is_protein else None)
