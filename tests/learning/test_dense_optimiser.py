"""Steps with continuous units, against the exact likelihood."""

import numpy as np
import pytest
from scipy.special import logsumexp

import distributed_mt as dmt
from distributed_mt.kernels.threads import Threads
from distributed_mt.learning import dense_optimiser
from distributed_mt.learning.coordinates import Coordinates
from distributed_mt.learning.gain import MAX_GAIN, excess_gain
from distributed_mt.learning.leverage import MAX_LEVERAGE, damped_weights
from distributed_mt.learning.optimiser import OptimiserState
from distributed_mt.models.target import WeightedChains
from distributed_mt.models.trajectory import uniform_reference
from distributed_mt.settings.options.training import TrainOptions
from distributed_mt.settings.training import resolve_training
from tests.quadrature import PAIRINGS, exact_draws, small_rbm, solved

RATE = 0.01
SHAPE_RATES = "_PRECISION_RATE", "_SIDE_RATE", "_GAUGE_RATE"


class OneStep:
    """A plain step from a small model towards rows of a colder one, with the exact model term."""

    def __init__(self, kinds, monkeypatch, moving=None):
        for name in SHAPE_RATES:
            monkeypatch.setattr(dense_optimiser, name, 0.05 if name == moving else 0.0)
        monkeypatch.setattr(dense_optimiser.DenseOptimiser, "_keep_normalisable", lambda *_: None)
        model, self.rows = small_rbm(*kinds), exact_draws(small_rbm(*kinds, 0.5), 200)
        data, exact, threads = (
            dmt.Data.from_array(self.rows, visible=kinds[0]),
            solved(model),
            Threads(),
        )
        options = TrainOptions(
            n_hidden=3, hidden=kinds[1], optimiser="sgd", centred=False, learning_rate=RATE
        )
        settings = resolve_training(options, len(data), data.coding)
        self.coordinates, self.grid = Coordinates.of(data, settings), exact.states
        self.before = self.coordinates.parameters_of(model)
        optimiser = dense_optimiser.DenseOptimiser(
            OptimiserState(self.before), settings, self.coordinates, data.unit_means(), threads
        )
        if moving:
            monkeypatch.setattr(optimiser, "move", lambda *_: None)
        target = self.coordinates.target_of(self.before, uniform_reference(model), threads)
        dither = np.random.default_rng(0).random(len(exact.chances))
        chains = WeightedChains(model.coding.pack(exact.states), -exact.chances, dither)
        batch = model.coding.pack(self.rows)
        (statistics := target.statistics(threads)).add(target, chains, batch, range(200))
        optimiser.ascend(statistics.collect(), 0)
        self.after = optimiser.state().parameters

    def likelihood(self, parameters):
        model = self.coordinates.model_of([x.astype(np.float64) for x in parameters])
        return -model.free_energy(self.rows).mean() - logsumexp(-model.free_energy(self.grid))

    def slope(self, direction):
        ends = [[x + k * d for x, d in zip(self.before, direction, strict=True)] for k in (1, -1)]
        return (self.likelihood(ends[0]) - self.likelihood(ends[1])) / 2


@pytest.mark.parametrize("kinds", PAIRINGS, ids="-".join)
def test_a_plain_step_is_the_gradient_of_the_exact_likelihood(kinds, monkeypatch):
    step, rng = OneStep(kinds, monkeypatch), np.random.default_rng(0)
    for moved in range(3):
        direction = [
            1e-3 * (k == moved) * rng.normal(size=x.shape) for k, x in enumerate(step.before)
        ]
        if kinds[0] == "categorical" and moved < 2:  # stay within the gauge that steps keep
            by_state = direction[moved].reshape(3, 2, -1)
            by_state -= by_state.mean(axis=0)
        found = np.vdot(step.after[moved] - step.before[moved], direction[moved]) / RATE
        assert found == pytest.approx(step.slope(direction), rel=0.02, abs=1e-6)


@pytest.mark.parametrize(
    ("kinds", "moving"),
    [
        (("gaussian", "binary"), "_PRECISION_RATE"),
        (("gaussian", "drelu"), "_PRECISION_RATE"),
        (("gaussian", "drelu"), "_SIDE_RATE"),
        (("spin", "drelu"), "_SIDE_RATE"),
    ],
)
def test_a_step_of_the_shapes_raises_the_exact_likelihood(kinds, moving, monkeypatch):
    step = OneStep(kinds, monkeypatch, moving)
    assert step.likelihood(step.after) > step.likelihood(step.before) + 1e-4


@pytest.mark.parametrize("kinds", [("categorical", "drelu"), ("gaussian", "relu")], ids="-".join)
def test_fixing_the_hidden_units_scale_leaves_the_likelihood_as_it_is(kinds, monkeypatch):
    step = OneStep(kinds, monkeypatch, "_GAUGE_RATE")
    assert np.abs(step.after[0] / step.before[0] - 1).max() > 0.005
    assert step.likelihood(step.after) == pytest.approx(step.likelihood(step.before), abs=1e-5)


@pytest.mark.parametrize("n_large", [0, 3, 50])
def test_only_the_gains_that_are_too_large_are_cut(n_large):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(64, 64)))[0] for _ in range(2))
    gains = np.where(np.arange(64) < n_large, 1.1, 0.5)
    weights, directions = (left * gains @ right).astype(np.float32), None
    for _ in range(150):
        excess, directions = excess_gain(weights, directions, Threads())
        weights = weights if excess is None else weights - excess
    found = np.linalg.svd(weights, compute_uv=False)
    assert found[0] == pytest.approx(MAX_GAIN if n_large else 0.5, abs=1e-3)
    assert found[-1] == pytest.approx(0.5, abs=0.01 if n_large < 50 else 0.1)


def test_only_rows_that_lie_far_out_are_damped():
    values = np.random.default_rng(0).normal(size=(100, 10))
    assert (damped_weights(values, values) == 0.01).all()
    values[0] *= 3 * MAX_LEVERAGE**0.25
    weights = damped_weights(values, values)
    assert weights[0] < weights[1] / 2
    assert weights[1:] == pytest.approx((1 - weights[0]) / 99)
