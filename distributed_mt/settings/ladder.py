"""From the options that describe a ladder to its temperatures and its number of chains."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import checks
from ..errors import InputError

DEFAULT_CHAINS = 100
MOST_TEMPERATURES = 4096  # the swap matrix grows with the square
_USUAL_TEMPERATURES = 20
_USUAL_PATH_LENGTH, _USUAL_PATH_END = 10, 0.9


def resolve_ladder(
    n_chains: int | None,
    n_temperatures: int | None,
    beta_min: float | None,
    betas: Any,
    *,
    usual_beta_min: float,
) -> tuple[int, tuple[float, ...]]:
    """The number of chains and the betas, with whatever was left out filled in."""
    if n_chains is not None:
        n_chains = checks.whole_number("n_chains", n_chains, most=2**29)
    if n_temperatures is not None:
        n_temperatures = checks.whole_number(
            "n_temperatures", n_temperatures, most=MOST_TEMPERATURES
        )
    if betas is not None:
        ladder = _checked_betas(betas, n_temperatures, beta_min)
    else:
        lowest = (
            usual_beta_min if beta_min is None else checks.number("beta_min", beta_min, below=1)
        )
        count = n_temperatures or usual_count(n_chains or DEFAULT_CHAINS)
        ladder = tuple(np.linspace(1.0, lowest, count).tolist())
    if n_chains is None:
        n_chains = -(-DEFAULT_CHAINS // len(ladder)) * len(ladder)
    if n_chains % len(ladder):
        raise InputError(_indivisible(n_chains, len(ladder)))
    return n_chains, ladder


def resolve_path(
    n_temperatures: int | None, beta_min: float | None, betas: Any
) -> tuple[float, ...]:
    """The betas of a tempered transition. Their number need not divide the chains."""
    if betas is None and n_temperatures is None:
        n_temperatures = _USUAL_PATH_LENGTH
    _, path = resolve_ladder(None, n_temperatures, beta_min, betas, usual_beta_min=_USUAL_PATH_END)
    if len(path) < 2:
        raise InputError(
            "a tempered transition needs two temperatures or more; give more, or use method='pcd'"
        )
    return path


def divisors(n_chains: int) -> list[int]:
    """The numbers of temperatures that so many chains could have, from 1 up."""
    return [k for k in range(1, min(n_chains, MOST_TEMPERATURES) + 1) if n_chains % k == 0]


def usual_count(n_chains: int) -> int:
    """The number of temperatures while nothing is known of the barrier."""
    counts = divisors(n_chains)[1:]
    if n_chains > 1 and not counts:
        raise InputError(
            f"n_chains={n_chains} cannot be divided into ladders; use n_chains={n_chains + 1}"
        )
    return min(counts or [1], key=lambda count: abs(math.log(count / _USUAL_TEMPERATURES)))


def _indivisible(n_chains: int, count: int) -> str:
    below = n_chains - n_chains % count
    chains = [below, below + count] if below else [count]
    valid = divisors(n_chains)
    counts = [k for k in valid if k < count][-1:] + [k for k in valid if k > count][:1]
    return (
        f"{count} temperatures do not divide n_chains={n_chains}; use "
        + " or ".join(f"n_chains={value}" for value in chains)
        + ", or else "
        + " or ".join(f"n_temperatures={value}" for value in counts)
    )


def _checked_betas(
    betas: Any, n_temperatures: int | None, beta_min: float | None
) -> tuple[float, ...]:
    try:
        values = np.asarray(betas, np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if not (
        values.ndim == 1
        and 0 < len(values) <= MOST_TEMPERATURES
        and values[0] == 1
        and values[-1] >= 0
        and (np.diff(values) < 0).all()
    ):
        raise InputError(
            f"betas must be up to {MOST_TEMPERATURES} numbers that start at 1 and fall strictly, "
            "to no less than 0; give the cold one first, as in [1, 0.9, 0.8]"
        )
    if n_temperatures not in (None, len(values)):
        raise InputError(
            f"betas has {len(values)} values, but n_temperatures={n_temperatures}; "
            "give only one of the two"
        )
    if beta_min is not None and beta_min != values[-1]:
        raise InputError(
            f"betas ends at {values[-1]:g}, but beta_min={beta_min}; give only one of the two"
        )
    return tuple(values.tolist())
