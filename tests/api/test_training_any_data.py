"""Training on spins, categorical units and weighted rows."""

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.kernels import philox
from distributed_mt.learning.batches import epoch_of
from tests import oracles

ROWS = oracles.prototype_rows(200, 12).astype(int)
STATES = ROWS[:, :6] + ROWS[:, 6:]
SMALL = {"n_hidden": 5, "epochs": 3, "batch_size": 30, "n_chains": 20, "n_temperatures": 4}


@pytest.mark.parametrize("kind", ["spin", "categorical"])
def test_training_recovers_the_distribution_behind_weighted_rows(kind):
    teacher = oracles.SMALL_MODELS[kind]()
    states, p, _ = oracles.enumerated(teacher)
    run = dmt.train(
        np.tile(states, (10, 1)), row_weights=np.tile(p, 10), visible=kind, n_hidden=6, epochs=250,
        learning_rate=0.5, n_temperatures=2, beta_min=0.5,
    )  # fmt: skip
    assert p @ np.log(p / oracles.enumerated(run.model)[1]) < 0.015
    np.testing.assert_allclose(run.model.base_rates.ravel(), p @ oracles.inputs(teacher, states))


def test_spins_learn_the_same_distribution_as_their_zeros_and_ones():
    binary, spin = dmt.train(ROWS, **SMALL), dmt.train(2 * ROWS - 1, **SMALL)
    assert spin.model.visible == "spin"
    np.testing.assert_allclose(
        oracles.enumerated(spin.model)[1], oracles.enumerated(binary.model)[1], rtol=1e-5
    )
    last = spin.metrics["free_energy"][-1].as_py()
    assert last == pytest.approx(spin.model.free_energy(2 * ROWS - 1).mean(), abs=1e-4)


@pytest.mark.parametrize("l1", [0, 0.01])
def test_categorical_parameters_sum_to_zero_over_the_states(l1):
    start = oracles.random_potts(6, 3, 5)
    model = dmt.train(STATES, init=start, l1=l1, momentum=0.9, **SMALL).model
    assert np.abs(model.weights).max() > 0.5
    np.testing.assert_allclose(model.weights.sum(axis=1), 0, atol=1e-5)
    np.testing.assert_allclose(model.visible_bias.sum(axis=1), 0, atol=1e-5)


def test_fixing_the_gauge_of_a_starting_model_keeps_its_distribution():
    start = oracles.random_potts(6, 3, 5)
    model = dmt.train(STATES, init=start, learning_rate=1e-12, **SMALL).model
    np.testing.assert_allclose(
        oracles.enumerated(model)[1], oracles.enumerated(start)[1], rtol=1e-4
    )


def test_the_pseudo_likelihood_of_categorical_units_is_the_exact_one():
    row = np.array([2, 0, 1, 1])
    run = dmt.train(np.tile(row, (40, 1)), init=oracles.random_potts(4, 3, 5), **SMALL)
    log_p = oracles.log_weights(run.model, row[None])[0]
    others = ({u: v for u, v in enumerate(row) if u != unit} for unit in range(4))
    exact = sum(log_p - oracles.enumerated(run.model, clamp)[2] for clamp in others)
    assert run.metrics["pseudo_likelihood"][-1].as_py() == pytest.approx(exact, abs=1e-4)


@pytest.mark.slow_except("012")
@pytest.mark.parametrize(
    "rows", [ROWS, dmt.read_data(STATES, visible="categorical")], ids=["01", "012"]
)
def test_l1_takes_most_weights_to_nothing_and_keeps_the_useful_ones(rows):
    options = {**SMALL, "n_hidden": 12, "epochs": 300, "batch_size": 200, "learning_rate": 1}
    options |= {"n_chains": 400}
    plain, sparse = (dmt.train(rows, l1=l1, **options).model.weights for l1 in (0, 0.02))
    assert (plain == 0).mean() == 0 < (sparse == 0).mean()
    assert (np.abs(plain) < 0.01).mean() < 0.1 < 0.3 < (np.abs(sparse) < 0.01).mean()
    assert np.abs(sparse).max() > 0.5
    assert np.abs(sparse).sum() < 0.7 * np.abs(plain).sum()


@pytest.mark.parametrize("path", [{}, {"tempering": "trajectory", "n_temperatures": None}], ids=str)
def test_a_weight_of_zero_is_the_same_as_no_row_and_equal_weights_as_none(path):
    kept = np.arange(200) % 3 > 0
    weighted = dmt.train(ROWS, row_weights=7.0 * kept, **SMALL | path)
    assert oracles.same_run(weighted, dmt.train(ROWS[kept], **SMALL | path))


def test_rows_of_no_weight_decide_no_default():
    rows = (
        np.random.default_rng(0).random((3000, 400)) < np.repeat([0.01, 0.5], [200, 2800])[:, None]
    )
    options = {"n_hidden": 20, "epochs": 100, "callback": stop, "progress": False, "seed": 0}
    weighted = dmt.train(rows, row_weights=np.arange(3000) < 200, **options)
    assert weighted.settings == dmt.train(rows[:200], **options).settings
    assert weighted.settings != dmt.train(rows, **options).settings


def stop(epoch):
    raise StopIteration


def test_each_row_comes_up_in_proportion_to_its_weight():
    weights = np.array([0.1, 0, 2.5, 0.4, 1, 0])
    data = dmt.Data.from_array(np.eye(6), weights=weights)
    epochs = [epoch_of(data, 0, philox.SHUFFLE, epoch) for epoch in range(2000)]
    counts = np.array([np.bincount(rows, minlength=6) for rows in epochs])
    assert (np.abs(counts - weights) < 1).all()
    np.testing.assert_allclose(counts.mean(axis=0), weights, atol=0.04)


def test_weights_that_repeat_do_not_bias_any_one_minibatch():
    data = dmt.Data.from_array(np.zeros((4000, 1)), weights=np.tile([3, 1], 2000))
    for epoch in range(5):
        batch = epoch_of(data, 0, philox.SHUFFLE, epoch)[:1000]
        assert (batch % 2 == 0).mean() == pytest.approx(0.75, abs=0.05)


def test_reweighting_is_training_on_the_similarity_weights():
    weights = dmt.similarity_weights(ROWS, identity=0.9)
    by_hand = dmt.train(ROWS, row_weights=weights, **SMALL)
    assert oracles.same_run(dmt.train(ROWS, reweight=0.9, **SMALL), by_hand)
    assert not oracles.same_run(dmt.train(ROWS, **SMALL), by_hand)


@pytest.mark.parametrize("options", [{"visible": "spin"}, {"alphabet": "xy"}, {}], ids=str)
def test_a_weighted_run_resumes_to_the_same_bits_from_its_file_alone(options, tmp_path):
    def stop(epoch):
        raise StopIteration

    np.save(tmp_path / "rows.npy", ROWS)
    rows = dmt.read_data(tmp_path / "rows.npy")
    options = {**options, **SMALL, "row_weights": np.arange(200) % 4, "l1": 0.001, "momentum": 0.5}
    options["validation"] = rows.with_weights(np.arange(200))
    dmt.train(rows, out=tmp_path / "run", callback=stop, **options)
    assert oracles.same_run(dmt.resume(tmp_path / "run"), dmt.train(rows, **options))


@pytest.mark.parametrize(
    "rows", [[[1, 0, 1]], [[-1, -1], [-1, 1]], ["AC-", "AD-", "AC-"], np.ones((101, 2))], ids=len
)
def test_constant_columns_a_short_batch_and_a_single_row_all_train(rows):
    run = dmt.train(rows, n_hidden=3, epochs=5)
    assert -3 < dmt.log_likelihood(run.model, rows).value < 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"row_weights": np.ones(5)}, "200"),
        ({"row_weights": np.zeros(200)}, "0"),
        ({"row_weights": "nothing.txt"}, "one number on each line"),
        ({"l1": -1}, "l1=-1"),
        ({"visible": "potts"}, "binary, spin, categorical"),
        ({"visible": "spin", "init": oracles.random_rbm(12, 5)}, "not coded like"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.train(ROWS, **options)


def test_rows_with_gaps_are_refused_with_the_option_that_settles_them():
    with pytest.raises(dmt.InputError, match="missing='drop'"):
        dmt.train(dmt.read_data([[0, np.nan]], missing="keep"))
