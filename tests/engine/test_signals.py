"""Real signals to a real driver, which is then resumed with another number of workers."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import distributed_mt as dmt
from tests import oracles

ROWS = oracles.prototype_rows(300)
TRAINING = {"n_hidden": 6, "epochs": 6, "batch_size": 40, "momentum": 0.5, "n_chains": 20}
PROGRAM = f"""
import os, signal, sys
import numpy as np
import distributed_mt as dmt
from tests import oracles

out, number, moment, cluster = sys.argv[1], int(sys.argv[2]), sys.argv[3], sys.argv[4] or None
savez = np.savez

def save_half_and_signal(file, **arrays):
    if "states" in arrays:
        file.write(b"PK half a checkpoint")
        file.flush()
        np.savez = savez
        os.kill(os.getpid(), number)
        file.seek(0)
    savez(file, **arrays)

def callback(epoch):
    if epoch.number == 3 and moment == "between checkpoints":
        os.kill(os.getpid(), number)
    elif epoch.number == 3:
        np.savez = save_half_and_signal

every = 1000 if moment == "between checkpoints" else 0
dmt.train(
    oracles.prototype_rows(300), out=out, callback=callback, checkpoint_every=every,
    cluster=cluster, n_workers=1, **{TRAINING},
)
"""


def heed_signals():
    """Undo what a shell does to the signals of a job in the background."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def signalled(out, number, moment, cluster=""):
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM, out, str(int(number)), moment, cluster],
        cwd=Path(__file__).parents[2], capture_output=True, text=True,
        preexec_fn=heed_signals,
    )  # fmt: skip
    assert result.returncode == -number, result.stderr
    return result.stderr


@pytest.mark.slow_except("15-between checkpoints", "9-within a checkpoint")
@pytest.mark.parametrize("moment", ["between checkpoints", "within a checkpoint"])
@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=str
)
def test_a_signalled_driver_resumes_to_the_same_bits(tmp_path, number, moment):
    printed = signalled(tmp_path, number, moment)
    stored = dmt.load(tmp_path)
    if number == signal.SIGKILL:
        assert stored.status == "killed"
        assert bool(list(tmp_path.rglob("*.partial"))) == (moment == "within a checkpoint")
    else:
        assert (stored.status, stored.metrics.num_rows) == ("interrupted", 3)
        assert f"dmt.resume('{tmp_path}', data=...)" in printed
    assert oracles.same_run(
        dmt.resume(tmp_path, data=ROWS, n_workers=2), dmt.train(ROWS, **TRAINING)
    )
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.ray
@pytest.mark.slow
def test_a_driver_killed_on_ray_within_a_checkpoint_resumes_on_more_workers(tmp_path):
    signalled(tmp_path, signal.SIGKILL, "within a checkpoint", "local")
    resumed = dmt.resume(tmp_path, data=ROWS, cluster="local", n_workers=2)
    assert oracles.same_run(resumed, dmt.train(ROWS, **TRAINING))
