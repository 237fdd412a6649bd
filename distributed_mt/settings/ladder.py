"""From the options that describe a ladder to its temperatures and its number of chains."""

from __future__ import annotations

import math

import numpy as np

from ..errors import InputError
from .options.chains import (
    DEFAULT_CHAINS,
    DEFAULT_TEMPERATURES,
    MAX_TEMPERATURES,
    ChainOptions,
    checked_betas,
)
from .options.training import DEFAULT_TRANSITION_BETA_MIN, DEFAULT_TRANSITION_LENGTH


def resolve_ladder(options: ChainOptions, default_beta_min: float) -> tuple[int, tuple[float, ...]]:
    """The number of chains and the betas, with whatever was left out filled in."""
    betas = _given_betas(options)
    if betas is None:
        count = options.n_temperatures or default_temperatures(options.n_chains or DEFAULT_CHAINS)
        betas = _evenly_spaced(count, options.beta_min, default_beta_min)
    n_chains = options.n_chains or -(-DEFAULT_CHAINS // len(betas)) * len(betas)
    if n_chains % len(betas):
        raise InputError(_indivisible_message(n_chains, len(betas)))
    return n_chains, betas


def resolve_transition(options: ChainOptions) -> tuple[float, ...]:
    """The betas of a tempered transition. Their number need not divide the chains."""
    count = options.n_temperatures or DEFAULT_TRANSITION_LENGTH
    betas = _given_betas(options) or _evenly_spaced(
        count, options.beta_min, DEFAULT_TRANSITION_BETA_MIN
    )
    if len(betas) < 2:
        raise InputError(
            "a tempered transition needs two temperatures or more; give more, or use method='pcd'"
        )
    return betas


def divisors(n_chains: int) -> list[int]:
    """The numbers of temperatures that so many chains could have, from 1 up."""
    return [k for k in range(1, min(n_chains, MAX_TEMPERATURES) + 1) if n_chains % k == 0]


def default_temperatures(n_chains: int) -> int:
    """The default number of temperatures, while nothing is known of the barrier."""
    counts = divisors(n_chains)[1:]
    if n_chains > 1 and not counts:
        raise InputError(
            f"n_chains={n_chains} cannot be divided into ladders; use n_chains={n_chains + 1}"
        )
    return min(counts or [1], key=lambda count: abs(math.log(count / DEFAULT_TEMPERATURES)))


def _indivisible_message(n_chains: int, count: int) -> str:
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


def _evenly_spaced(count: int, beta_min: float | None, default: float) -> tuple[float, ...]:
    return tuple(np.linspace(1.0, default if beta_min is None else beta_min, count).tolist())


def _given_betas(options: ChainOptions) -> tuple[float, ...] | None:
    """The option `betas`, which must agree with `n_temperatures` and `beta_min`."""
    if options.betas is None:
        return None
    betas = checked_betas("betas", options.betas)
    if options.n_temperatures not in (None, len(betas)):
        raise InputError(
            f"betas has {len(betas)} values, but n_temperatures={options.n_temperatures}; "
            "give only one of the two"
        )
    if options.beta_min not in (None, betas[-1]):
        raise InputError(
            f"betas ends at {betas[-1]:g}, but beta_min={options.beta_min}; "
            "give only one of the two"
        )
    return betas
