import json
import os
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import distributed_mt as dmt
from distributed_mt.settings.options.chains import TRAINING_METHODS
from tests import oracles

ROWS, HELD_OUT = oracles.prototype_rows(300), oracles.prototype_rows(200, seed=1)
SMALL = {"n_hidden": 6, "epochs": 4, "n_chains": 20, "n_temperatures": 5}


@pytest.mark.slow_except("mtw", "pcd", "cd")
@pytest.mark.parametrize("method", TRAINING_METHODS)
def test_every_method_beats_independent_units_on_real_data(shared_data, method):
    train, test = (
        dmt.read_data(shared_data / "density" / f"nltcs.{x}.data") for x in ("train", "test")
    )
    model = dmt.train(train, n_hidden=12, method=method, epochs=8, learning_rate=0.2).model
    rates, means = train.unit_means(), test.unit_means()
    independent = means @ np.log(rates) + (1 - means) @ np.log1p(-rates)
    assert dmt.log_likelihood(model, test).value > independent + 2.5


def test_an_update_follows_the_exact_gradient():
    start, rows = oracles.random_rbm(5, 3), oracles.prototype_rows(50, 5)
    options = {"n_chains": 200_000, "n_temperatures": 4, "beta_min": 0.3, "n_sweeps": 20}
    options |= {"centred": False, "average": 0}
    model = dmt.train(rows, init=start, epochs=1, learning_rate=0.5, **options).model
    pairs, visible, hidden = oracles.statistics(start, rows.astype(float), np.full(50, 1 / 50))
    exact = dmt.exact_expectations(start)
    for moved, gradient in (
        (model.weights - start.weights, pairs - exact.pairs),
        (model.visible_bias - start.visible_bias, visible - exact.visible),
        (model.hidden_bias - start.hidden_bias, hidden - exact.hidden),
    ):
        np.testing.assert_allclose(moved / 0.5, gradient, atol=0.006)


def test_the_callback_and_the_metrics_follow_the_epochs():
    seen = []
    run = dmt.train(ROWS, validation=HELD_OUT, learning_rate=0.4, callback=seen.append, **SMALL)
    metrics = run.metrics.to_pydict()
    assert [epoch.number for epoch in seen] == metrics["epoch"] == [1, 2, 3, 4]
    assert metrics["learning_rate"] == pytest.approx([0.4, 0.3, 0.2, 0.1])
    assert seen[-1].model.fingerprint() == run.model.fingerprint() != seen[0].model.fingerprint()
    assert metrics["validation_free_energy"][1] == pytest.approx(
        seen[1].model.free_energy(HELD_OUT).mean(), abs=1e-4
    )
    assert sum(metrics["returns"]) == run.diagnostics.returns > 0
    assert run.diagnostics.n_steps == 12
    assert run.status == "finished"


@pytest.mark.slow_except("12-None-likelihood", "40-temperature-pseudo_likelihood")
@pytest.mark.parametrize(
    ("n_hidden", "tempering", "judge"),
    [(12, None, "likelihood"), (40, "temperature", "pseudo_likelihood"), (40, None, "likelihood")],
)
def test_the_best_model_on_validation_data_is_kept_through_a_resume(
    tmp_path, n_hidden, tempering, judge
):
    def watch(epoch):
        models.append(epoch.model.fingerprint())
        if epoch.number == 140:
            raise StopIteration

    models, few = [], ROWS[:8]
    options = {"n_hidden": n_hidden, "epochs": 150, "learning_rate": 0.5, "validation": HELD_OUT}
    dmt.train(few, tempering=tempering, keep_best=True, callback=watch, out=tmp_path, **options)
    run = dmt.resume(tmp_path, data=few, validation=HELD_OUT, callback=watch)
    scores = run.metrics[f"validation_{judge}"].to_pylist()
    assert run.kept_epoch == np.argmax(scores) + 1 < 140
    assert run.model.fingerprint() == models[run.kept_epoch - 1] != models[-1]
    assert dmt.load(tmp_path).kept_epoch == run.kept_epoch
    if judge == "likelihood":
        exact = dmt.log_likelihood(run.model, HELD_OUT).value
        assert max(scores) == pytest.approx(exact, abs=0.1 if run.model.trajectory else None)


def test_a_callback_can_stop_the_run():
    def stop(epoch):
        if epoch.number == 2:
            raise StopIteration

    run = dmt.train(ROWS, callback=stop, **SMALL)
    assert (run.status, run.metrics.num_rows) == ("stopped", 2)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1}, {"method": "mt"}, {"n_sweeps": 2}, {"n_exchanges": 1}, {"momentum": 0.5},
        {"weight_decay": 0.1}, {"batch_size": 7}, {"reference": "uniform"}, {"centred": False},
        {"optimiser": "adam"}, {"schedule": "constant"}, {"average": 0.5}, {"tune": False},
        {"n_weighings": 1}, {"l1": 0.01},
    ],
    ids=str,
)  # fmt: skip
def test_every_option_has_an_effect(change):
    options = {**SMALL, "learning_rate": 0.5}
    changed = dmt.train(ROWS, **options, **change).model
    assert changed.fingerprint() != dmt.train(ROWS, **options).model.fingerprint()


def test_validation_and_storage_have_none(tmp_path):
    run = dmt.train(ROWS, validation=HELD_OUT, out=tmp_path, checkpoint_every=0, **SMALL)
    assert run.model.fingerprint() == dmt.train(ROWS, **SMALL).model.fingerprint()


@pytest.mark.parametrize(
    "rows", [np.zeros((3, 4)), np.ones((1, 1)), np.full((101, 65), 0.5)], ids=np.shape
)
@pytest.mark.parametrize("ladder", [{}, {"n_chains": 1}, {"n_temperatures": 1}], ids=str)
def test_degenerate_data_and_ladders_train(rows, ladder):
    run = dmt.train(rows, n_hidden=1, epochs=3, **ladder)
    assert np.isfinite(run.metrics["pseudo_likelihood"]).all()
    assert run.diagnostics.effective_chains >= 1


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"learning_rate": 1000}, "learning_rate=100"),
        ({"learning_rate": 1e30}, "without bound"),
        ({"learning_rate": 1e300}, "without bound"),
        ({"learning_rate": 1, "weight_decay": 30}, "less weight_decay"),
    ],
)
def test_divergence_stops_the_run_with_advice_and_keeps_a_good_model(tmp_path, options, advice):
    with pytest.raises(dmt.DivergenceError, match=advice) as caught:
        dmt.train(ROWS, out=tmp_path, **SMALL, **options)
    stored = dmt.load(tmp_path)
    assert stored.status == caught.value.run.status == "diverged"
    assert stored.model.fingerprint() == caught.value.run.model.fingerprint()
    assert dmt.log_likelihood(stored.model, ROWS).value > -20


def test_late_divergence_keeps_the_last_good_epoch():
    seen = []
    options = {"epochs": 500, "learning_rate": 1, "weight_decay": 2.3, "batch_size": 300}
    with pytest.raises(dmt.DivergenceError) as caught:
        dmt.train(ROWS, callback=seen.append, **SMALL | options)
    assert len(seen) > 3
    assert caught.value.run.model.fingerprint() == seen[-1].model.fingerprint()
    assert f"model of epoch {len(seen)} is kept" in str(caught.value)


def test_the_folder_holds_the_run_in_open_formats(tmp_path):
    run = dmt.train(ROWS, out=tmp_path, seed=None, **SMALL)
    assert (
        json.loads((tmp_path / "settings.json").read_text())["settings"]["seed"]
        == run.settings.seed
    )
    assert pq.read_table(tmp_path / "metrics.parquet").equals(run.metrics)
    np.testing.assert_array_equal(np.load(tmp_path / "model.npz")["weights"], run.model.weights)
    loaded = dmt.load(tmp_path)
    assert oracles.same_run(loaded, run)
    assert (loaded.settings, loaded.summary()) == (run.settings, run.summary())


def test_a_run_is_replaced_only_on_request_and_other_files_never(tmp_path):
    first = dmt.train(ROWS, out=tmp_path, **SMALL)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(dmt.InputError, match="already holds a run"):
        dmt.train(ROWS, out=tmp_path, seed=1, **SMALL)
    with pytest.raises(dmt.InputError, match="has nan"):
        dmt.train([[np.nan]], out=tmp_path, overwrite=True)
    assert oracles.same_run(dmt.load(tmp_path), first)
    second = dmt.train(ROWS, out=tmp_path, overwrite=True, init=tmp_path, **SMALL | {"epochs": 1})
    assert oracles.same_run(dmt.resume(tmp_path, data=ROWS), second)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_hidden": 0}, "n_hidden=0"),
        ({"epochs": "3"}, "epochs='3'"),
        ({"learning_rate": 0}, "above 0"),
        ({"momentum": 1}, "below 1"),
        ({"validation": np.ones((2, 3))}, "validation has 3 columns"),
        ({"init": oracles.random_rbm(3, 2)}, "3 visible"),
        ({"init": oracles.random_rbm(20, 2), "n_hidden": 5}, "leave n_hidden out"),
        ({"init": "nowhere.npz"}, "check the path"),
        ({"keep_best": True}, "give validation too"),
        ({"optimiser": "lion"}, "adam, sgd"),
        ({"average": 1}, "below 1"),
        ({"callback": 3}, "give a function"),
        ({"cluster": 3}, "cluster=3"),
        (
            {"cluster": "local", "n_workers": 101, "tempering": "temperature"},
            "more than the 100 chains",
        ),
        ({"cluster": "local", "n_workers": 101, "n_chains": 100}, "more than the 100 chains"),
        ({"layout": "rows"}, "temperatures, ladders"),
        ({"worker_options": {"num_cpus": 2}}, "only on Ray"),
        ({"cluster": "local", "worker_options": {"cpus": 2}}, "num_cpus"),
        ({"n_hidden": 10**11}, r"about [\d,.]+ GB.*smaller model"),
        ({"out": "nonsense://bucket/run"}, "check the URI"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.train(ROWS, **{"out": tmp_path / "run", **options})
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_a_processor_without_modern_vector_instructions_gives_the_same_bits(tmp_path):
    program = """
import sys, distributed_mt as dmt
from tests import oracles
model = dmt.train(oracles.prototype_rows(300, 70) * 0.99, n_hidden=70, epochs=50,
                  optimiser="adam", momentum=0.5).model
assert abs(model.reference_rates - model.base_rates).max() > 0.01  # it was tilted
draws = dmt.sample(model, n_chains=60, n_draws=50, warmup=64, keep="all")
print(model.fingerprint(), draws.weights.tobytes().hex(), draws.all_energies.tobytes().hex())
potts = dmt.train(oracles.prototype_rows(60, 40) * 2, alphabet="xyz", n_hidden=9, l1=1e-3).model
for model in (potts, oracles.random_ising(70)):
    print(dmt.sample(model, n_chains=60, n_draws=9, warmup=0, clamp={0: 1}).energies.data.hex())
model = dmt.train(oracles.prototype_rows(300, 70) * 0.99, n_hidden=70, epochs=30).model
assert len(model.trajectory) > 2
print(model.fingerprint(), dmt.sample(model, n_chains=60, n_draws=9, warmup=9).energies.data.hex())
assert "ray" not in sys.modules
"""
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    root = os.path.dirname(os.path.dirname(oracles.__file__))  # noqa: PTH120
    ours, theirs = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | extra, cwd=root)
        for extra in ({}, generic)
    )
    assert len(ours) > 64
    assert ours == theirs
