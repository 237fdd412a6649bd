"""Population annealing and reseeding, against enumeration."""

from dataclasses import replace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.adaptation import population, reseeding
from distributed_mt.adaptation.clusters import Clusters
from distributed_mt.adaptation.population import PopulationAnnealer, systematic_resampling
from distributed_mt.adaptation.rungs import MIN_KEPT_ACCEPTANCE, Rungs
from distributed_mt.kernels import bits
from distributed_mt.kernels.threads import Threads
from distributed_mt.models.reference import Reference
from distributed_mt.models.trajectory import between, rung_target, without_weights
from tests import oracles

KINDS = ["binary", "spin", "categorical"]


def annealer_for(model, seed=0, clusters=None):
    uniform = Reference.uniform(model.coding, model.n_hidden)
    return PopulationAnnealer(uniform, seed, Threads(), clusters)


def visible_of(found):
    return found.model.coding.unpack(found.states[:, : found.model.coding.n_words])


def arrives_exactly(model, boosted):
    states, chances, log_z = oracles.enumerated(model)
    # Clusters of the least likely states give the largest boosts.
    clusters = Clusters.of(model.coding.pack(states[chances.argsort()[:20]])) if boosted else None
    *_, found = annealer_for(model, 0, clusters).along([without_weights(model), model], 40_000)
    means = np.average(oracles.inputs(model, visible_of(found)), axis=0, weights=found.weights)
    errors = means - chances @ oracles.inputs(model, states)
    return abs(found.log_z - log_z) < 0.03 and np.abs(errors).max() < 0.025


@pytest.mark.parametrize("boosted", [False, True], ids=["plain", "boosted"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_population_arrives_with_the_model_s_means_and_log_z(kind, boosted):
    assert arrives_exactly(oracles.SMALL_MODELS[kind](), boosted)


def test_that_check_rejects_boosts_that_are_not_undone(monkeypatch):
    right = PopulationAnnealer._resampled
    monkeypatch.setattr(
        PopulationAnnealer, "_resampled", lambda *given: (right(*given)[0], np.ones(given[-1]))
    )
    assert not arrives_exactly(oracles.SMALL_MODELS["binary"](), True)


def test_systematic_resampling_gives_each_its_expected_count_rounded():
    weights = np.random.default_rng(0).random(50) ** 4 * (np.arange(50) % 7 > 0)
    for offset in (0.0, 0.3, 0.999):
        counts = np.bincount(systematic_resampling(weights, 200, offset), minlength=50)
        assert (np.abs(counts - 200 * weights / weights.sum()) < 1).all()


def test_pruning_leaves_few_rungs_whose_neighbours_still_swap():
    model = oracles.random_rbm(40, 12, scale=0.7)
    way = [between(without_weights(model), model, x) for x in np.linspace(0, 1, 41)]
    annealer = annealer_for(model)
    rungs = Rungs.of(annealer.along(way, 1024), annealer)
    assert (rungs.models[0], rungs.models[-1]) == (way[0], way[-1])
    assert 3 <= len(rungs.models) <= 12
    found = [x.thinned(512) for x in annealer.along(rungs.models, 1024)]
    assert min(map(annealer.acceptance, found, found[1:])) > MIN_KEPT_ACCEPTANCE - 0.08


@pytest.mark.parametrize("kind", KINDS)
def test_the_weights_of_hidden_states_sum_to_z(kind):
    model = oracles.SMALL_MODELS[kind]()
    target = rung_target(model, Reference.uniform(model.coding, model.n_hidden))
    hidden = bits.pack(oracles.patterns(model.n_hidden).astype(bool))
    logs = target.log_hidden_weights(hidden, Threads())
    assert np.logaddexp.reduce(logs) == pytest.approx(oracles.enumerated(model)[2], abs=1e-4)


MASSES = np.array([0.6, 0.3, 0.1])


def reseeded_errors(n_lost):
    """Of log Z and the modes' shares, for a population that lacks the last `n_lost` modes."""
    model = oracles.planted_rbm(120, MASSES, 3.0)
    log_z = dmt.log_partition(model, progress=False).value
    annealer, n_kept = annealer_for(model), len(MASSES) - n_lost
    patterns = bits.pack(model.weights.T > 0)
    counts = np.rint(4000 * MASSES[:n_kept] / MASSES[:n_kept].sum()).astype(int)
    states = annealer.from_data(model, patterns[:n_kept].repeat(counts, axis=0)).states
    partial = population.Population(
        model, states, np.ones(len(states)), log_z + np.log(MASSES[:n_kept].sum())
    )
    # The rows are in the modes evenly, and not as the model is.
    chains = annealer.from_data(model, patterns.repeat(30, axis=0))
    found = annealer.reseeded(annealer.reseeded(partial, chains), chains)
    modes = Clusters(patterns, MASSES).distances(found.states).argmin(axis=0)
    return [found.log_z - log_z, *(np.bincount(modes, found.weights, 3) / len(modes) - MASSES)]


@pytest.mark.parametrize("n_lost", [0, 1, 2])
def test_reseeding_gives_lost_modes_their_weight_and_counts_none_twice(n_lost):
    assert np.abs(reseeded_errors(n_lost)).max() < 0.03


def test_that_check_rejects_members_that_keep_all_their_weight(monkeypatch):
    def wrong(*given):
        seeds = reseeding.seeds_for(*given)
        return replace(seeds, log_kept=0 * seeds.log_kept)

    monkeypatch.setattr(population, "seeds_for", wrong)
    assert np.abs(reseeded_errors(0)).max() > 0.2
