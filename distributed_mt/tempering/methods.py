"""A method is a move, an exchange rule and an estimator."""

from __future__ import annotations

from dataclasses import dataclass

from ..models.modes import Modes
from .estimators import Estimator, cold_chain, weighted_average
from .exchange import ALTERNATING_NEIGHBOURS, MULTI_TEMPERING, RANDOM_NEIGHBOURS, ExchangeRule
from .moves import Jump, Move, TemperedTransition, from_the_data, gibbs


@dataclass(frozen=True)
class Method:
    """`rule` is None for a method without exchanges, where every chain is its own ladder.

    Attributes:
        starts_from_data: Whether its move restarts the chains from each step's minibatch.
        has_path: Whether its move takes each chain through the temperatures by itself.
    """

    rule: ExchangeRule | None
    estimator: Estimator
    starts_from_data: bool = False
    has_path: bool = False

    def move(self, transition_betas: tuple[float, ...], modes: Modes | None) -> Move:
        """Its move, with jumps if there are `modes` to jump between."""
        if self.starts_from_data:
            return from_the_data
        if self.has_path:
            return TemperedTransition(transition_betas)
        return gibbs if modes is None else Jump(modes)


PAIRINGS = {"alternating": ALTERNATING_NEIGHBOURS, "random": RANDOM_NEIGHBOURS}


def method_named(name: str, pairing: str | None) -> Method:
    """The method that users call `name`. `pairing` picks the rule of parallel tempering."""
    return {
        "mtw": Method(MULTI_TEMPERING, weighted_average),
        "mt": Method(MULTI_TEMPERING, cold_chain),
        "pt": Method(PAIRINGS[pairing or "alternating"], cold_chain),
        "pcd": Method(None, cold_chain),
        "fpcd": Method(None, cold_chain),  # its chains follow `learning.fast_weights`
        "cd": Method(None, cold_chain, starts_from_data=True),
        "tt": Method(None, cold_chain, has_path=True),
        "gibbs": Method(None, cold_chain),
    }[name]
