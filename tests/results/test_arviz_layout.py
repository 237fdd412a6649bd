import sys
import warnings

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.results.arviz_layout import to_xarray

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    import arviz as az

NAMES = tuple("abcdefgh")


def laid_out(states, energies, **options):
    usual = {"columns": None, "alphabet": None, "n_clamps": 1, "attrs": {}}
    return to_xarray(states, energies, **usual | options)


def draws_from_two_modes(**options):
    """All units on or all off, equally likely, with a ladder starting in each in turn."""
    model = dmt.RBM(np.full((8, 4), 2.0), np.full(8, -4.0), np.full(4, -8.0), columns=NAMES)
    init = np.tile([[0], [1]], (2, 8))
    return dmt.sample(model, n_draws=1000, init=init, progress=False, **options).to_xarray()


def test_arviz_finds_that_tempered_ladders_agree():
    dataset = draws_from_two_modes(method="pt", n_chains=32, n_temperatures=8, beta_min=0)
    assert dict(dataset.sizes) == {"chain": 4, "draw": 1000, "unit": 8}
    assert az.rhat(dataset).state.max() < 1.03
    assert az.ess(dataset).state.min() > 200
    summary = az.summary(dataset)
    assert list(summary.index) == [*(f"state[{name}]" for name in NAMES), "energy"]
    assert summary.loc["state[c]", "mean"] == pytest.approx(0.5, abs=0.08)
    assert summary.loc["energy", "r_hat"] < 1.03


def test_arviz_finds_that_gibbs_chains_are_stuck():
    dataset = draws_from_two_modes(method="gibbs", n_chains=4)
    assert az.rhat(dataset).state.min() > 2
    assert az.ess(dataset).state.max() < 10


def test_only_ladders_with_the_same_clamp_are_chains_of_one_another():
    noise = np.random.default_rng(0).normal(size=(12, 200))
    energies = noise + 100 * (np.arange(12) % 3)[:, None]
    states = np.stack([noise > 0, noise > 1], axis=-1).astype(np.int8)
    dataset = laid_out(states, energies, n_clamps=3)
    assert dataset.state.dims == ("chain", "draw", "row", "unit")
    np.testing.assert_array_equal(dataset.state.sel(chain=2, row=1), states[7])
    np.testing.assert_array_equal(dataset.energy.sel(row=2), energies[2::3])
    assert az.rhat(dataset).energy.values == pytest.approx([1, 1, 1], abs=0.02)


def test_each_row_of_clamped_draws_keeps_its_clamp():
    model = dmt.RBM(np.ones((3, 2)), np.zeros(3), np.zeros(2))
    clamp = np.array([[0, np.nan, np.nan], [1, np.nan, np.nan]])
    dataset = dmt.sample(model, n_draws=20, clamp=clamp, progress=False).to_xarray()
    assert dataset.state.sel(unit=0).mean(["chain", "draw"]).values.tolist() == [0, 1]


def test_names_symbols_and_settings_survive_netcdf(tmp_path):
    states = np.arange(12, dtype=np.int8).reshape(2, 3, 2) % 4
    attrs = {"method": "mtw", "betas": (1.0, 0.5), "pairing": None}
    dataset = laid_out(states, np.ones((2, 3)), columns=("x", "y"), alphabet="ACGT", attrs=attrs)
    az.to_netcdf(az.InferenceData(posterior=dataset), tmp_path / "draws.nc")
    stored = az.from_netcdf(tmp_path / "draws.nc").posterior
    np.testing.assert_array_equal(stored.state.sel(unit="y"), states[..., 1])
    assert stored.state.alphabet == list("ACGT")
    assert (stored.method, list(stored.betas)) == ("mtw", [1, 0.5])


def test_without_xarray_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(ImportError, match=r"distributed-mt\[xarray\]"):
        laid_out(np.zeros((1, 1, 1)), np.zeros((1, 1)))
