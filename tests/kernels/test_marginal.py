import numpy as np
import pytest

from distributed_mt.kernels import philox
from distributed_mt.kernels.threads import Threads
from distributed_mt.models.reference import Reference
from distributed_mt.models.target import Sweeps
from distributed_mt.models.trajectory import rung_target
from tests import oracles

MODELS = {
    "binary": oracles.random_rbm(70, 600, scale=0.3),
    "spin": oracles.random_rbm(130, 17, visible="spin"),
    "categorical": oracles.random_potts(19, 5, 70, scale=3),
}


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_free_energies_before_and_after_sweeps_match_numpy_on_any_threads(model):
    target, count = rung_target(model, Reference.uniform(model.coding, model.n_hidden)), 300
    order = Sweeps(np.ones(count), philox.streams(range(count)), 3, range(5, 8))
    start, results = target.reference.draw(0, order.streams), []
    for threads in (1, 3):
        states, workspace = start.copy(), target.workspace(count, Threads(threads), cache_bytes=0)
        results.append(np.array(target.anneal(states, order, workspace)))
    expected = [model.free_energy(model.coding.unpack(x)) for x in (start, states)]
    np.testing.assert_allclose(results[0], expected, atol=2e-3)
    np.testing.assert_array_equal(*results)
    assert (start != states).any(axis=1).all()
