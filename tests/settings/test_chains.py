import pytest

from distributed_mt import InputError
from distributed_mt.settings.chains import resolve_chains
from distributed_mt.settings.options.chains import ChainOptions


def resolved(default_weighings=1, **options):
    return resolve_chains(ChainOptions(**options), default_weighings=default_weighings)


@pytest.mark.parametrize(
    ("options", "n_chains", "n_temperatures"),
    [
        ({}, 100, 20),
        ({"n_chains": 64}, 64, 16),
        ({"n_chains": 101}, 101, 101),
        ({"n_chains": 1}, 1, 1),
        ({"n_temperatures": 30}, 120, 30),
        ({"betas": [1, 0.5, 0.1]}, 102, 3),
        ({"method": "gibbs", "n_chains": 7}, 7, 1),
    ],
)
def test_counts_that_are_left_out_are_filled_in(options, n_chains, n_temperatures):
    settings = resolved(**options)
    assert (settings.n_chains, settings.n_temperatures) == (n_chains, n_temperatures)


def test_explicit_betas_mean_the_paper_s_path_unless_told_otherwise():
    assert resolved().reference == "fitted"
    assert resolved(betas=[1, 0.5]).reference == "uniform"
    assert resolved(beta_min=0.8, reference="fitted").reference == "fitted"
    paper = resolved(beta_min=0.8, n_temperatures=5)
    assert (paper.reference, paper.betas) == ("uniform", pytest.approx([1, 0.95, 0.9, 0.85, 0.8]))


def test_a_step_makes_one_attempt_per_temperature_or_one_pass_over_the_pairs():
    methods = [{"method": "mt"}, {"method": "pt", "pairing": "random"}, {"method": "pt"}]
    assert [resolved(**method).n_exchanges for method in methods] == [20, 20, 1]


@pytest.mark.parametrize(
    ("options", "tuning", "n_weighings"),
    [
        ({}, "ladder", 3),
        ({"n_temperatures": 10}, "spacing", 3),
        ({"beta_min": 0.8}, "nothing", 1),
        ({"beta_min": 0.8, "tune": True, "method": "pt"}, "ladder", 1),
        ({"betas": [1, 0.5]}, "nothing", 1),
        ({"tune": False}, "nothing", 1),
        ({"method": "gibbs"}, "nothing", 1),
    ],
)
def test_only_what_was_left_open_is_tuned(options, tuning, n_weighings):
    settings = resolved(default_weighings=3, **options)
    assert (settings.tuning, settings.n_weighings) == (tuning, n_weighings)


def test_no_seed_picks_a_new_one():
    assert resolved(seed=None).seed != resolved(seed=None).seed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"n_chains": 100, "n_temperatures": 30},
            "n_chains=90 or n_chains=120, or else n_temperatures=25 or n_temperatures=50",
        ),
        ({"n_chains": 5, "n_temperatures": 8}, "n_chains=8, or else n_temperatures=5"),
        ({"n_chains": 10_007}, "n_chains=10008"),
        ({"n_chains": 1.5}, "whole number"),
        ({"n_chains": True}, "whole number"),
        ({"beta_min": 1}, "below 1"),
        ({"beta_min": float("nan")}, "finite"),
        ({"betas": [0.5, 1]}, "start at 1"),
        ({"betas": [1, 1]}, "fall strictly"),
        ({"betas": "hot"}, "betas must be"),
        ({"betas": [1, 0.5], "n_temperatures": 3}, "only one"),
        ({"betas": [1, 0.5], "beta_min": 0.2}, "only one"),
        ({"method": "pcd"}, "choose from mtw, mt, pt, gibbs"),
        ({"method": "gibbs", "beta_min": 0.5}, "leave out beta_min"),
        ({"pairing": "random"}, "only to method='pt'"),
        ({"betas": [1, 0.5], "tune": True}, "leave one of the two out"),
        ({"tune": "yes"}, "tune=True or tune=False"),
        ({"method": "mt", "n_weighings": 2}, "only to method='mtw'"),
        ({"seed": -1}, "seed=-1"),
    ],
)
def test_bad_options_are_refused_with_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        resolved(**options)
