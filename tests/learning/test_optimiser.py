from types import SimpleNamespace

import numpy as np
import pytest

from distributed_mt.coding import Coding
from distributed_mt.kernels.gradient import ONE
from distributed_mt.kernels.threads import Threads
from distributed_mt.learning.optimiser import Optimiser, OptimiserState
from distributed_mt.models.parameters import Panels


@pytest.mark.parametrize("momentum", [0.0, 0.9])
def test_steps_are_those_of_the_numpy_twin(momentum):
    rng, shapes = np.random.default_rng(0), [(70, 130), (70,), (130,)]
    values = [rng.normal(size=shape) for shape in shapes]
    velocities, decays = [0.0] * 3, (0.1, 0, 0)
    settings = SimpleNamespace(
        momentum=momentum, weight_decay=0.1, rate_in=lambda x: x, l1_in=lambda _: 0
    )
    optimiser = Optimiser(OptimiserState(tuple(values)), settings, Coding("binary", 70), Threads(2))
    for rate in (0.5, 0.3, 0.1):
        gradients = [rng.uniform(-1, 1, shape) for shape in shapes]
        real = Panels.from_arrays(*gradients)
        sums = Panels(
            70, 130, (real.pairs * ONE).astype(np.int32), (real.units * ONE).astype(np.int32)
        )
        optimiser.step(sums, rate)
        assert not sums.pairs.any()
        assert not sums.units.any()
        for k in range(3):
            velocities[k] = momentum * velocities[k] + gradients[k] - decays[k] * values[k]
            values[k] = values[k] + rate * velocities[k]
    for ours, theirs in zip(optimiser.state().parameters, values, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-6)
