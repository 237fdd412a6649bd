"""Training by the methods that make no exchanges."""

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.engine.roles.replica_group import ReplicaGroup
from tests import oracles

ROWS = oracles.prototype_rows(130) * 0.9
SMALL = {"n_hidden": 6, "epochs": 3, "batch_size": 40}
METHODS = ["cd", "fpcd", "tt"]


@pytest.mark.parametrize("method", METHODS)
def test_an_interrupted_run_goes_on_to_the_same_bits(tmp_path, ctrl_c_at, method):
    with ctrl_c_at(6):
        dmt.train(ROWS, method=method, out=tmp_path, checkpoint_every=0, **SMALL)
    resumed = dmt.resume(tmp_path, data=ROWS)
    assert oracles.same_run(resumed, dmt.train(ROWS, method=method, **SMALL))
    untempered = dmt.train(ROWS, method="pcd", n_chains=resumed.settings.n_chains, **SMALL)
    assert resumed.model.fingerprint() != untempered.model.fingerprint()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("visible", ["spin", "categorical"])
def test_every_kind_of_unit_is_learnt(method, visible):
    bits = oracles.prototype_rows(300).astype(int)
    rows = 2 * bits - 1 if visible == "spin" else bits + np.arange(20) % 2
    run = dmt.train(rows, method=method, visible=visible, n_hidden=6, epochs=30, batch_size=30)
    assert dmt.log_likelihood(run.model, rows).value > -9  # independent units get about -11


def test_contrastive_divergence_starts_a_chain_at_every_row_of_each_minibatch(monkeypatch):
    sweep, starts = ReplicaGroup.sweep, []

    def watching(self, step, dealt, lesson):
        starts.append(lesson.rows[:, 0])
        return sweep(self, step, dealt, lesson)

    monkeypatch.setattr(ReplicaGroup, "sweep", watching)
    run = dmt.train(oracles.patterns(4)[:10], method="cd", n_hidden=2, epochs=1, batch_size=4)
    assert run.settings.n_chains == 4
    assert sorted(np.concatenate([*starts[:2], starts[2][:2]])) == list(range(10))
    assert dmt.train(ROWS, method="cd", epochs=1, batch_size=10**9).settings.n_chains == 130


def test_tempered_transitions_report_their_path_and_how_many_were_accepted():
    run = dmt.train(ROWS, method="tt", n_chains=7, n_temperatures=3, beta_min=0.5, **SMALL)
    assert (run.settings.path, run.settings.reference) == ((1, 0.75, 0.5), "uniform")
    assert run.diagnostics.proposals.sum() == 7 * 12
    assert 0 < run.diagnostics.acceptance < 1
    assert run.metrics["beta_min"].to_pylist() == [0.5] * 3
    assert "of transitions accepted" in run.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "tt", "n_temperatures": 1}, "two temperatures or more"),
        ({"method": "tt", "tune": True}, "leave out tune"),
        ({"method": "tt", "n_exchanges": 2}, "leave out n_exchanges"),
        ({"method": "cd", "beta_min": 0.5}, "has no temperatures"),
        ({"method": "pcd", "fast_learning_rate": 0.1}, "only to method='fpcd'"),
        ({"method": "fpcd", "fast_learning_rate": 0}, "fast_learning_rate"),
    ],
)
def test_options_that_do_not_fit_the_method_are_refused(options, message):
    with pytest.raises(dmt.InputError, match=message):
        dmt.train(ROWS, **options)


def test_fast_weights_that_blow_up_are_named():
    with pytest.raises(dmt.DivergenceError, match="fast_learning_rate"):
        dmt.train(ROWS, method="fpcd", fast_learning_rate=1e9, **SMALL)
