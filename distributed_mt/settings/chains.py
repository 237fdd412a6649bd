"""The settings that training and sampling share."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

from .. import checks
from ..errors import InputError
from ..tempering.methods import PAIRINGS, TRAINING_METHODS, method_named
from .ladder import resolve_ladder, resolve_path


@dataclass(frozen=True, kw_only=True)
class ChainSettings:
    """Everything that decides how the chains move, with no default left open.

    Attributes:
        tuning: What follows the chains' statistics: "nothing", the "spacing" of the betas, or the
            whole "ladder" with their number. `betas` is then the ladder as it stands.
        exchanges_follow: Whether `n_exchanges` is the method's usual number for that ladder.
        n_weighings: How many times in a step's exchanges MTw takes the weights that it averages.
        path: The betas of tempered transitions, whose chains are all cold between steps.
    """

    method: str
    n_chains: int
    betas: tuple[float, ...]
    reference: str
    n_sweeps: int
    n_exchanges: int
    pairing: str | None
    seed: int
    tuning: str = "nothing"
    exchanges_follow: bool = False
    n_weighings: int = 1
    path: tuple[float, ...] = ()

    @property
    def n_temperatures(self) -> int:
        """The length of a ladder."""
        return len(self.betas)

    @property
    def n_ladders(self) -> int:
        """The number of independent ladders."""
        return self.n_chains // len(self.betas)

    @property
    def is_tuned(self) -> bool:
        """Whether the spacing of the betas follows the chains' statistics."""
        return self.tuning != "nothing"

    @property
    def tunes_length(self) -> bool:
        """Whether the number of temperatures does too."""
        return self.tuning == "ladder"

    def on_ladder(self, betas: tuple[float, ...]) -> Self:
        """These settings, once tuning has arrived at `betas`."""
        rule = method_named(self.method, self.pairing).rule
        if rule is None or not self.exchanges_follow:
            return replace(self, betas=betas)
        attempts = rule.default_attempts(len(betas)) if len(betas) > 1 else 0
        return replace(self, betas=betas, n_exchanges=attempts)


def resolve_chains(
    *,
    methods: Collection[str],
    usual_beta_min: float,
    usual_reference: str = "fitted",
    usual_weighings: int = 1,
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
    tune: bool | None = None,
    n_weighings: int | None = None,
) -> ChainSettings:
    """Check the user's options, and fill in those left out."""
    if isinstance(method, str) and method in TRAINING_METHODS and method not in methods:
        raise InputError(f"method={method!r} only trains; choose from {', '.join(methods)}")
    checks.choice("method", method, methods)
    if method == "pt":
        pairing = checks.choice("pairing", "alternating" if pairing is None else pairing, PAIRINGS)
    elif pairing is not None:
        raise InputError(f"pairing={pairing!r} applies only to method='pt'; leave it out")
    chosen, path = method_named(method, pairing), tuple[float, ...]()
    rule, is_open = chosen.rule, beta_min is None and betas is None
    if reference is None:
        reference = usual_reference if is_open else "uniform"
    if chosen.has_path:
        _require_none(method, "makes no exchanges", n_exchanges=bool(n_exchanges))
        _require_none(method, "keeps its temperatures as they are", tune=bool(tune))
        path = resolve_path(n_temperatures, beta_min, betas)
        n_temperatures, beta_min, betas = 1, None, None
    elif rule is None:
        _require_none(
            method,
            "has no temperatures",
            n_temperatures=n_temperatures not in (None, 1),
            beta_min=beta_min is not None,
            betas=betas is not None,
            n_exchanges=bool(n_exchanges),
        )
        n_temperatures = 1
    tunes = is_open if tune is None else checks.switch("tune", tune)
    if tunes and betas is not None:
        raise InputError("tune=True would move the betas that were given; leave one of the two out")
    tuning = "nothing" if not tunes else "ladder" if n_temperatures is None else "spacing"
    if n_weighings is None:
        n_weighings = usual_weighings if method == "mtw" and tunes else 1
    elif method != "mtw":
        raise InputError("n_weighings applies only to method='mtw'; leave it out")
    exchanges_follow = n_exchanges is None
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
        tuning=tuning if len(ladder) > 1 else "nothing",
        exchanges_follow=exchanges_follow,
        n_weighings=checks.whole_number("n_weighings", n_weighings, most=2**14),
        path=path,
    )


def _require_none(method: str, reason: str, **given: bool) -> None:
    if names := [name for name, present in given.items() if present]:
        raise InputError(
            f"method={method!r} {reason}; leave out {' and '.join(names)}, or use method='mtw'"
        )
