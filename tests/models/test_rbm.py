import io
import json

import numpy as np
import pytest
from scipy.special import logsumexp

import distributed_mt as dmt
from distributed_mt.kernels import bits
from distributed_mt.kernels.pseudo_likelihood import RowFits, fit_rows
from distributed_mt.models.rbm_target import RBMTarget
from distributed_mt.models.reference import Reference
from tests import oracles


def test_free_energy_and_features_are_those_of_the_joint_distribution():
    model = oracles.random_rbm(4, 3)
    visible, hidden = oracles.patterns(4), oracles.patterns(3)
    logs = -np.array([oracles.energy(model, v, hidden) for v in visible])
    np.testing.assert_allclose(model.free_energy(visible), -logsumexp(logs, axis=1))
    posterior = np.exp(logs - logsumexp(logs, axis=1, keepdims=True))
    np.testing.assert_allclose(model.hidden_features(visible), posterior @ hidden)
    assert model.free_energy(visible[5]) == pytest.approx(model.free_energy(visible)[5])
    assert model.hidden_features(visible[5]).shape == (3,)


def test_the_kernel_s_free_energy_is_the_model_s():
    model = oracles.random_rbm(100, 70)
    visible = np.random.default_rng(0).integers(2, size=(300, 100))
    target = RBMTarget.from_model(
        model, Reference.from_base_rates(model.coding, np.full(100, 0.3), np.ones(70))
    )
    packed, (ours, surprises) = bits.pack(visible), np.empty((2, 300))
    for block, fields in target.hidden_fields(packed, slice(0, 300)):
        units = np.zeros((len(fields), 1), np.int64)
        rows = RowFits(packed[block], fields, units, ours[block], surprises[block])
        fit_rows(target.fixed_point, rows)
    ours += target.offset
    np.testing.assert_allclose(ours, model.free_energy(visible), atol=1e-4)


def test_a_model_is_a_frozen_copy():
    weights = np.ones((2, 3))
    model = dmt.RBM(weights, [0, 0], [0, 0, 0])
    weights[:] = 5
    assert model.weights.max() == 1
    with pytest.raises(ValueError, match="read-only"):
        model.weights[0, 0] = 2


@pytest.mark.parametrize(
    ("arguments", "extras", "message"),
    [
        ((np.ones((3, 2)), np.ones(2), np.ones(3)), {}, "transpose"),
        ((np.ones(3), np.ones(3), np.ones(1)), {}, "matrix"),
        (([[np.nan]], [0], [0]), {}, "NaN"),
        (([["a"]], [0], [0]), {}, "real numbers"),
        (([[1], [1, 2]], [0], [0]), {}, "real numbers"),
        (([[1]], [0], [0]), {"base_rates": [2]}, "outside"),
        (([[1]], [0], [0]), {"image_shape": (2, 2)}, "image_shape"),
        (([[1]], [0], [0]), {"columns": ["a", "b"]}, "2 names"),
    ],
)
def test_a_malformed_model_is_refused(arguments, extras, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.RBM(*arguments, **extras)


def test_data_of_another_width_or_column_order_is_refused():
    model = oracles.random_rbm(2, 2, columns=["a", "b"])
    with pytest.raises(dmt.InputError, match="3 columns"):
        model.free_energy(np.ones((1, 3)))
    with pytest.raises(dmt.InputError, match="'b', but the model has 'a'"):
        model.free_energy(dmt.Data.from_array([[0, 1]], columns=["b", "a"]))


def test_a_saved_model_opens_whole_at_exactly_its_path(tmp_path):
    extras = {
        "base_rates": np.full(4, 0.3),
        "image_shape": (2, 2),
        "columns": ("é", "<b>", "3", ""),
    }
    model = oracles.random_rbm(4, 3, hidden_base_rates=np.full(3, 0.1), **extras)
    model.save(tmp_path / "new" / "model")
    np.testing.assert_equal(vars(dmt.load(tmp_path / "new" / "model")), vars(model))
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["model"]


def archive(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **{"visible_bias": np.zeros(1), "hidden_bias": np.zeros(1), **arrays})
    return buffer.getvalue()


FUTURE = np.array(json.dumps({"format": "distributed_mt model", "version": 99}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a model"),
        (archive(weights=np.ones((1, 1)))[:-40], "cut short"),
        (archive(), "lacks weights"),
        (archive(weights=np.array([[print]], object)), "never loaded"),
        (archive(weights=np.ones((1, 1)), header=FUTURE), "upgrade"),
    ],
    ids=["empty", "truncated", "incomplete", "pickled", "newer"],
)
def test_a_file_that_is_no_model_is_refused(tmp_path, content, message):
    (tmp_path / "model.npz").write_bytes(content)
    with pytest.raises(dmt.InputError, match=message):
        dmt.load(tmp_path / "model.npz")


def test_any_damaged_byte_is_refused_or_harmless(tmp_path):
    model, path = oracles.random_rbm(3, 2), tmp_path / "model.npz"
    model.save(path)
    content, refused = path.read_bytes(), 0
    for place in range(0, len(content), 3):
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            assert dmt.load(path).fingerprint() == model.fingerprint()
        except dmt.InputError:
            refused += 1
    assert refused > len(content) / 6


@pytest.mark.parametrize("place", ["~/model.npz", "fsspec+memory://bucket/model.npz"])
def test_a_model_is_saved_where_load_looks_for_it(tmp_path, monkeypatch, place):
    monkeypatch.setenv("HOME", str(tmp_path))
    model = oracles.random_rbm(3, 2)
    model.save(place)
    assert dmt.load(place).fingerprint() == model.fingerprint()
