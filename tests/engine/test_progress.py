import io
import logging
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

import distributed_mt as dmt
from distributed_mt.engine import driver, progress
from distributed_mt.results.summary import time_lines
from distributed_mt.results.timing import Timing
from tests import oracles


class Terminal(io.StringIO):
    def isatty(self):
        return True


def printed(monkeypatch, stream, **options):
    monkeypatch.setattr(sys, "stderr", stream)
    dmt.train(oracles.prototype_rows(), n_hidden=3, epochs=2, **options)
    return stream.getvalue()


def test_a_terminal_gets_a_bar_unless_progress_is_off(monkeypatch):
    assert "4/4" in printed(monkeypatch, Terminal())
    assert printed(monkeypatch, Terminal(), progress=False) == ""


def test_a_log_gets_no_bar_but_a_line_now_and_then(monkeypatch, caplog):
    caplog.set_level("INFO", "distributed_mt")
    assert printed(monkeypatch, io.StringIO()) == ""
    assert "step" not in caplog.text
    monkeypatch.setattr(progress, "_LOG_LINE_EVERY", 0)
    printed(monkeypatch, io.StringIO())
    assert "Training: step 4 of 4" in caplog.text


def test_a_log_gets_no_bar_just_because_jupyter_was_imported(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: None))
    assert printed(monkeypatch, io.StringIO()) == capsys.readouterr().out == ""


def test_a_notebook_without_widgets_gets_a_bar_that_is_not_on_stderr(monkeypatch, capsys):
    shell = SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    assert printed(monkeypatch, io.StringIO()) == ""
    assert "4/4" in capsys.readouterr().out
    assert printed(monkeypatch, io.StringIO(), progress=False) == capsys.readouterr().out == ""


@pytest.mark.parametrize(("done", "style"), [(4, "success"), (3, "info")])
def test_a_notebook_gets_a_widget_that_an_early_end_does_not_turn_red(monkeypatch, done, style):
    monkeypatch.setattr(progress, "_in_notebook", lambda: True)
    bar = progress.Progress("Training", 0, 4, shown=True)
    bar.update(done, "")
    bar.close()
    _, widget, _ = bar._bar.container.children
    assert (widget.value, widget.max, widget.bar_style) == (done, 4, style)


def test_the_summary_says_what_to_change_only_when_waiting_dominates():
    (line,) = time_lines(Timing(sweeps=6, exchange=1, waiting=3), could_use_ladders=True)
    assert "60% sweeps, 10% exchange, 0% update, 30% waiting" in line
    assert len(time_lines(Timing(sweeps=1, waiting=9, startup=90), could_use_ladders=True)) == 1
    idle = Timing(sweeps=1, waiting=9)
    assert "layout='ladders'" in time_lines(idle, could_use_ladders=True)[1]
    assert "ladders" not in time_lines(idle, could_use_ladders=False)[1]


def test_a_long_wait_says_what_it_is_for_and_a_short_one_is_silent(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "distributed_mt")
    with progress.long_wait("Blinking"):
        pass
    monkeypatch.setattr(progress, "_FIRST_REMINDER", 0.001)
    with progress.long_wait("Thinking"):
        for _ in range(3000):
            time.sleep(0 if caplog.messages else 0.01)
    assert caplog.messages[0].startswith("Thinking, for ")


def test_the_start_up_is_timed_once_and_apart_from_the_steps(monkeypatch):
    now, load = [0.0], driver.load_kernels

    def load_slowly():
        now[0] += 100
        load()

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(driver, "load_kernels", load_slowly)
    run = dmt.train(np.eye(6), n_hidden=2, epochs=3, progress=False)
    draws = dmt.sample(run.model, method="gibbs", n_draws=20, progress=False)
    for timing in (run.timing, draws.timing):
        assert (timing.startup, timing.stepping, timing.total) == (100, 0, 100)
    assert run.metrics["seconds"][-1].as_py() == 0
