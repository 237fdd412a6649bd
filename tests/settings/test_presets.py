"""What `preset="protein"` chooses, and what overrides it."""

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.layers import Binary, layer_of
from distributed_mt.settings.options.training import TrainOptions
from distributed_mt.settings.training import resolve_training

LETTERS = "-ACDEFGHIKLMNPQRSTVWY"
both_lengths = pytest.mark.parametrize("n_sites", [53, 253])


def resolved(n_sites, n_rows=10_000, init_hidden=None, preset="protein", **options):
    coding = layer_of("categorical", n_sites, LETTERS)
    options = TrainOptions(preset=preset, **options)
    return resolve_training(options, n_rows, coding, init_hidden=init_hidden)


@both_lengths
def test_it_reweights_and_makes_as_many_updates_for_any_number_of_rows(n_sites):
    for n_rows in (2000, 30_000):
        settings = resolved(n_sites, n_rows)
        assert (settings.reweight, settings.method) == (0.8, "mtw")
        assert settings.epochs * settings.steps_per_epoch(n_rows) == 3000


def test_the_penalty_grows_with_the_sites_and_falls_with_the_rows():
    penalty = resolved(50).l1_squared
    assert resolved(200).l1_squared == pytest.approx(4 * penalty, rel=0.05)
    assert resolved(50, 2500).l1_squared == pytest.approx(2 * penalty, rel=0.05)
    assert resolved(50, 25).l1_squared == pytest.approx(80 * penalty, rel=0.05)


@both_lengths
@pytest.mark.parametrize(
    "given",
    [
        {"n_hidden": 7}, {"hidden": "drelu"}, {"l1_squared": 0}, {"reweight": 0.9}, {"epochs": 3},
        {"average": 0}, {"learning_rate": 0.01}, {"optimiser": "adam"}, {"n_chains": 60},
        {"tempering": "temperature"}, {"tempering": "trajectory"}, {"n_temperatures": 7},
        {"method": "pcd"}, {"method": "cd"}, {"method": "tt"}, {"method": "pt"}, {"beta_min": 0.9},
        {"n_exchanges": 0}, {"centred": False},
    ],
    ids=str,
)  # fmt: skip
def test_any_option_overrides_it(n_sites, given):
    settings = resolved(n_sites, **given)
    assert {name: getattr(settings, name) for name in given} == given


@both_lengths
@pytest.mark.parametrize("given", [{"hidden": "drelu"}, {"optimiser": "adam"}], ids=str)
def test_its_long_steps_are_not_given_to_other_units_or_optimisers(n_sites, given):
    assert resolved(n_sites, **given).learning_rate < resolved(n_sites).learning_rate / 5


def test_init_keeps_its_size_and_reweighting_can_be_turned_off():
    settings = resolved(53, init_hidden=Binary(9), reweight=0)
    assert (settings.n_hidden, settings.reweight) == (9, None)


def family():
    """Sites 1 and 8 always hold the same letter."""
    rows = np.random.default_rng(0).choice(list("ACDE"), (500, 10))
    rows[:, 8] = rows[:, 1]
    return dmt.Data.from_array(rows, alphabet=LETTERS)


def test_it_finds_a_planted_contact_with_units_of_those_sites():
    model = dmt.train(family(), preset="protein", n_hidden=20, progress=False).model
    scores = dmt.analysis.contacts(model, family())
    assert np.unravel_index(scores.argmax(), scores.shape) == (1, 8)
    squares = np.square(model.weights).sum(axis=(1, 2))
    assert squares[[1, 8]].sum() > 0.9 * squares.sum()


def test_its_model_has_a_trajectory_through_a_resume_and_an_extension(tmp_path):
    def rungs(run):
        return [rung.fingerprint() for rung in run.model.trajectory]

    rows, quiet = family(), {"progress": False}
    run = dmt.train(rows, preset="protein", n_hidden=20, epochs=8, out=tmp_path, **quiet)
    assert run.settings.tempering == "temperature"
    assert rungs(run)
    assert (
        rungs(dmt.resume(tmp_path, data=rows, **quiet)) == rungs(dmt.load(tmp_path)) == rungs(run)
    )
    longer = dmt.resume(tmp_path, data=rows, epochs=30, **quiet)
    assert rungs(longer) not in ([], rungs(run))
    assert not dmt.sample(longer.model, n_chains=100, n_draws=200, warmup=50, **quiet).doubts


def test_in_a_stack_it_is_for_the_first_layer_alone():
    dbn = dmt.train_dbn(family(), n_hidden=[6, 3], preset="protein", epochs=2, progress=False)
    assert [run.settings.l1_squared > 0 for run in dbn.runs] == [True, False]
