import shutil

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.settings.options.chains import TRAINING_METHODS
from distributed_mt.storage.lease import Lease
from distributed_mt.storage.stack_folder import StackFolder
from tests import oracles

ROWS, HELD_OUT = oracles.prototype_rows(60), oracles.prototype_rows(30, seed=1)
WEIGHTS = np.arange(60) % 4
SMALL = {"epochs": 3, "batch_size": 20, "n_workers": 1, "progress": False}


def stack(data=ROWS, **options):
    return dmt.train_dbn(data, **{"n_hidden": [6, 4], **SMALL, **options})


def prints(dbn):
    return [layer.fingerprint() for layer in dbn.layers]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def never(epoch):
    pytest.fail("a layer was trained")


def ctrl_c(epoch):
    if epoch.number == 2:
        raise KeyboardInterrupt


def stop(epoch):
    raise StopIteration


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    out = tmp_path_factory.mktemp("dbn")
    return out, stack(out=out)


@pytest.fixture
def finished(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "dbn")


@pytest.mark.parametrize("method", TRAINING_METHODS)
def test_each_layer_is_what_train_makes_of_the_features_below(method, tmp_path):
    options = {"method": method, "row_weights": WEIGHTS, "keep_best": True}
    dbn = stack(validation=HELD_OUT, seed=5, out=tmp_path, **options)
    rows, held_out, seeds = ROWS, HELD_OUT, [run.settings.seed for run in dbn.runs]
    for index, run in enumerate(dbn.runs):
        alone = dmt.train(
            rows, n_hidden=run.model.n_hidden, validation=held_out, seed=seeds[index],
            **options, **SMALL,
        )  # fmt: skip
        assert oracles.same_run(run, alone)
        rows, held_out = (dbn.features(x, layer=index) for x in (ROWS, HELD_OUT))
    assert seeds[0] == 5 != seeds[1]
    again = stack(validation=HELD_OUT, seed=5, out=tmp_path, resume=True, callback=never, **options)
    assert prints(again) == prints(dbn) == prints(dmt.load(tmp_path))


def test_a_trained_stack_generates_the_patterns_of_its_data():
    dbn = stack(oracles.prototype_rows(300), n_hidden=[12, 6], epochs=30, method="pcd")
    samples = np.asarray(dbn.sample(n_chains=400, n_draws=5, n_workers=1, progress=False))
    patterns = np.random.default_rng(99).random((3, 20)) < 0.5
    distances = (samples[:, None] != patterns).sum(axis=2)
    assert distances.min(axis=1).mean() < 1.5  # 1 in the data, and about 4 for independent units
    assert np.bincount(distances.argmin(axis=1), minlength=3).min() > 0.15 * len(samples)


@pytest.mark.parametrize(
    ("rows", "kind"),
    [(2 * ROWS - 1, "spin"), (np.array([*"ACG"])[ROWS + ROWS[::-1] * 1], "categorical")],
    ids=["spin", "categorical"],
)
def test_the_first_layer_has_the_data_s_units_and_its_similarity_weights_go_up(rows, kind):
    dbn = stack(rows, method="pcd", reweight=0.9, validation=rows[:5])
    assert [layer.visible for layer in dbn.layers] == [kind, "binary"]
    weights = dmt.similarity_weights(rows, identity=0.9)
    expected = np.average(dbn.features(rows, layer=0), axis=0, weights=weights)
    np.testing.assert_allclose(dbn.layers[1].base_rates, expected, rtol=1e-6)


def test_a_layer_s_own_options_replace_the_common_ones():
    first, second = oracles.random_rbm(20, 6), oracles.random_rbm(6, 4)
    own = [{}, {"method": "cd", "epochs": 1, "seed": 9, "init": second}, {}]
    dbn = stack(n_hidden=[6, 4, 2], init=first, learning_rate=1e-6, method="pt", layer_options=own)
    assert [(x.settings.method, x.settings.epochs) for x in dbn.runs] == [
        ("pt", 3), ("cd", 1), ("pt", 3),
    ]  # fmt: skip
    assert dbn.runs[1].settings.seed == 9
    for layer, init in zip(dbn.layers, (first, second), strict=False):
        np.testing.assert_allclose(layer.weights, init.weights, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "place",
    [
        {"n_workers": 2},
        pytest.param({"cluster": "local"}, marks=pytest.mark.ray),
    ],
    ids=["2 threads", "Ray"],
)
def test_one_seed_gives_the_same_stack_anywhere(place):
    rows, options = oracles.prototype_rows(200, 300) * 0.9, {"n_hidden": [200, 130], "epochs": 1}
    assert prints(stack(rows, **options, **place)) == prints(stack(rows, **options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_hidden": 6}, r"n_hidden=\[500, 500\]"),
        ({"n_hidden": []}, "size of each layer"),
        ({"n_hidden": [6, 0]}, "layer 1: n_hidden=0"),
        ({"n_hidden": [6, 10**11]}, "layer 1: .* memory"),
        ({"layer_options": {"epochs": 2}}, "each of the 2 layers"),
        ({"layer_options": [{}]}, "each of the 2 layers"),
        ({"last": {"epoch": 2}}, "layer 1: epoch is not an option"),
        ({"last": {"learning_rate": -1}}, "layer 1: learning_rate=-1"),
        ({"last": {"method": "pcd", "beta_min": 0.5}}, "layer 1: .* no temperatures"),
        ({"last": {"keep_best": True}}, "layer 1: keep_best"),
        ({"last": {"callback": 3}}, "layer 1: callback"),
        ({"last": {"checkpoint_every": -1}}, "layer 1: checkpoint_every"),
        ({"last": {"cluster": "local", "n_workers": 500}}, "layer 1: n_workers=500"),
        ({"last": {"init": oracles.random_rbm(5, 4)}}, "layer 1: init .* 6 binary"),
        ({"last": {"validation": ROWS}}, "layer 1: validation .* whole DBN"),
        ({"validation": ROWS[:, :5]}, "validation has 5 columns"),
        ({"row_weights": [1, 2]}, "weights"),
        ({"reweight": 2}, "reweight=2"),
        ({"resume": True}, "leave overwrite out"),
        ({"overwrite": False}, "already holds a DBN; pass resume=True"),
    ],
)
def test_bad_input_is_refused_before_any_layer_is_trained_or_lost(finished, options, message):
    before, options = contents(finished), {"overwrite": True, "method": "pcd", **options}
    if "last" in options:
        options["layer_options"] = [{}, options.pop("last")]
    with pytest.raises(dmt.InputError, match=message):
        stack(out=finished, callback=never, **options)
    assert contents(finished) == before


@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
def test_an_interrupted_stack_goes_on_to_the_same_bits(original, tmp_path, monkeypatch, remote):
    monkeypatch.setattr(Lease, "BEAT_SECONDS", 0.08)
    out = f"fsspec+memory://bucket/{tmp_path.name}" if remote else tmp_path
    for own in ([{"callback": ctrl_c}, {}], [{}, {"callback": ctrl_c}]):
        with pytest.raises(KeyboardInterrupt):
            stack(out=out, resume=True, layer_options=own)
        with pytest.raises(dmt.InputError, match="not finished"):
            dmt.load(out)
    seen = []
    own = [{"callback": never}, {"callback": lambda epoch: seen.append(epoch.number)}]
    dbn = stack(out=out, resume=True, layer_options=own)
    assert (prints(dbn), prints(dmt.load(out)), seen) == (prints(original[1]), prints(dbn), [3])


def test_a_stack_on_the_trajectory_goes_on_to_the_same_bits(tmp_path):
    options = {"n_hidden": [17, 17], "out": tmp_path, "resume": True}
    with pytest.raises(KeyboardInterrupt):
        stack(layer_options=[{}, {"callback": ctrl_c}], **options)
    dbn = stack(**options)
    assert [run.settings.tempering for run in dbn.runs] == ["trajectory"] * 2
    assert prints(dbn) == prints(stack(n_hidden=[17, 17])) == prints(dmt.load(tmp_path))
    assert all(layer.trajectory for layer in dmt.load(tmp_path).layers)


def test_layers_are_added_on_top_of_those_that_were_stopped_early_under_a_fresh_seed(tmp_path):
    first = stack(n_hidden=[6], out=tmp_path, seed=None, callback=stop)
    taller = stack(out=tmp_path, seed=None, resume=True, layer_options=[{"callback": never}, {}])
    whole = stack(seed=first.runs[0].settings.seed, layer_options=[{"callback": stop}, {}])
    assert prints(taller) == prints(whole) == prints(dmt.load(tmp_path))


def test_a_layer_that_diverged_is_trained_again_on_those_below(original, tmp_path):
    with pytest.raises(dmt.DivergenceError, match="layer-1"):
        stack(out=tmp_path, layer_options=[{}, {"learning_rate": 1e9}])
    with pytest.raises(dmt.InputError, match=r"layer-1 began with learning_rate=.*remove"):
        stack(out=tmp_path, resume=True)
    shutil.rmtree(tmp_path / "layer-1")
    dbn = stack(out=tmp_path, resume=True, layer_options=[{"callback": never}, {}])
    assert prints(dbn) == prints(original[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 1}, "layer-0 began with seed=0, not 1"),
        ({"n_hidden": [6, 5]}, "layer-1 began with n_hidden=4, not 5"),
        ({"n_hidden": [6]}, "holds layer-1"),
        ({"beta_min": 0.9, "tune": True, "reference": "fitted"}, "beta_min=None, not 0.9"),
        ({"data": ~ROWS}, "other data rows"),
        ({"validation": HELD_OUT}, "other validation rows"),
        ({"row_weights": WEIGHTS}, "other weights"),
    ],
)
def test_resuming_refuses_to_mix_two_stacks(finished, options, message):
    before = contents(finished)
    with pytest.raises(dmt.InputError, match=message):
        stack(out=finished, resume=True, callback=never, **options)
    assert contents(finished) == before


def test_a_stack_on_sparse_rows_resumes_with_the_rates_that_it_chose(tmp_path):
    rows, options = np.eye(20, dtype=bool), {"tempering": "trajectory", "out": tmp_path}
    first = stack(rows, **options)
    alone = dmt.train(rows, n_hidden=6, tempering="trajectory", **SMALL)
    assert first.runs[0].settings.learning_rate == alone.settings.learning_rate > 0.6
    assert prints(stack(rows, resume=True, callback=never, **options)) == prints(first)


def test_resuming_notices_that_a_lower_layer_has_changed_or_gone(finished):
    dmt.resume(finished / "layer-0", data=ROWS, epochs=4, n_workers=1, progress=False)
    with pytest.raises(dmt.InputError, match="layer-1 began with other data"):
        stack(out=finished, resume=True, layer_options=[{"epochs": 4}, {}])
    shutil.rmtree(finished / "layer-0")
    with pytest.raises(dmt.InputError, match="lacks the layer below"):
        stack(out=finished, resume=True, callback=never)


def test_overwriting_leaves_no_old_layer_and_touches_nothing_else(finished):
    (finished / "layer-1" / "notes.txt").write_text("mine")
    shorter = stack(n_hidden=[3], out=finished, overwrite=True)
    assert prints(dmt.load(finished)) == prints(shorter)
    assert list(contents(finished / "layer-1").values()) == [b"mine"]
    assert prints(stack(n_hidden=[3, 2], out=finished, resume=True)) == prints(
        stack(n_hidden=[3, 2])
    )


def test_a_folder_serves_one_writer_and_one_purpose(finished):
    with StackFolder(finished).locked(), pytest.raises(dmt.InputError, match="another run"):
        stack(out=finished, overwrite=True)
    with pytest.raises(dmt.InputError, match="run of one model"):
        stack(out=finished / "layer-0", overwrite=True)
    with pytest.raises(dmt.InputError, match="is a file"):
        stack(out=finished / "dbn.npz", overwrite=True)
    with pytest.raises(dmt.InputError, match="holds a DBN"):
        dmt.log_partition(finished)
    with pytest.raises(dmt.InputError, match="holds a DBN; choose another folder"):
        dmt.train(ROWS, n_hidden=3, out=finished, overwrite=True, **SMALL)
    with pytest.raises(dmt.InputError, match="there is no settings"):
        dmt.resume(finished / "dbn.npz")
    with pytest.raises(dmt.InputError, match="is a DBN; use its own methods"):
        dmt.sample(dmt.load(finished))
