"""A method is a move, an exchange rule and an estimator."""

from __future__ import annotations

from dataclasses import dataclass

from .estimators import Estimator, cold_chain, weighted_average
from .exchange import ALTERNATING_NEIGHBOURS, MULTI_TEMPERING, RANDOM_NEIGHBOURS, ExchangeRule
from .moves import Move, from_the_data, gibbs, tempered_transition


@dataclass(frozen=True)
class Method:
    """`rule` is None for a method without exchanges, where every chain is its own ladder."""

    rule: ExchangeRule | None
    estimator: Estimator
    move: Move = gibbs

    @property
    def starts_from_data(self) -> bool:
        """Whether its move needs each step's minibatch."""
        return self.move is from_the_data

    @property
    def has_path(self) -> bool:
        """Whether each chain passes through the temperatures by itself."""
        return self.move is tempered_transition


PAIRINGS = {"alternating": ALTERNATING_NEIGHBOURS, "random": RANDOM_NEIGHBOURS}
TRAINING_METHODS = ("mtw", "mt", "pt", "pcd", "cd", "fpcd", "tt")
SAMPLING_METHODS = ("mtw", "mt", "pt", "gibbs")


def method_named(name: str, pairing: str | None) -> Method:
    """The method that users call `name`. `pairing` picks the rule of parallel tempering."""
    return {
        "mtw": Method(MULTI_TEMPERING, weighted_average),
        "mt": Method(MULTI_TEMPERING, cold_chain),
        "pt": Method(PAIRINGS[pairing or "alternating"], cold_chain),
        "pcd": Method(None, cold_chain),
        "fpcd": Method(None, cold_chain),  # its chains follow `learning.fast_weights`
        "cd": Method(None, cold_chain, from_the_data),
        "tt": Method(None, cold_chain, tempered_transition),
        "gibbs": Method(None, cold_chain),
    }[name]
