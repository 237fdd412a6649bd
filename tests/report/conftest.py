import pytest

from distributed_mt.report import page, rows


@pytest.fixture(autouse=True)
def short_cooling(monkeypatch):
    monkeypatch.setattr(rows, "_COOLING_STEPS", 60)
    monkeypatch.setattr(rows, "_MAX_CHAINS", 1000)


@pytest.fixture
def undrawn(monkeypatch):
    """Pages whose plots are only their titles, since drawing takes most of a report's time."""
    monkeypatch.setattr(page, "svg_of", lambda panel, _: f"[{panel.title}]")
