import io
import sys

import distributed_mt as dmt
from distributed_mt.jobs import progress
from distributed_mt.results.summary import time_lines
from distributed_mt.roles.timing import Timing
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


def test_the_summary_says_what_to_change_only_when_waiting_dominates():
    (line,) = time_lines(Timing(sweeps=6, exchange=1, waiting=3), could_use_ladders=True)
    assert "60% sweeps, 10% exchange, 0% update, 30% waiting" in line
    idle = Timing(sweeps=1, waiting=9)
    assert "layout='ladders'" in time_lines(idle, could_use_ladders=True)[1]
    assert "ladders" not in time_lines(idle, could_use_ladders=False)[1]
