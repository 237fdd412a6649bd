"""Picks the rows that a reference should be fitted to."""

from __future__ import annotations

import numpy as np

from ..coding import Coding
from ..kernels import bits
from ..kernels.jit import Array
from ..models.parameters import padded_units
from ..models.reference import visible_logits

_ROUNDS = 100
_WORST_SHARE = 0.25


def balancing_weights(coding: Coding, rows: Array) -> Array:
    """(row,), summing to 1: weights under whose rates no large group of packed `rows` is unlikely.

    Independent units at the plain rates lie close to the largest cluster. A small cluster is then
    tens of nats too light wherever the ladder is hot enough to enter it, and no chain ever does.
    So each round fits the units to all the rows picked so far, and picks those that they fit worst.
    """
    picks, counts = np.zeros(len(rows)), np.zeros((1, bits.WORD * rows.shape[1]), np.int64)
    groups, scores = np.zeros(len(rows), np.int64), np.empty(len(rows))
    picked = np.arange(len(rows))
    for _ in range(_ROUNDS):
        picks[picked] += 1 / len(picked)
        bits.add_weighted(rows[picked], np.full(len(picked), 1 / len(picked)), groups, counts)
        rates = counts[0, : coding.n_bits] / (bits.SHARE * picks.sum())
        logits = padded_units(visible_logits(coding, rates.clip(0, 1)), np.zeros(0), 0.0)
        bits.dot(rows, groups, logits[None], scores)
        picked = np.argsort(scores, kind="stable")[: max(1, int(_WORST_SHARE * len(rows)))]
    return picks / picks.sum()
