import pytest

from distributed_mt.engine.roles.coordinator import Coordinator


@pytest.fixture
def ctrl_c_at(monkeypatch):
    """Arranges one interrupt, in the middle of a step."""

    def arrange(at):
        exchange, pending = Coordinator.exchange, [at]

        def interrupting(self, step, *swept):
            if step in pending:
                pending.clear()
                raise KeyboardInterrupt
            return exchange(self, step, *swept)

        monkeypatch.setattr(Coordinator, "exchange", interrupting)
        return pytest.raises(KeyboardInterrupt)

    return arrange
