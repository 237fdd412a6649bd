"""A path that is not linear in β, defined here and nowhere in the package, against enumeration."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

import distributed_mt as dmt
from distributed_mt.engine.jobs import sampling
from distributed_mt.kernels import bits, philox
from distributed_mt.models.kinds import target_of
from distributed_mt.tempering.estimators import weighted_average
from distributed_mt.tempering.paths.tabled import TabledPath
from tests import oracles
from tests.tempering.test_estimators import shipped
from tests.tempering.test_exchange import RULES, drift

MODEL = oracles.random_ising(3, seed=4, scale=1.0)
ENERGIES = MODEL.energy(2 * oracles.patterns(3) - 1)


def flattened(n_rungs):
    """(rung, state): log densities whose energies are capped lower and lower, down to flat."""
    caps = np.linspace(ENERGIES.max(), ENERGIES.min(), n_rungs)
    logs = -np.minimum(ENERGIES, caps[:, None])
    logs[-1] = -MODEL._offset
    return logs


@dataclass(frozen=True, eq=False, kw_only=True)
class CappedPath(TabledPath):
    stated: float = 1.0  # anything else misstates the densities that the sweeps follow

    def sweep_at(self, rung, states, order, workspace):
        logs, numbers = flattened(self.n_rungs)[rung], states[:, 0].astype(int)
        for tick in order.ticks:
            noise = philox.uniforms(order.seed, philox.SWEEP, tick, order.streams, 3)
            for unit, u in enumerate(noise.T):
                on, off = numbers | 1 << unit, numbers & ~(1 << unit)
                numbers = np.where(u < expit(logs[on] - logs[off]), on, off)
        states[:] = bits.pack(oracles.patterns(3)[numbers])
        return self.log_densities(rung, states, order.streams, workspace)

    def log_densities(self, rung, states, streams, workspace):
        return self.stated * flattened(self.n_rungs)[rung, states[:, 0]]


@pytest.fixture
def sample(monkeypatch):
    def on_capped_path(count, window=None, stated=1.0, **options):
        def path_for(settings, model, state):
            target = target_of(model, state.reference)
            return CappedPath(
                target=target, betas=np.array(settings.betas), window=window, stated=stated
            )

        monkeypatch.setattr(sampling, "path_for", path_for)
        return dmt.sample(MODEL, betas=np.linspace(1, 0, count), progress=False, **options)

    return on_capped_path


def follows_the_joint_distribution(sample, **options):
    draws = sample(3, n_chains=90_000, warmup=20, n_draws=1, keep="all", **options)
    cold, middle, hot = softmax(flattened(3), axis=1)
    numbers = oracles.state_numbers(draws.all_states.reshape(-1, 9) > 0)
    assert draws.diagnostics.acceptance > 0.05
    return oracles.fits(numbers, np.einsum("k,j,i->kji", hot, middle, cold).ravel())


@pytest.mark.parametrize("window", [None, 2])
@pytest.mark.parametrize("method", ["mtw", "pt"])
def test_whole_ladders_follow_the_exact_joint_distribution(sample, method, window):
    assert follows_the_joint_distribution(sample, method=method, window=window)


def test_that_check_rejects_a_path_whose_stated_densities_are_a_little_off(sample):
    assert not follows_the_joint_distribution(sample, stated=0.8)


@pytest.mark.parametrize("window", [None, 2, 3])
def test_weighted_means_energies_and_log_z_are_the_model_s(sample, window):
    draws = sample(5, window, n_chains=2000, warmup=40, n_draws=60, thin=2)
    exact = softmax(-ENERGIES) @ (2 * oracles.patterns(3) - 1)
    assert (np.abs(draws.mean() - exact) < 4 * draws.standard_error()).all()
    np.testing.assert_allclose(draws.energies[0], MODEL.energy(draws.states[0]))
    log_z = draws.log_partition
    assert log_z.lower < logsumexp(-ENERGIES) < log_z.upper < log_z.lower + 0.1


def windowed(table, window, step):
    """What the path gives the rules for chains that start the step in this order."""
    windows = CappedPath(target=None, betas=np.linspace(1, 0, len(table)), window=window).windows(
        step
    )
    return np.where(windows[:, None] == windows, table, -np.inf)


TABLE = np.random.default_rng(0).normal(0, 1.5, (4, 4))  # (chain, rung)
WINDOWS = [(None, 0), (2, 0), (2, 1), (3, 0), (3, 1)]


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize(("window", "step"), WINDOWS)
def test_each_rule_leaves_any_table_s_joint_distribution_unchanged(rule, window, step):
    within = lambda table, betas: rule(windowed(table, window, step), betas)  # noqa: E731
    assert drift(within, TABLE, TABLE.T) < 1e-12


def test_a_window_that_slides_with_each_chain_would_not():
    near = np.abs(np.subtract.outer(range(4), range(4))) <= 1
    rule = lambda table, betas: RULES["multi-tempering"](np.where(near, table, -np.inf), betas)  # noqa: E731
    assert drift(rule, TABLE, TABLE.T) > 1e-4


@pytest.mark.parametrize(("window", "step"), WINDOWS)
def test_the_weights_are_unbiased_on_any_table(window, step):
    at, mean = softmax(TABLE.T, axis=1), np.zeros(4)
    for chains in map(list, itertools.product(range(4), repeat=4)):
        weights = shipped(weighted_average)(windowed(TABLE[chains], window, step), np.ones(4))
        np.add.at(mean, chains, at[range(4), chains].prod() * weights)
    np.testing.assert_allclose(mean, at[0], atol=1e-14)
