"""What a released version wrote must open for ever. Add fixtures; never write these again."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.io import checkpoint, draws_file, run_folder
from distributed_mt.models import model_file

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROWS = np.array([[0, 0, 1, 1], [1, 1, 0, 0], [1, 1, 1, 0]] * 4)


@pytest.fixture
def version_1(tmp_path):
    return shutil.copytree(FIXTURES / "version-1", tmp_path / "copy")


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


def test_a_run_from_a_later_release_is_refused(version_1):
    settings = version_1 / "train" / "settings.json"
    settings.write_text(settings.read_text().replace('"version": 1', '"version": 99'))
    with pytest.raises(dmt.InputError, match="upgrade"):
        dmt.load(version_1 / "train")
