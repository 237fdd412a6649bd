"""Recovery, with faults injected into the in-process runtime."""

import pytest

import distributed_mt as dmt
from distributed_mt.engine import driver
from distributed_mt.kernels.threads import Threads
from distributed_mt.runtime.base import WorkerLostError
from distributed_mt.runtime.in_process import InProcess
from tests import oracles

ROWS = oracles.prototype_rows(300)
TRAINING = {"n_hidden": 6, "epochs": 6, "batch_size": 40, "momentum": 0.5, "n_chains": 20}


class Faulty(InProcess):
    """Loses a worker at some of its calls to `get`, after the roles have already done the work."""

    def __init__(self, fails):
        super().__init__(Threads())
        self._fails, self.calls, self.attempts = fails, 0, 0

    def allocate(self, demand):
        self.attempts += 1
        self.worker_nodes = ["here"] * (1 + self.attempts % 3)

    def get(self, promises):
        self.calls += 1
        if self._fails(self.calls):
            raise WorkerLostError("the moon fell on it")
        return list(promises)


@pytest.fixture
def use(monkeypatch):
    return lambda runtime: monkeypatch.setattr(driver, "open_runtime", lambda _: runtime) or runtime


def test_losses_change_no_bit_and_repeat_no_callback(use, caplog):
    expected, seen = dmt.train(ROWS, **TRAINING), []
    runtime = use(Faulty(lambda call: call in (1, 2, 5, 7, 8, 10, 12)))
    assert oracles.same_run(dmt.train(ROWS, callback=seen.append, **TRAINING), expected)
    assert [epoch.number for epoch in seen] == [1, 2, 3, 4, 5, 6]
    assert runtime.attempts == 8
    assert caplog.text.count("because the moon fell on it") == 7
    assert "Recovered after" in caplog.text


def test_losses_change_no_bit_of_a_trajectory(use):
    options = {**TRAINING, "tempering": "trajectory", "epochs": 12, "learning_rate": 0.5}
    expected = dmt.train(ROWS, **options)
    runtime = use(Faulty(lambda call: call % 5 == 0))
    run = dmt.train(ROWS, **options)
    assert runtime.attempts > 2 < len(run.model.trajectory)
    assert oracles.same_run(run, expected)
    assert run.model._trajectory_fingerprint() == expected.model._trajectory_fingerprint()


def test_losses_change_no_draw_and_no_estimate(use):
    model = oracles.random_rbm(30, 27, scale=0.3)

    def results():
        return dmt.sample(model, n_draws=90, warmup=9, keep="all"), dmt.log_partition(
            model, n_steps=99
        )

    draws, log_z = results()
    use(Faulty(lambda call: call % 7 == 0))
    disturbed_draws, disturbed_log_z = results()
    assert oracles.same_draws(disturbed_draws, draws)
    assert disturbed_log_z == log_z


def test_a_fault_that_repeats_ends_with_its_cause_and_a_checkpoint(use, tmp_path):
    expected = dmt.train(ROWS, **TRAINING)
    runtime = use(Faulty(lambda call: call > 6))
    with pytest.raises(dmt.ClusterError, match=r"5 failures in a row.*the moon fell on it"):
        dmt.train(ROWS, out=tmp_path, **TRAINING)
    assert runtime.attempts == driver.MAX_FAILURES
    use(InProcess(Threads()))
    assert oracles.same_run(dmt.resume(tmp_path, data=ROWS), expected)


def test_a_cluster_that_grows_is_taken_up(use, caplog):
    expected = dmt.train(ROWS, **TRAINING)
    runtime = use(Faulty(lambda _: False))
    runtime.has_grown = lambda: runtime.attempts == 1
    assert oracles.same_run(dmt.train(ROWS, **TRAINING), expected)
    assert runtime.attempts == 2
    assert "The cluster has more room" in caplog.text


def test_a_fault_that_lets_a_step_through_each_time_is_given_up_too(use):
    use(Faulty(lambda call: call % 2 == 0))
    with pytest.raises(dmt.ClusterError, match=f"{driver.MAX_RESTARTS} failures in a row"):
        dmt.train(ROWS, **TRAINING)


def test_but_not_if_the_run_is_healthy_for_long_between_faults(use, monkeypatch):
    monkeypatch.setattr(driver, "_HEALTHY_SECONDS", 0)
    runtime = use(Faulty(lambda call: call % 2 == 0))
    assert dmt.train(ROWS, **TRAINING).status == "finished"
    assert runtime.attempts > driver.MAX_RESTARTS
