"""The options of `log_partition`, which `log_likelihood` passes on to it."""

# ruff: noqa: RUF009 (`option` and `same_as` return a dataclass field)

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from .chains import ChainOptions
from .common import ClusterOptions, ProgressOptions, SeedOptions
from .declaring import checked_when_read, one_of, option, real, same_as, whole
from .sampling import SamplingInputs


@dataclass(frozen=True, kw_only=True)
class EstimateOptions(SeedOptions):
    """What is summed, and how."""

    data: Any = option(
        None, checked_when_read,
        "Rows that some of the reverse runs start from, and whose means are the base rates that "
        "annealing starts from. Without them, the rates are those stored at training, or else the "
        "model's own. An RBM with no trajectory gets one built from them if temperatures do worse",
        has_flag=False,
    )  # fmt: skip
    clamp: Any = same_as(
        SamplingInputs, "clamp",
        help="One row of units to hold fixed, as for `sample`. The sum is then over the others, "
        "so the result less the whole log Z is the log-probability of the clamped values",
    )  # fmt: skip
    method: str = option(
        "auto", one_of(("auto", "exact", "ais")),
        '"exact", "ais", or "auto", which is exact if the model, or either layer of an RBM, has at '
        "most 2^25 states. Exact sums always run in this process",
    )  # fmt: skip
    tempering: str | None = same_as(
        ChainOptions, "tempering",
        help='Whether annealing goes along the model\'s "trajectory", or through "temperature"',
    )  # fmt: skip
    n_chains: int = option(
        128, whole(least=2, most=2**24), "Independent annealing runs in each direction"
    )
    n_steps: int | None = option(
        None, whole(most=2**28), "Temperatures in each run, with one sweep at every one",
        when_left_out="raised until the bracket meets `tolerance` or `max_sweeps` runs out",
    )  # fmt: skip
    tolerance: float = option(
        0.5, real(positive=True), "The width of bracket to work towards, in nats"
    )
    max_sweeps: int = option(8_000_000, whole(), "The budget, in sweeps of one chain")


@dataclass(frozen=True, kw_only=True)
class PartitionOptions(ProgressOptions, ClusterOptions, EstimateOptions):
    """The options of `log_partition`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cluster is not None and (self.n_workers or 0) > self.n_chains:
            raise InputError(
                f"n_workers={self.n_workers} is more than n_chains={self.n_chains}; lower it"
            )
