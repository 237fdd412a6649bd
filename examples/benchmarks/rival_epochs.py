"""Epochs of PCD by other means, all in float32 on one thread.

A rival takes a `Work`, and returns a function that makes one epoch, or None if it cannot.
"""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.neural_network import BernoulliRBM

import distributed_mt as dmt

Epoch = Callable[[], object]


@dataclass(frozen=True)
class Work:
    """`size` is the number of chains, and of rows in a step."""

    data: dmt.Data
    n_hidden: int
    size: int
    n_sweeps: int

    @property
    def n_steps(self) -> int:
        return -(-len(self.data) // self.size)

    @property
    def n_states(self) -> int:
        return len(self.data.alphabet) if self.data.alphabet else 1


def with_sklearn(work: Work) -> Epoch | None:
    """The step of `BernoulliRBM.fit`, which has one sweep and binary units."""
    if work.n_sweeps > 1 or work.n_states > 1:
        return None
    rows = np.asarray(work.data, np.float32)
    rival = BernoulliRBM(work.n_hidden, learning_rate=0.05, batch_size=work.size, random_state=0)
    rival.set_params(n_iter=1).fit(rows[: work.size])

    def epoch() -> None:
        for start in range(0, len(rows), work.size):
            rival._fit(rows[start : start + work.size], rival.random_state_)  # without its checks

    rival.random_state_ = np.random.RandomState(0)
    return epoch


def with_rbms(work: Work) -> Epoch | None:
    """The step of the PyTorch library `rbms`, without the file that its loop writes at each."""
    if not importlib.util.find_spec("rbms"):
        return None
    import torch
    from rbms.bernoulli_bernoulli.classes import BBRBM
    from rbms.potts_bernoulli.classes import PBRBM
    from rbms.potts_bernoulli.utils import ensure_zero_sum_gauge
    from rbms.training.pcd import fit_batch_pcd

    torch.set_num_threads(1)
    rows, is_potts = torch.tensor(np.asarray(work.data, np.float32)), work.n_states > 1
    shape = (work.data.n_units, work.n_states) if is_potts else (work.data.n_units,)
    arrays = (
        0.01 * torch.randn(*shape, work.n_hidden),
        torch.zeros(shape),
        torch.zeros(work.n_hidden),
    )
    model = (PBRBM if is_potts else BBRBM)(*arrays)
    for parameter in model.parameters():
        parameter.grad = torch.zeros_like(parameter)
    chains = model.init_chains(work.size)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01, maximize=True)

    @torch.no_grad()
    def epoch() -> None:
        for batch in rows.split(work.size):
            optimiser.zero_grad(set_to_none=False)
            weighted = batch, torch.ones(len(batch))
            chains.update(fit_batch_pcd(weighted, chains, model, work.n_sweeps, 1.0)[0])
            optimiser.step()
            if is_potts:
                ensure_zero_sum_gauge(model)

    return epoch


def bare_products(work: Work) -> Epoch:
    """Only a step's dense matrix products: two for each sweep, and three for the gradient."""
    rng, n_bits = np.random.default_rng(0), work.data.n_units * work.n_states
    shapes = (work.size, n_bits), (work.size, work.n_hidden), (n_bits, work.n_hidden)
    visible, hidden, weights = (rng.random(shape, np.float32) for shape in shapes)
    down, up, pairs = map(np.empty_like, (visible, hidden, weights))

    def epoch() -> None:
        for start in range(0, len(work.data), work.size):
            count = min(work.size, len(work.data) - start)
            np.matmul(visible[:count], weights, out=up[:count])
            np.matmul(visible[:count].T, hidden[:count], out=pairs)
            for _ in range(work.n_sweeps):
                np.matmul(hidden, weights.T, out=down)
                np.matmul(visible, weights, out=up)
            np.matmul(visible.T, hidden, out=pairs)

    return epoch


RIVALS = {"scikit-learn": with_sklearn, "rbms": with_rbms, "bare products": bare_products}
