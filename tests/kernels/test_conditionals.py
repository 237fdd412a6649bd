import numpy as np
import pytest
from scipy.special import softmax

from distributed_mt.kernels import bits, philox
from distributed_mt.models.rbm_target import RBMTarget
from distributed_mt.models.reference import Reference
from tests import oracles
from tests.kernels.test_gibbs import start, swept


def twin_draw(logits, words):
    """The likeliest state takes the top of the unit interval, and the rest go in order."""
    order = np.argsort(logits == logits.max(axis=1, keepdims=True), axis=1, kind="stable")
    sums = np.take_along_axis(softmax(logits, axis=1), order, axis=1).cumsum(axis=1)
    place = (sums <= ((words[:, None] >> 1) + 0.5) / 2**31).sum(axis=1)
    return order[np.arange(len(order)), place]


@pytest.mark.parametrize("shape", [(1, 2, 1), (31, 21, 70), (64, 3, 5), (17, 127, 3)])
def test_a_categorical_sweep_is_its_numpy_twin(shape):
    model = oracles.random_potts(*shape, scale=0.5)
    coding, rng = model.coding, np.random.default_rng(1)
    reference = Reference.from_base_rates(coding, rng.random(coding.n_bits), rng.random(shape[2]))
    target, betas = RBMTarget.from_model(model, reference), np.linspace(1, 0, 5)
    before = start(target, 5)
    after, _ = swept(target, before, betas, [range(9, 10)])

    split = bits.words(coding.n_bits)
    for chain, beta in enumerate(betas):
        hidden = bits.unpack(before[chain, split:], model.n_hidden)
        logits = beta * (model.weights @ hidden + model.visible_bias)
        logits += (1 - beta) * coding.by_unit(reference.visible)
        words = oracles.random_words(1, philox.SWEEP, 9, chain, 2, 2)[: model.n_visible]
        assert (
            after[chain, :split].tolist()
            == bits.pack(coding.to_bits(twin_draw(logits, words))).tolist()
        )
