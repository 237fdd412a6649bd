import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

import distributed_mt as dmt
from distributed_mt.api import dbn as dbn_module
from distributed_mt.models.propagation import downwards
from tests import oracles

ABOVE = [oracles.random_rbm(3, 4, seed=4, scale=1.5), oracles.random_rbm(4, 2, seed=2)]
INDEPENDENT = {"n_chains": 40_000, "n_temperatures": 2, "n_draws": 1, "warmup": 20, "tune": False}
QUIET = {"n_workers": 1, "progress": False}


def three_layers(kind="binary"):
    return dmt.DBN([oracles.SMALL_MODELS[kind](), *ABOVE])


def exact(dbn):
    """Every visible state and its probability: p(top's visible units), times each p(v | h)."""
    states, chances, _ = oracles.enumerated(dbn.layers[-1])
    for model in reversed(dbn.layers[:-1]):
        hidden, states = states, oracles.enumerated(model)[0]
        fields = model.weights.reshape(-1, model.n_hidden) @ hidden.T
        logs = oracles.inputs(model, states) @ (fields + model.visible_bias.reshape(-1, 1))
        chances = softmax(logs, axis=0) @ chances
    return states, chances


def samples_exactly(dbn):
    return oracles.follows(np.asarray(dbn.sample(**INDEPENDENT, **QUIET)), *exact(dbn))


@pytest.mark.parametrize("kind", ["binary", "spin", "categorical"])
def test_ancestral_samples_follow_the_exact_distribution(kind):
    assert samples_exactly(three_layers(kind))


def one_seed_for_all_layers(model, hidden, seed, threads):
    return downwards(model, hidden, 0, threads)


def a_gibbs_sweep_too_many(model, hidden, seed, threads):
    chances = model.hidden_features(downwards(model, hidden, seed, threads))
    again = np.random.default_rng(0).random(chances.shape) < chances
    return downwards(model, again, seed + 1, threads)


def a_tenth_too_cold(model, hidden, seed, threads):
    parameters = (1.1 * x for x in (model.weights, model.visible_bias, model.hidden_bias))
    return downwards(dmt.RBM(*parameters), hidden, seed, threads)


@pytest.mark.parametrize(
    "wrong", [one_seed_for_all_layers, a_gibbs_sweep_too_many, a_tenth_too_cold]
)
def test_the_same_test_rejects_a_wrong_way_down(monkeypatch, wrong):
    monkeypatch.setattr(dbn_module, "downwards", wrong)
    assert not samples_exactly(three_layers())


def test_one_layer_gives_the_draws_of_sample():
    model, options = oracles.SMALL_MODELS["spin"](), {"n_draws": 9, "warmup": 3, "seed": 4, **QUIET}
    draws = dmt.sample(model, **options)
    assert dmt.DBN([model]).sample(**options).fingerprint() == draws.to_data().fingerprint()


def test_samples_have_the_first_layer_s_labels_and_depend_on_the_seed_but_not_the_threads():
    first = oracles.random_potts(70, 3, 130, alphabet="ACG", columns=[f"s{n}" for n in range(70)])
    dbn = dmt.DBN([first, oracles.random_rbm(130, 5)])
    options = {"method": "gibbs", "n_chains": 100, "n_draws": 20, "warmup": 0, "progress": False}
    one, two, other = (
        dbn.sample(seed=s, n_workers=n, **options) for s, n in ((1, 1), (1, 2), (2, 1))
    )
    assert (one.shape, one.alphabet, one.columns) == ((2000, 70), first.alphabet, first.columns)
    assert one.fingerprint() == two.fingerprint() != other.fingerprint()


def test_doubts_about_the_top_layer_s_draws_reach_the_caller():
    dbn = dmt.DBN([oracles.random_rbm(3, 12), oracles.two_mode_rbm()])
    with pytest.warns(dmt.ReliabilityWarning, match="disagree") as caught:
        dbn.sample(method="gibbs", n_draws=60, warmup=10, **QUIET)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("kind", ["binary", "spin", "categorical"])
def test_features_are_each_layer_s_chances_given_those_below(kind):
    dbn = three_layers(kind)
    expected = rows = oracles.enumerated(dbn.layers[0])[0]
    for index, model in enumerate(dbn.layers):
        expected = model.hidden_features(expected)
        np.testing.assert_allclose(dbn.features(rows, layer=index), expected, atol=1e-6)
    assert np.array_equal(dbn.features(rows), dbn.features(rows, layer=2))
    assert np.array_equal(dbn.features(rows[5], layer=-2), dbn.features(rows, layer=1)[5])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda dbn: dmt.DBN([]), "one or more RBMs"),
        (lambda dbn: dmt.DBN(dbn.layers[0]), "one or more RBMs"),
        (lambda dbn: dmt.DBN("runs/dbn"), "dmt.load"),
        (lambda dbn: dmt.DBN(dbn.layers[::2]), r"layers\[1\] .* 3 binary visible units"),
        (lambda dbn: dmt.DBN([ABOVE[0], oracles.random_rbm(4, 2, visible="spin")]), "4 binary"),
        (lambda dbn: dmt.DBN([oracles.random_ising(3)]), "only on an RBM"),
        (lambda dbn: dbn.features(np.ones((2, 4))), "4 columns"),
        (lambda dbn: dbn.features(np.ones((2, 5)), layer=3), "from -3 to 2"),
        (lambda dbn: dbn.sample(clamp={0: 1}), "clamp does not apply"),
        (lambda dbn: dbn.sample(n_draws=0), "n_draws=0"),
    ],
)
def test_what_cannot_work_is_refused(call, message):
    with pytest.raises(dmt.InputError, match=message):
        call(three_layers())


def test_a_file_holds_every_layer_whole_and_is_replaced_only_on_request(tmp_path):
    first = oracles.random_potts(4, 3, 3, alphabet="ACG", columns="wxyz", hidden_base_rates=[1] * 3)
    first.save(tmp_path / "first")
    dmt.DBN([tmp_path / "first", *ABOVE]).save(tmp_path / "dbn")
    with pytest.raises(dmt.InputError, match="overwrite=True"):
        dmt.DBN(ABOVE).save(tmp_path / "dbn")
    dbn = dmt.load(tmp_path / "dbn")
    assert [x.fingerprint() for x in dbn.layers] == [x.fingerprint() for x in (first, *ABOVE)]
    assert (dbn.layers[0].columns, dbn.layers[0].hidden_base_rates.sum()) == (tuple("wxyz"), 3)
    assert repr(dbn) == "DBN(4 categorical visible, 3 → 4 → 2 hidden)"
    with pytest.raises(dmt.InputError, match="holds a DBN"):
        dmt.sample(tmp_path / "dbn")
    dmt.DBN(ABOVE).save(tmp_path / "dbn", overwrite=True)
    assert len(dmt.load(tmp_path / "dbn").layers) == 2


@pytest.mark.parametrize(("trajectory", "version"), [(True, 4), (False, 3)])
def test_a_file_holds_each_layer_s_trajectory_unless_it_is_left_out(tmp_path, trajectory, version):
    layers = [replace(x, trajectory=[replace(x, weights=0 * x.weights)]) for x in ABOVE]
    dmt.DBN(layers).save(path := tmp_path / "dbn.npz", trajectory=trajectory)
    for stored, layer in zip(dmt.load(path).layers, layers, strict=True):
        assert stored.fingerprint() == layer.fingerprint()
        rungs = [rung.fingerprint() for rung in layer.trajectory]
        assert [rung.fingerprint() for rung in stored.trajectory] == (rungs if trajectory else [])
    with np.load(path) as archive:
        assert json.loads(str(archive["header"]))["version"] == version


class Trap:
    def __reduce__(self):
        return pytest.fail, ("something was unpickled",)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays, header: arrays.pop("layer-1/weights"), "damaged"),
        (lambda arrays, header: header["layers"].pop(), "damaged"),
        (lambda arrays, header: header.update(layers=[7, 7]), "damaged"),
        (lambda arrays, header: header.update(version=99), "upgrade"),
        (lambda arrays, header: arrays.update({"layer-0/weights": [Trap()]}), "Python objects"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, message):
    dmt.DBN(ABOVE).save(path := tmp_path / "dbn.npz")
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(str(arrays.pop("header")))
    change(arrays, header)
    np.savez(path, header=json.dumps(header), **arrays)
    with pytest.raises(dmt.InputError, match=message):
        dmt.load(path)


def test_a_version_3_file_opens_and_gives_the_same_bits():
    dbn = dmt.load(Path(__file__).parents[1] / "fixtures" / "version-3" / "dbn.npz")
    first, second = dbn.layers
    np.testing.assert_array_equal(first.weights, np.arange(12).reshape(2, 3, 2) / 8 - 1)
    assert (first.alphabet, first.columns) == (("low", "mid", "high"), ("a", "b"))
    assert second.weights.tolist() == [[1, -2, 0.5], [-1, 2, 0.25]]
    assert second.base_rates.tolist() == [0.25, 0.5]
    assert dbn.features(["low", "high"]).tobytes().hex() == "2204183f70510f3f80eeac3e"
    samples = dbn.sample(method="gibbs", n_chains=1, n_draws=8, warmup=0, **QUIET)
    assert (np.asarray(samples) @ [1, 3]).tolist() == [3, 3, 1, 6, 8, 4, 7, 1]
