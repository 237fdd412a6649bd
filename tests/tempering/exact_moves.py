"""The exact transition probabilities of a shipped exchange kernel, found from outside.

A kernel is a step function of its uniforms. Bisection finds where each step lies, to rounding
error, and the volume of a cell is the probability of its outcome.
"""

from collections import Counter
from itertools import pairwise

import numpy as np

from distributed_mt.kernels.swap_odds import whole_lanes
from distributed_mt.tempering.ratios import SwapRatios


def _cells(label, low, high):
    """(start, stop) of each stretch of [low, high] on which `label` is constant."""
    cuts, pending = [0.0, 1.0], [(low, label(low), high, label(high))]
    while pending:
        a, at_a, b, at_b = pending.pop()
        if at_a != at_b and b - a < 2e-16:
            cuts.append(b)
        elif at_a != at_b:
            middle = (a + b) / 2
            at_middle = label(middle)
            pending += [(a, at_a, middle, at_middle), (middle, at_middle, b, at_b)]
    cuts.sort()
    return pairwise(cuts)


def ratios_of(scores, betas):
    """Those of one ladder, from its energies or from its table of log densities."""
    scores = np.array([scores], float)
    return SwapRatios.linear(scores, betas) if scores.ndim == 2 else SwapRatios.tabled(scores)


def moves(rule, scores, betas, first_attempt=0):
    """{permutation: probability} for one attempt."""
    count, ratios = len(betas), ratios_of(scores, betas)
    width, result = rule.noise_width(count), Counter()

    def outcome(noise):
        sources, tallies = np.arange(count)[None].copy(), np.zeros((2, count, count), np.int64)
        noise = np.array([*noise, *[0.0] * (width - len(noise))]).reshape(1, 1, -1)
        fresh = ratios._replace(scores=ratios.scores.copy())
        rule.apply(fresh, sources, noise, first_attempt, np.empty(whole_lanes(count)), tallies)
        return tuple(sources[0].tolist()), tallies.tobytes()

    def explore(noise, volume):
        if len(noise) == width:
            result[outcome(noise)[0]] += volume
            return
        for start, stop in _cells(lambda u: outcome([*noise, u]), 0.0, 1 - 2**-53):
            if stop > start:
                explore([*noise, min((start + stop) / 2, 1 - 2**-53)], volume * (stop - start))

    explore([], 1.0)
    return result


def swapped(values, i, j):
    values = list(values)
    values[i], values[j] = values[j], values[i]
    return tuple(values)


def joint_weight(energies, betas):
    return np.exp(-np.dot(betas, energies))


def swap_weights(energies, betas, i):
    """exp(-E(X with i and k swapped)) for every k. Their sum is S_i(X)."""
    return np.array([joint_weight(swapped(energies, i, k), betas) for k in range(len(betas))])
