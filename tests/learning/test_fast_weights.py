import numpy as np

import distributed_mt as dmt
from distributed_mt.kernels.gradient import ONE
from distributed_mt.kernels.threads import Threads
from distributed_mt.learning.fast_weights import FastWeights
from distributed_mt.learning.optimiser import OptimiserState
from distributed_mt.models.parameters import Panels


def test_fast_weights_decay_follow_the_gradient_and_leave_it_alone():
    options = {"method": "fpcd", "fast_learning_rate": 0.5, "centred": False, "momentum": 0.9}
    run = dmt.train(np.eye(5), n_hidden=3, epochs=1, weight_decay=0.1, **options)
    rng = np.random.default_rng(0)
    slow, slope = ([rng.uniform(-1, 1, shape) for shape in ((5, 3), 5, 3)] for _ in range(2))
    real = Panels.from_arrays(*slope)
    gradient = Panels(5, 3, *((x * ONE).astype(np.int32) for x in (real.pairs, real.units)))
    fast = FastWeights(OptimiserState(slow), run.settings, run.model.coding, np.zeros(5), Threads())
    for _ in range(2):
        fast.step(gradient, np.zeros(64, np.int64))
    together = fast.added_to(Panels.from_arrays(*slow)).to_arrays()
    for ours, both, start, step in zip(fast.state(), together, slow, slope, strict=True):
        np.testing.assert_allclose(ours, 0.5 * (1 + 19 / 20) * step, atol=1e-6)
        np.testing.assert_allclose(both, start + ours, atol=1e-6)
