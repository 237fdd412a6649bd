"""The settings of a sampling run, and how they follow from the options and the model."""

from __future__ import annotations

from collections.abc import Sized
from dataclasses import dataclass, replace

from ..errors import InputError
from ..kernels import bits
from ..tempering.state import ChainState
from .chains import ChainSettings, allows_trajectory, resolve_chains, resolve_on_trajectory
from .options.chains import ChainOptions
from .options.sampling import (
    DEFAULT_TRAJECTORY_CHAINS,
    MIN_TRAJECTORY_LADDERS,
    DrawOptions,
    SampleOptions,
)

_MAX_GROUPS, _MIN_GROUPS, _MIN_GROUPS_PER_CLAMP = 1024, 64, 16
_MAX_SUMS = 1 << 19  # groups × bits. Each takes up to 80 bytes, with those of earlier batches
_MAX_SMALL_MODEL_WEIGHTS = 50_000  # up to here, a sweep costs little more than its exchanges


@dataclass(frozen=True, kw_only=True)
class SampleSettings(DrawOptions, ChainSettings):
    """The resolved settings of a sampling run.

    Attributes:
        first_step: The number of the first step, which is 0 unless `init` is a `final_state`.
        n_clamps: The rows of a table of clamps, or 0 if there is none, or just one bare row.
        most_groups: Each clamp's ladders are summed in up to this many groups, to compare them.
        pools_at_random: Whether ladders that share a group are chosen at random, or else in turn.
    """

    first_step: int
    n_clamps: int
    most_groups: int
    pools_at_random: bool = True

    @property
    def n_groups(self) -> int:
        """The groups in which ladders are summed. Their number is a multiple of the clamps."""
        return min(self.n_ladders, self.most_groups * max(1, self.n_clamps))

    @property
    def warm_step(self) -> int:
        """The first step after warm-up."""
        return self.first_step + self.warmup

    @property
    def sweeps_per_chain(self) -> int:
        """The length of the run, with its warm-up."""
        return (self.warmup + self.n_draws * self.thin) * self.n_sweeps

    @property
    def n_kept_temperatures(self) -> int:
        """How many of a ladder's chains a draw holds."""
        return {"none": 0, "cold": 1, "all": self.n_temperatures}[self.keep]

    def bytes_per_draw(self, n_words: int) -> int:
        """The memory that one draw of every ladder takes, if a visible layer takes `n_words`."""
        return self.n_ladders * self.n_kept_temperatures * 8 * (n_words + 2)

    def draws_before(self, step: int) -> int:
        """How many draws the steps before `step` give."""
        return max(0, step - self.warm_step) // self.thin


def resolve_sampling(
    options: SampleOptions,
    shape: tuple[int, int],
    *,
    default_reference: str,
    start: ChainState | Sized | None,
    n_clamps: int,
    n_rungs: int,
) -> SampleSettings:
    """Refuse options that contradict each other, and fill in those that were left out.

    Args:
        options: An option is None if it was left out.
        shape: The model's visible bits and hidden units.
        default_reference: The reference that suits this kind of model.
        start: The chains or the rows that `init` gives.
        n_clamps: The rows of a table of clamps, or 0.
        n_rungs: The length of a ladder on the model's trajectory, which is 1 if it has none.
    """
    if is_on_trajectory(options, n_rungs, start):
        if isinstance(start, ChainState) and options.n_chains is None:
            options = replace(options, n_chains=start.from_hot.size)
        n_ladders = max(MIN_TRAJECTORY_LADDERS, DEFAULT_TRAJECTORY_CHAINS // n_rungs)
        chains = resolve_on_trajectory(options, n_rungs, n_ladders)
        chains = _shared_among(n_clamps, chains, may_add_chains=True)
    else:
        chains = _on_temperatures(options, shape, default_reference, start, n_clamps)
    return SampleSettings(
        **chains.arguments(),
        **options.values_of(DrawOptions),
        first_step=start.step if isinstance(start, ChainState) else 0,
        n_clamps=n_clamps,
        most_groups=_groups_per_clamp(shape[0], max(1, n_clamps)),
    )


def _groups_per_clamp(n_bits: int, n_clamps: int) -> int:
    affordable = min(_MAX_GROUPS, _MAX_SUMS // (n_clamps * bits.WORD * bits.words(n_bits)))
    return max(affordable, _MIN_GROUPS // n_clamps, _MIN_GROUPS_PER_CLAMP)


def is_on_trajectory(
    options: ChainOptions, n_rungs: int, start: ChainState | Sized | None = None
) -> bool:
    """By default, whether there is a trajectory, and no option or `start` is for temperatures."""
    if options.tempering == "trajectory":
        resolve_chains(options)  # it refuses options that contradict this one
        if n_rungs == 1:
            raise InputError(
                "tempering='trajectory' needs a model that has one, as from train; leave it out, "
                "or give an RBM data to build one from"
            )
        return True
    fits = len(start.betas) == n_rungs if isinstance(start, ChainState) else len(start or ()) <= 1
    return n_rungs > 1 and fits and allows_trajectory(options)


def could_be_on_trajectory(options: ChainOptions, start: ChainState | Sized | None) -> bool:
    """Whether a trajectory of the right length would be used, if the model had one."""
    n_rungs = len(start.betas) if isinstance(start, ChainState) else 2
    return is_on_trajectory(options, n_rungs, start)


def _on_temperatures(
    options: SampleOptions,
    shape: tuple[int, int],
    default_reference: str,
    start: ChainState | Sized | None,
    n_clamps: int,
) -> ChainSettings:
    if isinstance(start, ChainState):
        options = _sized_like(start, options)
    chains = resolve_chains(options, default_reference=default_reference)
    if isinstance(start, ChainState):
        has_same_ends = (len(start.betas), start.betas[-1]) == (len(chains.betas), chains.beta_min)
        if chains.is_tuned and has_same_ends:
            chains = replace(chains, betas=start.betas)
    elif chains.tunes_length and start is not None and len(start) > 1:
        chains = replace(chains, tuning="spacing")  # the rows may be one for each ladder
    elif chains.tunes_length and options.n_chains is None:
        chains = replace(chains, n_chains=_default_chains(*shape))
    return _shared_among(n_clamps, chains, may_add_chains=options.n_chains is None)


def _sized_like(start: ChainState, options: SampleOptions) -> SampleOptions:
    """`options`, with the numbers of chains and temperatures of `start` where none were given."""
    if options.n_temperatures is None and options.betas is None and options.method != "gibbs":
        options = replace(options, n_temperatures=len(start.betas))
    return replace(options, n_chains=options.n_chains or start.from_hot.size)


def _default_chains(n_bits: int, n_hidden: int) -> int:
    """Enough for several ladders of whatever length is needed, and a number with many divisors."""
    return 1200 if n_bits * (n_hidden or n_bits) <= _MAX_SMALL_MODEL_WEIGHTS else 360


def _shared_among(n_clamps: int, chains: ChainSettings, *, may_add_chains: bool) -> ChainSettings:
    """`chains`, with as many more ladders as give each clamp the same number."""
    if not n_clamps or not chains.n_ladders % n_clamps:
        return chains
    enough = -(-chains.n_ladders // n_clamps) * n_clamps * chains.n_temperatures
    if not may_add_chains:
        raise InputError(
            f"the {n_clamps} rows of clamp cannot share {chains.n_ladders} ladders equally; use "
            f"n_chains={enough}, n_temperatures={chains.n_temperatures}"
        )
    return replace(chains, n_chains=enough)
