"""The options of `sample`, and of the functions that call it."""

# ruff: noqa: RUF009 (`option` and `same_as` return a dataclass field)

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from .chains import ChainOptions
from .common import OutputOptions, PlacementOptions, ProgressOptions, SeedOptions
from .declaring import Options, checked_when_read, one_of, option, real, same_as, whole

DEFAULT_IMPUTING_TEMPERATURES, DEFAULT_CHECKING_TEMPERATURES = 8, 4
DEFAULT_TRAJECTORY_CHAINS, MIN_TRAJECTORY_LADDERS = 1280, 16


def _held_units(name: str, value: Any) -> Any:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{name} is not a mapping; give units' numbers and values, as {{3: 1}}")
    return value


@dataclass(frozen=True, kw_only=True)
class DrawOptions(Options):
    """Which steps give draws. `SampleSettings` inherits every one."""

    n_draws: int = option(1000, whole(), "Draws from each ladder")
    warmup: int = option(500, whole(least=0), "Steps before those that give draws")
    thin: int = option(1, whole(), "Steps per draw")
    keep: str = option(
        "cold", one_of(("cold", "all", "none")),
        'Which chains\' states to keep: "cold", "all" or "none"',
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class SamplingInputs(Options):
    """What to draw and where to start, which are not settings. `sample` gives the exact types."""

    data: Any = option(
        None, checked_when_read,
        "Rows from the modes that the draws must reach, such as those that the model was trained "
        "on. Half the ladders start with one, and an RBM with no trajectory gets one built from "
        "them if temperatures do worse. They do not change what is drawn from",
        flag_help="Rows from the modes that the draws must reach.", metavar="FILE",
    )  # fmt: skip
    init: Any = option(
        None, checked_when_read,
        "Where the chains start: an earlier `final_state`, or visible units as (unit,), "
        "(ladder, unit), (chain, unit) or (ladder, temperature, unit)",
        when_left_out="drawn from the reference",
        flag_help="Rows to start from: one, one per ladder or one per chain.",
    )  # fmt: skip
    clamp: Any = option(
        None, checked_when_read,
        "Visible units to hold fixed: a mapping from names or positions to values; a row with NaN "
        "at the units that stay free; or a table of such rows, which share the ladders equally",
        flag_help="Units to hold fixed, as a=1,b=0, or a file of rows with gaps.", metavar="UNITS",
    )  # fmt: skip
    clamp_hidden: Any = option(
        None, _held_units,
        "An RBM's hidden units to hold fixed: a mapping from their numbers, from 0, to values",
        flag_help="Hidden units to hold fixed, as 3=1,7=0.", metavar="UNITS",
    )  # fmt: skip
    temperature: float = option(
        1.0, real(positive=True),
        "Draw from an RBM's p(v)^(1 / temperature). Below 1, draws are likelier and less varied",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class SampleOptions(
    ProgressOptions, OutputOptions, PlacementOptions, SamplingInputs, DrawOptions, ChainOptions
):
    """The options of `sample`."""


@dataclass(frozen=True, kw_only=True)
class ImputingChainOptions(ChainOptions):
    """The options of the chains that `impute` passes on to `sample`."""

    n_temperatures: int | None = same_as(
        ChainOptions, "n_temperatures", help="The length of a ladder of temperatures",
        when_left_out=DEFAULT_IMPUTING_TEMPERATURES,
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class ImputeOptions(SeedOptions):
    """The options of `impute`, apart from those that it passes on to `sample`."""

    n_ladders: int = option(2, whole(), "Independent ladders for each row that has a gap")
    n_draws: int = same_as(DrawOptions, "n_draws", default=500)
    warmup: int = same_as(DrawOptions, "warmup", default=100)


@dataclass(frozen=True, kw_only=True)
class CheckOptions(SeedOptions):
    """The options of `check_exact`, apart from those that it passes on to `sample`."""

    n_samples: int = option(20_000, whole(least=1000), "Independent draws for each test")
    clamp: Any = same_as(SamplingInputs, "clamp", help="One row of clamped units, as for `sample`")
