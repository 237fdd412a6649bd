"""Annealed importance sampling that is weak on purpose: short, one way, and from uniform noise.

It shows how far such an estimate can flatter a model. To evaluate one, use `dmt.log_partition`.
"""

from itertools import pairwise

import numpy as np
from scipy.special import expit, logsumexp

import distributed_mt as dmt


def short_log_partition(model: dmt.RBM, *, n_steps: int = 1000, n_runs: int = 100) -> float:
    """log Z, along evenly spaced β with the hidden units summed out (Salakhutdinov and Murray)."""
    random = np.random.default_rng(0)

    def draw(fields: np.ndarray) -> np.ndarray:
        return (random.random(fields.shape, np.float32) < expit(fields)).astype(np.float32)

    visible = draw(np.zeros((n_runs, model.n_visible)))
    log_weights = np.full(n_runs, (model.n_visible + model.n_hidden) * np.log(2))
    for before, beta in pairwise(np.linspace(0, 1, n_steps + 1).tolist()):
        fields = visible @ model.weights + model.hidden_bias
        summed_out = np.logaddexp(0, beta * fields) - np.logaddexp(0, before * fields)
        log_weights += (beta - before) * (visible @ model.visible_bias) + summed_out.sum(axis=1)
        visible = draw(beta * (draw(beta * fields) @ model.weights.T + model.visible_bias))
    return float(logsumexp(log_weights) - np.log(n_runs))
