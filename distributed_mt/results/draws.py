"""The result of sampling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..data import Data, row_chunks
from ..errors import InputError
from ..evaluation.estimate import Estimate
from ..kernels.jit import Array
from ..models.ising import Ising
from ..models.model import Model
from ..models.rows import to_data
from ..settings.sampling import SampleSettings
from ..tempering.diagnostics import Diagnostics
from ..tempering.state import ChainState
from . import arviz_layout
from .estimates import Sums
from .evidence import Coverage, Evidence
from .recording import DrawBlock
from .summary import chain_lines, time_lines
from .tallies import Lowest
from .timing import Timing
from .verdict import judge
from .weighted_rows import WeightedRows

_VALUES_PER_BATCH = 1 << 21


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Draws:
    """Draws from a model. Draws that are stored in a folder are read only when they are asked for.

    States are int8: 0 or 1, -1 or +1, or positions in the model's alphabet. Those of Gaussian
    units are float32. With a table of clamps, ladder l holds row l of it, modulo their number, and
    every estimate gains a first axis for the rows.

    Attributes:
        model: The model that was sampled.
        settings: The settings, with every default resolved and the ladder as it was tuned.
        diagnostics: The exchanges after warm-up.
        final_state: Where the chains ended. Pass it as `init` to go on from there.
        timing: Where the time went.
        status: One of the values of `Run.status`.
        out: The run's folder, if it has one.
    """

    model: Model
    settings: SampleSettings
    diagnostics: Diagnostics
    final_state: ChainState
    timing: Timing
    status: str
    out: str | None
    _layout: str | None
    _sums: Sums
    _log_partition_at_zero: float
    _lowest: Lowest | None
    _blocks: Sequence[Callable[[], DrawBlock]]

    def __repr__(self) -> str:
        size = f"{self.n_draws} draws from each of {self.settings.n_ladders} ladders"
        return f"Draws({self.model}, {self.settings.method}, {size}, {self.status})"

    @property
    def n_draws(self) -> int:
        """Draws per ladder so far."""
        return self.settings.draws_before(self.final_state.step)

    @property
    def betas(self) -> Array:
        """(temperature,), coldest first."""
        return np.array(self.settings.betas)

    @cached_property
    def states(self) -> Array:
        """(ladder, draw, unit): the cold chain's visible units."""
        return self._unpack(self._gather("states", "cold", lambda block: block.visible[:, :, 0]))

    @cached_property
    def energies(self) -> Array:
        """(ladder, draw): the cold chain's energy, which for an RBM is E(v, h).

        With continuous units or a temperature, it is the free energy F(v).
        """
        return self._gather("energies", "cold", lambda block: block.energies[:, :, 0])

    @cached_property
    def all_states(self) -> Array:
        """(ladder, draw, temperature, unit). Needs `keep="all"`."""
        return self._unpack(self._gather("all_states", "all", lambda block: block.visible))

    @cached_property
    def all_energies(self) -> Array:
        """(ladder, draw, temperature). Needs `keep="all"`."""
        return self._gather("all_energies", "all", lambda block: block.energies)

    @cached_property
    def weights(self) -> Array:
        """(ladder, draw, temperature): the weights of `all_states`, which sum to 1 in each draw."""
        return self._gather("weights", "all", lambda block: block.weights)

    @property
    def doubts(self) -> list[str]:
        """Each sign that the draws should not be trusted, in words, with what to do about it."""
        return judge(self._evidence).doubts

    @cached_property
    def log_partition(self) -> Estimate | None:
        """The ladder's own estimate of log Z, to check `dmt.log_partition` against.

        It is None unless the ladder reaches β = 0 and had a warm-up, or with a table of clamps.
        """
        if (estimate := self._ladder_log_partition) is None:
            return None
        return replace(estimate, reliable=estimate.reliable and not self.doubts)

    @property
    def lowest_state(self) -> Array:
        """(unit,): the state of lowest energy that any chain had after any step. Not for RBMs."""
        return self._by_clamp(self._lowest_states())

    @property
    def lowest_energy(self) -> Array:
        """The energy of `lowest_state`."""
        states = self._lowest_states()
        if isinstance(self.model, Ising):  # free of the sweeps' rounding
            return self._by_clamp(self.model.energy(states))
        assert self._lowest is not None
        return self._by_clamp(self._lowest.energies.min(keepdims=True))

    def mean(self) -> Array:
        """The visible units' means by the method's estimator, (unit,), from no kept draws.

        For categorical units it is the share of each state, (unit, state).
        """
        return self._estimate(self._sums.mean)

    def standard_error(self) -> Array:
        """The standard error of each of `mean()`, from how ladders and batches differ."""
        return self._estimate(self._sums.standard_error)

    def ess(self) -> Array:
        """For each of `mean()`, how many independent draws would do as well. NaN if constant."""
        return self._estimate(self._sums.ess)

    def r_hat(self) -> Array:
        """For each of `mean()`, the ladders' split R-hat: 1 if they agree. NaN if constant."""
        return self._estimate(self._sums.r_hat)

    def expectation(self, function: Callable[[Array], ArrayLike]) -> Array:
        """The mean of a function of the visible units, by the method's estimator.

        `function` takes states, (rows, unit), and returns one result per row, (rows, ...).
        MTw weighs every temperature, so it needs `keep="all"`.
        """
        weighted = self.settings.method == "mtw" and self.settings.n_temperatures > 1
        self._require("expectation", "all" if weighted else "cold")
        totals: list[Any] = [np.float64(0)] * self._sums.n_clamps
        batch_size, rows = 2, WeightedRows(self._blocks)
        while batch := rows.take(batch_size):
            visible, weights, ladders = batch
            states = self._unpack(visible).astype(np.result_type(self.model.coding.dtype, np.int64))
            values = np.asarray(function(states))
            if values.shape[:1] != (len(states),):
                raise InputError(
                    f"the function turned states of shape {states.shape} into {values.shape}; "
                    "make it return one result per row, as lambda v: v.sum(axis=1) does"
                )
            clamps = ladders % len(totals)
            for clamp in np.unique(clamps):
                at = slice(None) if len(totals) == 1 else clamps == clamp
                totals[clamp] = totals[clamp] + np.einsum("r,r...->...", weights[at], values[at])
            batch_size = max(2, _VALUES_PER_BATCH // max(values[0].size, self.model.coding.n_bits))
        return self._by_clamp(np.array(totals) / self._sums.draws_per_clamp)

    def to_data(self) -> Data:
        """The cold states as rows, ladder by ladder, with the model's names and alphabet."""
        return to_data(self.model, self.states)

    def to_xarray(self) -> Any:
        """The cold states and energies as an `xarray.Dataset` for ArviZ. A ladder is a chain."""
        return arviz_layout.to_xarray(
            self.states, self.energies, columns=self.model.columns,
            alphabet=self.model.coding.alphabet, n_clamps=self.settings.n_clamps,
            attrs={"method": self.settings.method, "betas": self.settings.betas},
        )  # fmt: skip

    def summary(self) -> str:
        """A few lines on the draws, the mixing and where the time went."""
        headline = (
            f"Sampled: {self.model} by {self.settings.method}, {self.n_draws:,} draws from each "
            f"of {self.settings.n_ladders:,} ladder{'s' * (self.settings.n_ladders > 1)}, "
            f"{self.status}"
        )
        could_use_ladders = self._layout != "ladders" and self.settings.n_ladders > 1
        n_steps = self.final_state.step - self.settings.first_step
        times = time_lines(self.timing, could_use_ladders=could_use_ladders, n_steps=n_steps)
        lines = [headline, *chain_lines(self.settings, self.diagnostics)]
        if (r_hats := self._evidence.r_hats).size:
            lines.append(
                f"Means:   standard errors up to {np.nanmax(self.standard_error()):.2g}, median "
                f"ESS {np.nanmedian(self.ess()):,.0f}, R-hat up to {r_hats.max():.3f}"
            )
        if self.log_partition is not None:
            lines.append(f"log Z:   {self.log_partition}")
        if self._lowest is not None and not self.settings.n_clamps:
            lines.append(f"Lowest:  energy {self.lowest_energy:.9g}")
        verdict = judge(self._evidence)
        lines += [f"Doubt:   {doubt}" for doubt in verdict.doubts]
        lines += [f"Caveat:  {caveat}" for caveat in verdict.caveats]
        return "\n".join(lines + times)

    @cached_property
    def _ladder_log_partition(self) -> Estimate | None:
        if self.final_state.levels is None or not self.n_draws:
            return None
        return self._sums.log_partition(self.final_state.levels, self._log_partition_at_zero)

    @property
    def _coverage(self) -> Coverage | None:
        if (phases := self._sums.phases) is None or not self.n_draws:
            return None
        return Coverage(
            phases=phases, visits=self._sums.visits(), log_partition=self._ladder_log_partition
        )

    @cached_property
    def _evidence(self) -> Evidence:
        """What the verdict rests on: all the steps after warm-up."""
        r_hats = self._sums.r_hat() if self.n_draws else np.empty(0)
        return Evidence(
            settings=self.settings,
            status=self.status,
            diagnostics=self.diagnostics,
            length=self.n_draws,
            period="after warm-up",
            period_share=self.diagnostics.n_steps / max(1, self.final_state.step),
            returns=self.diagnostics.returns,
            acceptance=self.diagnostics.acceptance,
            hot_beta=self.settings.betas[-1],
            r_hats=r_hats[~np.isnan(r_hats)],
            coverage=self._coverage,
        )

    def _estimate(self, estimate: Callable[[], Array]) -> Array:
        self._require("mean", "none")
        return self._by_clamp(estimate())

    def _by_clamp(self, results: Array) -> Array:
        return results if self.settings.n_clamps else results[0]

    def _lowest_states(self) -> Array:
        if self.model.n_hidden:
            raise InputError(
                "the lowest state is not tracked for an RBM; search its states instead"
            )
        if self._lowest is None:
            raise InputError("this run has made no steps yet; let it go on, or resume it")
        count = self._sums.n_clamps
        return self._unpack(self._lowest.best(count, count).states)

    def _latest_cold(self) -> tuple[Array, Array]:
        """Packed cold states and energies, (draw, ladder, …), from memory or the last files."""
        blocks = (load() for load in (self._blocks if self.out is None else self._blocks[-4:]))
        states, energies = zip(
            *((x.visible[:, :, 0], x.energies[:, :, 0]) for x in blocks), strict=True
        )
        return np.concatenate(states), np.concatenate(energies)

    def _some_packed(self, count: int, *, repeats: bool = True) -> Array:
        """`count` cold states, spread over the latest. Without `repeats`, there may be fewer."""
        pool = self._latest_cold()[0] if self._blocks else self.final_state.packed[None, :, 0]
        size = pool.shape[0] * pool.shape[1]
        picks = np.linspace(0, size - 1, count if repeats else min(count, size)).astype(np.int64)
        return pool[picks % len(pool), picks // len(pool)]

    def _require(self, name: str, keep: str) -> None:
        levels = ("none", "cold", "all")
        if levels.index(self.settings.keep) < levels.index(keep):
            raise InputError(
                f"{name} needs more than keep={self.settings.keep!r} kept for "
                f"method={self.settings.method!r}; sample with keep={keep!r}"
            )
        if not self.n_draws:
            raise InputError("this run has no draws yet; let it go on, or resume it")

    def _gather(self, name: str, keep: str, part: Callable[[DrawBlock], Array]) -> Array:
        self._require(name, keep)
        return np.concatenate([part(load()).swapaxes(0, 1).copy() for load in self._blocks], axis=1)

    def _unpack(self, packed: Array) -> Array:
        coding = self.model.coding
        rows = packed.reshape(-1, packed.shape[-1])
        states: Array = np.empty((len(rows), coding.n_units), coding.dtype)
        for chunk in row_chunks(len(rows), coding.n_bits):
            states[chunk] = coding.unpack(rows[chunk])
        return states.reshape(*packed.shape[:-1], -1)
