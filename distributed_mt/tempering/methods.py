"""A method is an exchange rule and an estimator."""

from __future__ import annotations

from dataclasses import dataclass

from .estimators import Estimator, cold_chain, weighted_average
from .exchange import ALTERNATING_NEIGHBOURS, MULTI_TEMPERING, RANDOM_NEIGHBOURS, ExchangeRule


@dataclass(frozen=True)
class Method:
    """`rule` is None for a method without temperatures, where every chain is its own ladder."""

    rule: ExchangeRule | None
    estimator: Estimator


PAIRINGS = {"alternating": ALTERNATING_NEIGHBOURS, "random": RANDOM_NEIGHBOURS}
TRAINING_METHODS = ("mtw", "mt", "pt", "pcd")
SAMPLING_METHODS = ("mtw", "mt", "pt", "gibbs")


def method_named(name: str, pairing: str | None) -> Method:
    """The method that users call `name`. `pairing` picks the rule of parallel tempering."""
    return {
        "mtw": Method(MULTI_TEMPERING, weighted_average),
        "mt": Method(MULTI_TEMPERING, cold_chain),
        "pt": Method(PAIRINGS[pairing or "alternating"], cold_chain),
        "pcd": Method(None, cold_chain),
        "gibbs": Method(None, cold_chain),
    }[name]
