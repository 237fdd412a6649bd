"""What a released version wrote must open for ever. Add fixtures; never write these again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.storage import checkpoint, draws_file, model_file, run_folder

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROWS = np.array([[0, 0, 1, 1], [1, 1, 0, 0], [1, 1, 1, 0]] * 4)
PINNED_2 = {
    "train": "467276ee3ff642fb",
    "sample": [3, 3, 1, 1, 3, 1, 3, 3],
    "symbols": [1, 2, 1, 0, 1, 0, 1, 1],
}
PINNED_3 = {
    "mtw": "2fab1ae7ea39a78e",
    "cd": "8506d1098c03b2dd",
    "fpcd": "a20ff5f1704acbc9",
    "tt": "e0a5c64ea967d65f",
    "sample": [0, 0, 0, 0, 0, 3, 3, 3],
    "stack": ["091375efd6350a52", "9248d4b2cd5c7569"],
}
# These are the bits of runs that were never interrupted.
PINNED_4 = json.loads((FIXTURES / "version-4" / "pinned.json").read_text())
PINNED_5 = json.loads((FIXTURES / "version-5" / "pinned.json").read_text())


@pytest.fixture
def version_1(tmp_path):
    return shutil.copytree(FIXTURES / "version-1", tmp_path / "copy")


@pytest.fixture
def version_2(tmp_path):
    return shutil.copytree(FIXTURES / "version-2", tmp_path / "copy")


@pytest.fixture
def version_3(tmp_path):
    return shutil.copytree(FIXTURES / "version-3", tmp_path / "copy")


@pytest.fixture
def version_4(tmp_path):
    return shutil.copytree(FIXTURES / "version-4", tmp_path / "copy")


@pytest.fixture
def version_5(tmp_path):
    return shutil.copytree(FIXTURES / "version-5", tmp_path / "copy")


def fingerprints(model):
    return [rung.fingerprint()[:16] for rung in (*model.trajectory, model)]


@pytest.mark.parametrize("module", [checkpoint, draws_file, run_folder, model_file])
def test_every_format_s_current_version_has_fixtures(module):
    assert (FIXTURES / f"version-{module.FORMAT.version}").is_dir()


def test_a_version_1_model_opens_whole(version_1):
    model = dmt.load(version_1 / "model.npz")
    np.testing.assert_array_equal(model.weights, np.arange(8).reshape(4, 2) / 4 - 1)
    assert (model.visible_bias.tolist(), model.hidden_bias.tolist()) == ([0, 1, -1, 0.5], [1, -1])
    assert (model.base_rates.tolist(), model.hidden_base_rates.tolist()) == ([0.25] * 4, [0.75] * 2)
    assert (model.image_shape, model.columns) == ((2, 2), ("a", "b", "c", "d"))


def test_a_version_1_training_run_opens_and_goes_on_to_the_same_bits(version_1):
    run = dmt.load(version_1 / "train")
    assert (run.status, run.metrics["epoch"].to_pylist()) == ("stopped", [1, 2])
    assert (run.settings.momentum, run.diagnostics.n_steps) == (0.5, 6)
    resumed = dmt.resume(version_1 / "train", data=ROWS, validation=ROWS)
    assert resumed.model.fingerprint()[:16] == "69bef97f6c98c70e"


def test_version_1_draws_open_and_go_on_to_the_same_bits(version_1):
    draws = dmt.load(version_1 / "sample")
    assert draws.all_states.shape == (2, 5, 3, 4)
    np.testing.assert_allclose(draws.expectation(lambda v: v), draws.mean(), atol=1e-9)
    longer = dmt.resume(version_1 / "sample", n_draws=8)
    assert (longer.states[0] @ [1, 2, 4, 8]).tolist() == [0, 10, 2, 10, 10, 15, 14, 15]
    assert longer.energies.sum() == pytest.approx(-21)


def test_version_2_models_open_whole(version_2):
    potts, spin, ising = (
        dmt.load(version_2 / f"{n}.npz") for n in ("categorical", "spin", "ising")
    )
    np.testing.assert_array_equal(potts.weights, np.arange(12).reshape(2, 3, 2) / 8 - 1)
    assert (potts.alphabet, potts.columns) == (("low", "mid", "high"), ("a", "b"))
    assert potts.base_rates.tolist() == [[0.25, 0.25, 0.5]] * 2
    assert (spin.visible, spin.base_rates.tolist()) == ("spin", [-0.5, 0.5])
    assert ising.couplings.toarray().tolist() == [[0, 1, 0], [1, 0, -0.5], [0, -0.5, 0]]
    assert (ising.fields.tolist(), ising.columns) == ([0.25, 0, 0], ("x", "y", "z"))


def test_a_version_2_training_run_opens_and_goes_on_to_the_same_bits(version_2):
    run = dmt.load(version_2 / "train")
    assert (run.status, run.settings.l1, run.model.alphabet) == ("stopped", 1e-3, ("A", "B", "C"))
    resumed = dmt.resume(version_2 / "train", data=ROWS + ROWS[::-1], validation=ROWS)
    assert resumed.model.fingerprint()[:16] == PINNED_2["train"]


def test_version_2_draws_open_and_go_on_to_the_same_bits(version_2):
    draws = dmt.load(version_2 / "sample")
    np.testing.assert_allclose(draws.expectation(lambda v: v), draws.mean(), atol=1e-8)
    assert draws.lowest_state.tolist() == [[1, 1, -1]] * 2
    longer = dmt.resume(version_2 / "sample", n_draws=8)
    assert longer.states[0].sum(axis=1).tolist() == PINNED_2["sample"]
    symbols = dmt.resume(version_2 / "symbols", n_draws=8)
    assert symbols.states[0, :, 0].tolist() == PINNED_2["symbols"]


@pytest.mark.parametrize("method", ["mtw", "cd", "fpcd", "tt"])
def test_a_version_3_training_run_opens_and_goes_on_to_the_same_bits(version_3, method):
    run = dmt.load(version_3 / method)
    assert (run.status, run.settings.method, run.diagnostics.n_steps) == ("stopped", method, 6)
    assert run.settings.path == ((1, 0.75, 0.5) if method == "tt" else ())
    assert dmt.resume(version_3 / method, data=ROWS).model.fingerprint()[:16] == PINNED_3[method]


def test_version_3_draws_open_and_go_on_to_the_same_bits(version_3):
    assert dmt.load(version_3 / "sample").states.shape == (2, 5, 3)
    longer = dmt.resume(version_3 / "sample", n_draws=8)
    assert longer.states[0].sum(axis=1).tolist() == PINNED_3["sample"]


def test_a_version_3_stack_goes_on_with_the_defaults_that_it_began_with(version_3):
    options = {"n_hidden": [17, 17], "epochs": 3, "out": version_3 / "stack", "resume": True}
    with pytest.raises(dmt.InputError, match="layer-0 began with tempering='temperature'"):
        dmt.train_dbn(np.tile(ROWS, 5), tempering="trajectory", **options)
    for _ in range(2):  # the second call finds it at version 4
        dbn = dmt.train_dbn(np.tile(ROWS, 5), **options)
        assert [layer.fingerprint()[:16] for layer in dbn.layers] == PINNED_3["stack"]


def test_a_version_4_model_opens_with_its_trajectory(version_4):
    model = dmt.load(version_4 / "model.npz")
    for rung, share in zip((*model.trajectory, model), (0, 0.5, 1), strict=True):
        np.testing.assert_array_equal(rung.weights, share * (np.arange(8).reshape(4, 2) / 4 - 1))
        assert rung.visible_bias.tolist() == [0, 1, -1, 0.5]
        assert rung.hidden_bias.tolist() == [1, -1]


@pytest.mark.parametrize(
    ("name", "tempering", "n_epochs"),
    [("mtw", "temperature", 2), ("trajectory-train", "trajectory", 14)],
)
def test_a_version_4_training_run_opens(version_4, name, tempering, n_epochs):
    run = dmt.load(version_4 / name)
    assert (run.status, run.settings.tempering) == ("interrupted", tempering)
    assert (run.metrics.num_rows, run.diagnostics.n_steps) == (n_epochs, 3 * n_epochs)
    assert bool(run.model.trajectory) == (tempering == "trajectory")
    assert fingerprints(run.model) == PINNED_4[name]["kept"]


def test_a_version_4_run_on_temperatures_goes_on_to_the_same_bits(version_4):
    resumed = dmt.resume(version_4 / "mtw", data=ROWS)
    assert fingerprints(resumed.model) == PINNED_4["mtw"]["finished"]


def test_a_version_4_run_on_the_trajectory_goes_on_with_its_true_likelihood(version_4):
    folder, rows = version_4 / "trajectory-train", np.tile(ROWS, 6)
    before, resumed = dmt.load(folder).metrics.to_pylist(), dmt.resume(folder, data=rows)
    after = resumed.metrics.to_pylist()
    assert (resumed.status, len(after), after[:14]) == ("finished", 20, before)
    assert fingerprints(resumed.model)[0] == PINNED_4["trajectory-train"]["kept"][0]
    exact = dmt.log_likelihood(resumed.model, rows).value
    assert after[-1]["likelihood"] == pytest.approx(exact, abs=0.1)
    assert exact > before[-1]["likelihood"]


@pytest.mark.parametrize(
    ("name", "tempering"), [("sample", "temperature"), ("trajectory-sample", "trajectory")]
)
def test_version_4_draws_open_and_go_on_to_the_same_bits(version_4, name, tempering):
    draws = dmt.load(version_4 / name)
    assert (draws.settings.tempering, draws.all_states.shape) == (tempering, (2, 5, 3, 4))
    assert fingerprints(draws.model) == fingerprints(dmt.load(version_4 / "model.npz"))
    np.testing.assert_allclose(draws.expectation(lambda v: v), draws.mean(), atol=1e-8)
    longer = dmt.resume(version_4 / name, n_draws=8)
    assert (longer.states[0] @ [1, 2, 4, 8]).tolist() == PINNED_4[name]


def test_a_version_5_model_opens_with_its_continuous_units_and_its_temperatures(version_5):
    model = dmt.load(version_5 / "model.npz")
    assert (model.visible, model.hidden) == ("gaussian", "drelu")
    assert [x.temperature for x in (*model.trajectory, model)] == [1, 0.75, 0.5]
    np.testing.assert_allclose(model.visible_precision, [0.04, 2500])
    assert fingerprints(model) == PINNED_5["model"]


@pytest.mark.parametrize("name", ["train", "trajectory-train"])
def test_a_version_5_training_run_opens_and_goes_on_to_the_same_bits(version_5, name):
    run, values = dmt.load(version_5 / name), 10 * ROWS + np.arange(48).reshape(12, 4) % 7 / 4
    assert (run.status, run.settings.hidden, run.settings.l1_squared) == (
        "interrupted",
        "drelu",
        0.1,
    )
    assert fingerprints(run.model)[-1] == PINNED_5[name]["kept"]
    resumed = dmt.resume(version_5 / name, data=values)
    assert fingerprints(resumed.model)[-1] == PINNED_5[name]["finished"]


def test_version_5_draws_open_and_go_on_to_the_same_bits(version_5):
    draws = dmt.load(version_5 / "sample")
    assert (draws.all_states.shape, draws.all_states.dtype) == ((2, 5, 3, 2), np.float32)
    longer = dmt.resume(version_5 / "sample", n_draws=8)
    assert longer.states[0, :, 0].tolist() == PINNED_5["sample"]


def test_a_run_from_a_later_release_is_refused(version_1):
    settings = version_1 / "train" / "settings.json"
    settings.write_text(settings.read_text().replace('"version": 1', '"version": 99'))
    with pytest.raises(dmt.InputError, match="upgrade"):
        dmt.load(version_1 / "train")
