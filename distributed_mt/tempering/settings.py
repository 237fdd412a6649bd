"""The settings that training and sampling share."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from .. import checks
from ..errors import InputError
from .ladder import resolve_ladder
from .methods import PAIRINGS, method_named


@dataclass(frozen=True, kw_only=True)
class ChainSettings:
    """Everything that decides how the chains move, with no default left open."""

    method: str
    n_chains: int
    betas: tuple[float, ...]
    reference: str
    n_sweeps: int
    n_exchanges: int
    pairing: str | None
    seed: int

    @property
    def n_temperatures(self) -> int:
        """The length of a ladder."""
        return len(self.betas)

    @property
    def n_ladders(self) -> int:
        """The number of independent ladders."""
        return self.n_chains // len(self.betas)


def resolve_chains(
    *,
    methods: Collection[str],
    usual_beta_min: float,
    usual_reference: str = "fitted",
    method: str,
    n_chains: int | None,
    n_temperatures: int | None,
    beta_min: float | None,
    betas: Any,
    reference: str | None,
    n_sweeps: int,
    n_exchanges: int | None,
    pairing: str | None,
    seed: int | None,
) -> ChainSettings:
    """Check the user's options, and fill in those left out."""
    checks.choice("method", method, methods)
    if method == "pt":
        pairing = checks.choice("pairing", "alternating" if pairing is None else pairing, PAIRINGS)
    elif pairing is not None:
        raise InputError(f"pairing={pairing!r} applies only to method='pt'; leave it out")
    rule = method_named(method, pairing).rule
    if rule is None:
        _require_no_ladder(method, n_temperatures, beta_min, betas, n_exchanges)
        n_temperatures = 1
    if reference is None:
        reference = usual_reference if beta_min is None and betas is None else "uniform"
    n_chains, ladder = resolve_ladder(
        n_chains, n_temperatures, beta_min, betas, usual_beta_min=usual_beta_min
    )
    if n_exchanges is not None:
        n_exchanges = checks.whole_number("n_exchanges", n_exchanges, least=0, most=2**14)
    if rule is None or len(ladder) == 1:
        n_exchanges = 0
    elif n_exchanges is None:
        n_exchanges = rule.default_attempts(len(ladder))
    return ChainSettings(
        method=method,
        n_chains=n_chains,
        betas=ladder,
        reference=checks.choice("reference", reference, ("uniform", "fitted")),
        n_sweeps=checks.whole_number("n_sweeps", n_sweeps, most=2**20),
        n_exchanges=n_exchanges,
        pairing=pairing,
        seed=checks.seed(seed),
    )


def _require_no_ladder(
    method: str, n_temperatures: int | None, beta_min: float | None, betas: Any, n_exchanges: Any
) -> None:
    given = {
        "n_temperatures": n_temperatures not in (None, 1),
        "beta_min": beta_min is not None,
        "betas": betas is not None,
        "n_exchanges": bool(n_exchanges),
    }
    if names := [name for name, present in given.items() if present]:
        raise InputError(
            f"method={method!r} has no temperatures; leave out {' and '.join(names)}, "
            "or use method='mtw'"
        )
