"""The settings that training and sampling share, and how they follow from the options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from .. import checks
from ..errors import InputError
from ..storage.settings_migrations import migrated_settings
from ..tempering.methods import method_named
from .ladder import resolve_ladder, resolve_transition
from .options.chains import DEFAULT_PAIRING, ChainOptions


@dataclass(frozen=True, kw_only=True)
class ChainSettings(ChainOptions):
    """Everything that decides how the chains move, with no option left open.

    It inherits every option. Those that are repeated here lose their default and their None.

    Attributes:
        n_temperatures, beta_min, tune: These follow from `betas`, `path` and `tuning`.
        tuning: What follows the chains' statistics: "nothing", the "spacing" of the betas, or the
            whole "ladder" with their number. `betas` is then the ladder as it stands.
        exchanges_follow: Whether `n_exchanges` is the method's default for that ladder.
        path: The betas of tempered transitions, whose chains are all cold between steps.
    """

    seed: int = field()
    tempering: str = field()
    n_chains: int = field()
    n_temperatures: int = field(init=False)
    beta_min: float = field(init=False)
    betas: tuple[float, ...] = field()
    reference: str = field()
    tune: bool = field(init=False)
    n_exchanges: int = field()
    n_weighings: int = field()
    tuning: str
    exchanges_follow: bool
    path: tuple[float, ...]

    def __post_init__(self) -> None:
        """Fill in the derived fields. The options were checked before they were resolved."""
        object.__setattr__(self, "n_temperatures", len(self.betas))
        object.__setattr__(self, "beta_min", (self.path or self.betas)[-1])
        object.__setattr__(self, "tune", self.is_tuned)

    @classmethod
    def from_stored(cls, description: Mapping[str, Any]) -> Self:
        """The settings in a run's settings file, of any version.

        An option that is newer than the file takes its default, unless a migration gives a value.
        """
        derived = {entry.name for entry in fields(cls) if not entry.init}
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in migrated_settings(description).items()
            if name not in derived
        }
        return cls(**values)

    @property
    def n_ladders(self) -> int:
        """The number of independent ladders."""
        return self.n_chains // len(self.betas)

    @property
    def is_on_trajectory(self) -> bool:
        """Whether the rungs are earlier models. `betas` then only label them, from 1 to 0."""
        return self.tempering == "trajectory"

    @property
    def is_tuned(self) -> bool:
        """Whether the spacing of the betas follows the chains' statistics."""
        return self.tuning != "nothing"

    @property
    def tunes_length(self) -> bool:
        """Whether the number of temperatures follows the chains' statistics."""
        return self.tuning == "ladder"

    def on_ladder(self, betas: tuple[float, ...]) -> Self:
        """These settings, once tuning has arrived at `betas`."""
        if not self.exchanges_follow:
            return replace(self, betas=betas)
        n_exchanges = _default_exchanges(self.method, self.pairing, len(betas))
        return replace(self, betas=betas, n_exchanges=n_exchanges)

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments that give these settings, to build a subclass from."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.init}


def resolve_chains(
    options: ChainOptions,
    *,
    default_beta_min: float = 0.0,
    default_reference: str = "fitted",
    default_weighings: int = 1,
) -> ChainSettings:
    """Refuse options that contradict each other, and fill in those that were left out."""
    _require_consistent(options)
    pairing = (options.pairing or DEFAULT_PAIRING) if options.method == "pt" else None
    method = method_named(options.method, pairing)
    has_no_beta = options.beta_min is None and options.betas is None
    tunes = has_no_beta if options.tune is None else options.tune
    if method.rule is None:  # each chain is a ladder of one temperature
        one_temperature = ChainOptions(n_chains=options.n_chains, n_temperatures=1)
        n_chains, betas = resolve_ladder(one_temperature, default_beta_min)
    else:
        n_chains, betas = resolve_ladder(options, default_beta_min)
    tuning = "ladder" if options.n_temperatures is None else "spacing"
    n_exchanges = options.n_exchanges
    if n_exchanges is None or len(betas) == 1:
        n_exchanges = _default_exchanges(options.method, pairing, len(betas))
    n_weighings = default_weighings if options.method == "mtw" and tunes else 1
    given: dict[str, Any] = {**options.values_of(ChainOptions), "betas": betas}
    del given["n_temperatures"], given["beta_min"], given["tune"]  # the settings derive these
    unresolved = ChainSettings(
        **given,
        tuning=tuning if tunes and len(betas) > 1 else "nothing",
        exchanges_follow=options.n_exchanges is None,
        path=resolve_transition(options) if method.has_path else (),
    )
    return replace(
        unresolved,
        seed=checks.seed(options.seed),
        tempering="temperature",
        n_chains=n_chains,
        reference=options.reference or (default_reference if has_no_beta else "uniform"),
        pairing=pairing,
        n_exchanges=n_exchanges,
        n_weighings=options.n_weighings or n_weighings,
    )


def allows_trajectory(options: ChainOptions) -> bool:
    """Whether nothing in the options asks for temperatures, or for no tempering at all."""
    exchanges = method_named(options.method, options.pairing).rule is not None
    return exchanges and options.tempering != "temperature" and not _ladder_options(options)


def resolve_on_trajectory(
    options: ChainOptions, n_rungs: int, default_ladders: int
) -> ChainSettings:
    """Chains on ladders of `n_rungs`. Their number is rounded up to fill the last ladder."""
    n_ladders = -(-options.n_chains // n_rungs) if options.n_chains else default_ladders
    evenly = {"n_chains": n_ladders * n_rungs, "n_temperatures": n_rungs, "beta_min": 0.0}
    given: dict[str, Any] = {**options.values_of(ChainOptions), **evenly, "tempering": None}
    chains = resolve_chains(ChainOptions(**given))
    return replace(chains, tempering="trajectory")


def _ladder_options(options: ChainOptions) -> list[str]:
    names = ("betas", "beta_min", "n_temperatures", "reference", "tune")
    return [name for name in names if getattr(options, name) is not None]


def _default_exchanges(method: str, pairing: str | None, n_temperatures: int) -> int:
    rule = method_named(method, pairing).rule
    return 0 if rule is None or n_temperatures == 1 else rule.default_attempts(n_temperatures)


def _require_consistent(options: ChainOptions) -> None:
    name, method = options.method, method_named(options.method, options.pairing)
    if options.pairing is not None and name != "pt":
        raise InputError(f"pairing={options.pairing!r} applies only to method='pt'; leave it out")
    if method.has_path:
        _refuse_given(name, "makes no exchanges", n_exchanges=bool(options.n_exchanges))
        _refuse_given(name, "keeps its temperatures as they are", tune=bool(options.tune))
    elif method.rule is None:
        _refuse_given(
            name,
            "has no temperatures",
            n_temperatures=options.n_temperatures not in (None, 1),
            beta_min=options.beta_min is not None,
            betas=options.betas is not None,
            n_exchanges=bool(options.n_exchanges),
        )
    if options.tempering == "trajectory":
        _refuse_given(name, "does not exchange", tempering=method.rule is None)
        if names := _ladder_options(options):
            raise InputError(
                f"tempering='trajectory' has no temperatures; leave out {' and '.join(names)}, or "
                "use tempering='temperature'"
            )
    if options.tune and options.betas is not None:
        raise InputError("tune=True would move the betas that were given; leave one of the two out")
    if options.n_weighings is not None and name != "mtw":
        raise InputError("n_weighings applies only to method='mtw'; leave it out")


def _refuse_given(method: str, reason: str, **is_given: bool) -> None:
    if names := [name for name in is_given if is_given[name]]:
        raise InputError(
            f"method={method!r} {reason}; leave out {' and '.join(names)}, or use method='mtw'"
        )
