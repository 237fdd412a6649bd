"""The step: the one loop behind every method, layout and runtime."""

from __future__ import annotations

from typing import Any, Protocol

from .roles.messages import Broadcast


class Ladders(Protocol):
    """Some whole ladders, as one role sees them. What another role does, it sends or awaits."""

    def sweep(self, step: int, model: Broadcast | None) -> Any:
        """Move every chain at its own rung, under `model` if that has changed."""

    def exchange(self, step: int, swept: Any) -> Any:
        """Swap chains between rungs (eq. 4 and 5), and find each one's weight (eq. 6)."""

    def weigh(self, step: int, exchanged: Any) -> list[Any]:
        """The weighted chains, or sums of their statistics: the gradient's model term."""


class Server(Protocol):
    """The parameter server, or whatever carries messages to it."""

    def update(self, step: int, *model_term: Any) -> Any:
        """Add the data term and move the parameters (eq. 2). Returns the next `Broadcast`."""


def run_steps(
    steps: range, ladders: Ladders, server: Server | None = None, model: Broadcast | None = None
) -> Broadcast | None:
    """Make some steps, and return the model for the next. Without a `server`, nothing is learnt.

    In one process, this calls the roles in turn. On Ray, every actor runs it for a whole segment.
    """
    for step in steps:
        swept = ladders.sweep(step, model)
        exchanged = ladders.exchange(step, swept)
        if server is not None:
            model_term = ladders.weigh(step, exchanged)
            model = server.update(step, *model_term)
    return model
