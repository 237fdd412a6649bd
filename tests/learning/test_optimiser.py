from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.kernels.gradient import ONE
from distributed_mt.kernels.threads import Threads
from distributed_mt.layers import layer_of
from distributed_mt.learning.optimiser import Optimiser, OptimiserState
from distributed_mt.models.parameters import Panels
from distributed_mt.models.rbm_target import RBMTarget
from distributed_mt.models.reference import Reference

CODING, SHAPES = layer_of("binary", 70), [(70, 130), (70,), (130,)]
MEANS = np.linspace(0, 1, 70)


def settings_with(**options):
    usual = dmt.train([[0], [1]], n_hidden=1, epochs=1).settings
    return replace(usual, **{"epochs": 12, "learning_rate": 0.3, "average": 0, **options})


class Twin:
    """Centring as it is defined: a plain step on the biases of a model with shifted units."""

    def __init__(self, values, settings):
        self.values, self.settings, self.count = values, settings, 0
        self.velocity, self.squares, self.centres = [0.0] * 3, [0.0] * 3, 0.0

    def step(self, gradients, on_data, epoch):
        s, (weights, visible, hidden) = self.settings, self.values
        self.count += 1
        self.centres += (on_data - self.centres) / self.count
        mu, lam = (MEANS * s.centred, self.centres * s.centred)
        shifted = [weights, visible + weights @ lam, hidden + mu @ weights]
        pairs = gradients[0] - np.outer(mu, gradients[2]) - np.outer(gradients[1], lam)
        for k, gradient in enumerate([pairs - s.weight_decay * weights, *gradients[1:]]):
            step = self.velocity[k] = s.momentum * self.velocity[k] + gradient
            if s.optimiser == "adam":
                self.squares[k] = 0.999 * self.squares[k] + 0.001 * gradient**2
                step = step * (1 - s.momentum) / (1 - s.momentum**self.count)
                step /= np.sqrt(self.squares[k] / (1 - 0.999**self.count)) + 1e-3
            shifted[k] = shifted[k] + s.rate_in(epoch) * step
        threshold = s.rate_in(epoch) * s.l1_in(epoch)
        weights = np.sign(shifted[0]) * np.maximum(np.abs(shifted[0]) - threshold, 0)
        self.values = [weights, shifted[1] - weights @ lam, shifted[2] - mu @ weights]


def stepped(settings, n_steps):
    """The optimiser, its last rounded weights, and its twin's parameters after each step."""
    rng = np.random.default_rng(0)
    twin, history = Twin([rng.normal(size=shape) for shape in SHAPES], settings), []
    optimiser = Optimiser(OptimiserState(tuple(twin.values)), settings, CODING, MEANS, Threads(2))
    for epoch in range(n_steps):
        gradients, on_data = [rng.uniform(-1, 1, shape) for shape in SHAPES], rng.random(130)
        real = Panels.from_arrays(*gradients)
        sums = Panels(70, 130, *((x * ONE).astype(np.int32) for x in (real.pairs, real.units)))
        in_fixed_point = np.rint(np.pad(on_data, (0, 62)) * ONE).astype(np.int64)
        rounded = optimiser.step(sums, in_fixed_point, epoch, 2.0**22)
        assert not sums.pairs.any()
        assert not sums.units.any()
        twin.step(gradients, on_data, epoch)
        history.append(twin.values)
    return optimiser, rounded, history


@pytest.mark.parametrize("optimiser", ["sgd", "adam"])
@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("extras", [{}, {"momentum": 0.9, "weight_decay": 0.1, "l1": 0.5}], ids=len)
def test_steps_are_those_of_the_numpy_twin(optimiser, centred, extras):
    ours, _, history = stepped(settings_with(optimiser=optimiser, centred=centred, **extras), 6)
    for values, expected in zip(ours.state().parameters, history[-1], strict=True):
        np.testing.assert_allclose(values, expected, atol=3e-4)


def test_the_result_is_the_mean_of_every_fourth_of_the_late_parameters():
    ours, _, history = stepped(settings_with(average=0.75), 12)
    for k, values in enumerate(ours.state().result):
        np.testing.assert_allclose(values, np.mean([x[k] for x in history[3::4]], 0), atol=3e-4)


def test_weights_rounded_in_passing_are_those_rounded_afresh():
    ours, rounded, _ = stepped(settings_with(), 2)
    reference = Reference.uniform(CODING, 130)
    quick, afresh = (
        RBMTarget.from_parameters(ours.parameters, reference, Threads(), ready)
        for ready in (rounded, None)
    )
    assert quick.to_hidden is rounded.weights
    np.testing.assert_array_equal(quick.to_hidden, afresh.to_hidden)
