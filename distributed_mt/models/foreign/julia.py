"""The files of RestrictedBoltzmannMachines.jl's `save_rbm`.

HDF5 lists Julia's axes in reverse. So a layer's parameters are (*units, parameter), with a Potts
unit's states as the last of `units`, and the weights are (*hidden, *visible).
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from ...errors import InputError
from ...kernels.jit import Array
from ..rbm import RBM
from .hdf5 import numbers_in, text_in

_VERSION = "rbm_hdf5_file_format_version"
_MODELS = ("RBM", "CenteredRBM", "StandardizedRBM")
_VISIBLE = {
    "Binary": "binary", "Spin": "spin", "Potts": "categorical", "PottsGumbel": "categorical",
    "Gaussian": "gaussian",
}  # fmt: skip
_HIDDEN = {
    "Binary": "binary", "Spin": "binary", "Gaussian": "gaussian", "ReLU": "relu",
    **dict.fromkeys(("dReLU", "pReLU", "xReLU", "nsReLU"), "drelu"),
}  # fmt: skip


def read(root: Any) -> RBM:
    """The same distribution as a plain RBM, with units in the order of Julia's `vec`."""
    if _VERSION in root and not text_in(root, _VERSION).startswith("1."):
        raise InputError("only version 1 of this format is known; give its arrays to dmt.RBM")
    _one_of(root, "rbm_type", _MODELS)
    below, above = _one_of(root, "visible_type", _VISIBLE), _one_of(root, "hidden_type", _HIDDEN)
    stored = {side: numbers_in(root, f"{side}_par") for side in ("visible", "hidden")}
    visible, hidden = (
        _parameters(kind, *x.reshape(-1, x.shape[-1]).T.astype(np.float64))
        for kind, x in zip((below, above), stored.values(), strict=True)
    )
    sizes, weights = (len(visible["bias"]), len(hidden["bias"])), numbers_in(root, "weights")
    if weights.shape != (*stored["hidden"].shape[:-1], *stored["visible"].shape[:-1]):
        raise ValueError("its weights do not fit its layers")

    def each(name: str, default: float) -> list[Array]:
        return [
            numbers_in(root, key).reshape(size) if key in root else np.full(size, default)
            for key, size in zip((f"{name}_v", f"{name}_h"), sizes, strict=True)
        ]

    # The weights multiply (v - offset_v) / scale_v and (h - offset_h) / scale_h.
    weights = weights.reshape(sizes[::-1]).T / np.outer(*each("scale", 1)).astype(np.float64)
    visible_offsets, hidden_offsets = each("offset", 0)
    visible["bias"] -= weights @ hidden_offsets
    for name in hidden.keys() & {"bias", "negative_bias"}:
        hidden[name] = hidden[name] - visible_offsets @ weights
    if above == "Spin":  # h = 2x - 1, for a binary x
        visible["bias"] -= weights.sum(axis=1)
        weights, hidden["bias"] = 2 * weights, 2 * hidden["bias"]

    units = stored["visible"].shape[:-1]
    if _VISIBLE[below] == "categorical":
        *sites, n_states = units
        units, weights = tuple(sites), weights.reshape(-1, n_states, sizes[1])
        visible["bias"] = visible["bias"].reshape(-1, n_states)
    named: dict[str, Any] = {f"visible_{name}": x for name, x in visible.items()}
    named |= {f"hidden_{name}": x for name, x in hidden.items()}
    named["image_shape"] = units if len(units) == 2 else None
    return RBM(weights, visible=_VISIBLE[below], hidden=_HIDDEN[above], **named)


def _one_of(root: Any, name: str, known: Collection[str]) -> str:
    if (kind := text_in(root, name)) not in known:
        raise InputError(
            f"its {name} is {kind!r:.40}, which has no counterpart here; use {', '.join(known)}"
        )
    return kind


def _parameters(kind: str, bias: Array, *others: Array) -> dict[str, Array]:
    """By the names that `RBM` has for them. Julia's precisions count by their absolute values."""
    if kind in ("Gaussian", "ReLU"):
        (precision,) = others
        return {"bias": bias, "precision": np.abs(precision)}
    if not kind.endswith("ReLU"):
        return {"bias": bias}
    if kind == "dReLU":
        negative_bias, precision, negative_precision = others
    else:
        common, gap, skew = (np.ones_like(bias), *others) if kind == "nsReLU" else others
        skew = skew if kind == "pReLU" else skew / (1 + np.abs(skew))
        precision, negative_precision = common / (1 + skew), common / (1 - skew)
        bias, negative_bias = bias + gap / (1 + skew), bias - gap / (1 - skew)
    return {
        "bias": bias,
        "precision": np.abs(precision),
        "negative_bias": negative_bias,
        "negative_precision": np.abs(negative_precision),
    }
