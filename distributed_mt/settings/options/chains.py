"""The options that say how chains move, which training and sampling share."""

# ruff: noqa: RUF009 (`option` and `same_as` return a dataclass field)

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ... import checks
from ...errors import InputError
from .common import SeedOptions
from .declaring import one_of, option, real, whole

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

TRAINING_METHODS = ("mtw", "mt", "pt", "pcd", "cd", "fpcd", "tt")
SAMPLING_METHODS = ("mtw", "mt", "pt", "gibbs")
DEFAULT_CHAINS = 100
DEFAULT_TEMPERATURES = 20
DEFAULT_PAIRING = "alternating"
MAX_TEMPERATURES = 4096  # the swap matrix grows with the square


def checked_betas(name: str, value: Any) -> tuple[float, ...]:
    """A ladder, from the cold end down."""
    import numpy as np

    try:
        betas = np.asarray(value, np.float64)
    except (TypeError, ValueError):
        betas = np.empty(0)
    if not (
        betas.ndim == 1
        and 0 < len(betas) <= MAX_TEMPERATURES
        and betas[0] == 1
        and betas[-1] >= 0
        and (np.diff(betas) < 0).all()
    ):
        raise InputError(
            f"{name} must be up to {MAX_TEMPERATURES} numbers that start at 1 and fall strictly, "
            "to no less than 0; give the cold one first, as in [1, 0.9, 0.8]"
        )
    return tuple(betas.tolist())


def _sampling_method(name: str, value: Any) -> str:
    if isinstance(value, str) and value in TRAINING_METHODS and value not in SAMPLING_METHODS:
        raise InputError(f"{name}={value!r} only trains; choose from {', '.join(SAMPLING_METHODS)}")
    return checks.choice(name, value, SAMPLING_METHODS)


@dataclass(frozen=True, kw_only=True)
class ChainOptions(SeedOptions):
    """The method and its ladder, as sampling describes them. None means "left out"."""

    method: str = option("mtw", _sampling_method, '"mtw", "mt", "pt", or "gibbs" for no tempering')
    tempering: str | None = option(
        None, one_of(("trajectory", "temperature")),
        'What the rungs of a ladder are: the earlier models of the "trajectory", or the model at '
        'each "temperature". Any of `betas`, `beta_min`, `n_temperatures`, `reference` and `tune` '
        'implies "temperature"',
        when_left_out='"trajectory" if the model has one',
    )  # fmt: skip
    n_chains: int | None = option(
        None, whole(most=2**29), "All chains, over all temperatures",
        when_left_out=f"about {DEFAULT_CHAINS}, or more for a ladder that tunes its length or "
        "follows a trajectory",
    )  # fmt: skip
    n_temperatures: int | None = option(
        None, whole(most=MAX_TEMPERATURES), "The length of a ladder, which must divide `n_chains`",
        when_left_out=f"tuned, or else the divisor nearest to {DEFAULT_TEMPERATURES}",
    )  # fmt: skip
    beta_min: float | None = option(
        None, real(below=1), "The hottest inverse temperature", when_left_out=0
    )
    betas: ArrayLike | None = option(
        None, checked_betas, "Every inverse temperature of the ladder, falling from 1",
        metavar="1,X,...",
    )  # fmt: skip
    reference: str | None = option(
        None, one_of(("uniform", "fitted")),
        'The distribution at beta = 0: "uniform", or "fitted" to the base rates that training '
        "stored or else to the model's own",
        when_left_out='"fitted" for an RBM unless `beta_min` or `betas` is given, else "uniform"',
    )  # fmt: skip
    tune: bool | None = option(
        None, checks.switch,
        "Whether warm-up fits the ladder to the model, in whatever was not given. Without tuning, "
        "the betas are evenly spaced",
        when_left_out="yes, unless `beta_min` or `betas` is given",
    )  # fmt: skip
    n_sweeps: int = option(1, whole(most=2**20), "Gibbs sweeps per step")
    n_exchanges: int | None = option(
        None, whole(least=0, most=2**14),
        "Exchange attempts per ladder and step. With alternating pairs, an attempt covers every "
        "other pair",
        when_left_out="one per temperature, or 1 with alternating pairs",
    )  # fmt: skip
    n_weighings: int | None = option(
        None, whole(most=2**14),
        'For "mtw": how many times in a step\'s exchanges the weights of eq. 6 are taken, to be '
        "averaged",
        when_left_out=1,
    )  # fmt: skip
    pairing: str | None = option(
        None, one_of(("alternating", "random")),
        'For "pt": "alternating" pairs, or "random" ones as in the paper',
        when_left_out=DEFAULT_PAIRING,
    )  # fmt: skip
