"""The rounds of a sampling run's warm-up, after each of which the ladder is tuned."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..settings.sampling import SampleSettings
from ..tempering.gaps import Gaps
from ..tempering.paths.path import Path
from ..tempering.state import ChainState
from .barrier import Barrier
from .spacing import retuned

_SHORTEST_ROUND = 8
# Rounds end after these shares of the warm-up. The count of temperatures is final by half way, and
# the last quarter lets the chains settle on the final ladder.
_ENDS = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)
_LAST_RECOUNT = 1 / 2


def round_ends(settings: SampleSettings) -> list[int]:
    """The steps before which a round ends. They depend on the settings alone."""
    shares = _ENDS[-1:] if not settings.is_tuned else _ENDS
    lengths = [int(share * settings.warmup) for share in shares]
    ends = [settings.first_step + length for length in lengths if length >= _SHORTEST_ROUND]
    return [*ends, settings.warm_step]


def after_round(chains: ChainState, path: Path, gaps: Gaps, settings: SampleSettings) -> ChainState:
    """The chains on a ladder that is tuned to the round's gaps or, after the last, its levels."""
    if chains.step == settings.warm_step:
        has_log_partition = settings.betas[-1] == 0 and not settings.n_clamps
        is_measured = has_log_partition and settings.n_exchanges
        return replace(chains, levels=path.gap_levels(gaps)) if is_measured else chains
    if not (settings.is_tuned and settings.n_exchanges):
        return chains
    return retuned(
        chains, Barrier.from_rejections(np.array(chains.betas), gaps.rejections), settings,
        n_clamps=max(1, settings.n_clamps),
        may_recount=chains.step - settings.first_step <= _LAST_RECOUNT * settings.warmup,
    )  # fmt: skip
