"""Which path training takes by default, and what follows from it."""

import pytest

from distributed_mt.layers import layer_of
from distributed_mt.settings.options.training import TrainOptions
from distributed_mt.settings.training import resolve_training


def resolved(n_rows=1000, n_units=100, is_clustered=False, **options):
    coding, given = layer_of("binary", n_units), TrainOptions(**{"n_hidden": 100, **options})
    return resolve_training(given, n_rows, coding, is_clustered=lambda: is_clustered)


@pytest.mark.parametrize(
    "case",
    [
        {}, {"n_hidden": 17, "n_units": 17}, {"method": "pt"}, {"n_chains": 7},
        {"optimiser": "preconditioned"}, {"n_rows": 10**6, "is_clustered": True},
        {"n_rows": 10**6, "tempering": "trajectory"}, {"n_hidden": 2, "tempering": "trajectory"},
        {"n_rows": 10**6, "keep_best": True, "validation": "rows.csv"},
    ],
    ids=str,
)  # fmt: skip
def test_the_trajectory_is_taken_with_preconditioned_steps(case):
    settings = resolved(**case)
    assert (settings.tempering, settings.optimiser) == ("trajectory", "preconditioned")


@pytest.mark.parametrize(
    "case",
    [
        {"n_hidden": 16}, {"n_units": 16}, {"n_rows": 10**6}, {"tempering": "temperature"},
        {"optimiser": "sgd"}, {"centred": False}, {"method": "pcd"}, {"method": "tt"},
        {"betas": [1, 0.5]}, {"beta_min": 0.5}, {"n_temperatures": 4}, {"reference": "fitted"},
        {"tune": False}, {"n_rows": 10, "n_units": 30_000},
    ],
    ids=str,
)  # fmt: skip
def test_temperatures_keep_the_defaults_of_earlier_releases(case):
    settings = resolved(**case)
    assert (settings.tempering, settings.optimiser) == ("temperature", "sgd")
    assert (settings.learning_rate, settings.batch_size, settings.average) == (0.2, 100, 0.25)


@pytest.mark.parametrize(
    ("n_units", "rate", "n_chains"),
    [(20, 0.6, 200), (200, 0.4, 200), (800, 0.2, 200), (8000, 0.028, 400)],
)
def test_wider_data_gets_shorter_steps_and_more_chains(n_units, rate, n_chains):
    settings = resolved(n_units=n_units)
    assert (settings.learning_rate, settings.n_chains) == (rate, n_chains)


@pytest.mark.parametrize("few", [{"batch_size": 25}, {"n_chains": 50}], ids=str)
def test_a_noisier_gradient_gets_shorter_steps(few):
    assert resolved(n_units=800, **few).learning_rate == 0.1


@pytest.mark.parametrize(("share", "rate"), [(0.5, 0.2), (0.005, 0.75), (0.0, 1.5)])
def test_sparse_data_gets_longer_steps(share, rate):
    options, variance = TrainOptions(n_hidden=100), 800 * share * (1 - share)
    settings = resolve_training(options, 1000, layer_of("binary", 800), variance=lambda: variance)
    assert settings.learning_rate == rate


def test_what_is_given_is_kept_on_the_trajectory():
    given = {"learning_rate": 0.7, "batch_size": 13, "average": 0.5, "n_chains": 30, "n_sweeps": 3}
    settings = resolved(**given)
    assert settings.tempering == "trajectory"
    assert {name: getattr(settings, name) for name in given} == given
