"""`sample`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from .. import checks
from ..adaptation.references import balanced_for, reference_for, usual_reference
from ..data import Data
from ..engine.driver import drive
from ..engine.feasibility import require_feasible
from ..engine.jobs.first_chains import first_chains, rows_of
from ..engine.jobs.sampling import Sampling, first_sampling_state
from ..engine.jobs.stored import Output
from ..engine.progress import notices
from ..errors import InputError, ReliabilityWarning
from ..models.clamps import clamps_for
from ..models.model import Model
from ..results.draws import Draws
from ..runtime.placement import Placement
from ..settings.chains import ChainSettings, resolve_chains
from ..settings.sampling import SampleSettings
from ..storage.files import PathLike
from ..tempering.methods import SAMPLING_METHODS
from ..tempering.state import ChainState
from .given_models import as_model

_MOST_GROUPS = 16
_SMALL_MODEL = 50_000  # weights, up to which a sweep costs little more than its exchanges


def sample(
    model: Model | PathLike,
    *,
    n_draws: int = 1000,
    warmup: int = 500,
    thin: int = 1,
    method: str = "mtw",
    keep: str = "cold",
    n_chains: int | None = None,
    n_temperatures: int | None = None,
    beta_min: float | None = None,
    betas: ArrayLike | None = None,
    reference: str | None = None,
    tune: bool | None = None,
    n_sweeps: int = 1,
    n_exchanges: int | None = None,
    n_weighings: int | None = None,
    pairing: str | None = None,
    init: ChainState | Data | ArrayLike | PathLike | None = None,
    clamp: Any = None,
    seed: int | None = 0,
    cluster: str | None = None,
    n_workers: int | None = None,
    layout: str = "temperatures",
    worker_options: Mapping[str, Any] | None = None,
    startup_timeout: float = 300.0,
    out: PathLike | None = None,
    overwrite: bool = False,
    checkpoint_every: float = 300.0,
    progress: bool = True,
) -> Draws:
    """Draw from a model. Options that are not described here are as for `train`.

    Args:
        model: An `RBM`, an `Ising` model or a `CustomModel`, or a model's file or run folder.
        n_draws: Draws from each ladder.
        warmup: Steps before the first draw's.
        thin: Steps per draw.
        method: "mtw", "mt", "pt", or "gibbs" for no tempering.
        keep: Which chains' states to keep: "cold", "all" or "none".
        n_chains: All chains. By default about 100, or more for a ladder that tunes its length.
        beta_min: The hottest β: 0 by default.
        tune: As for `train`, but tuning ends with the warm-up.
        reference: As for `train`. "fitted" takes the base rates stored at training, or else
            measures the model's own. Models other than RBMs have "uniform" by default.
        init: Where the chains start: an earlier `final_state`, or visible units as (unit,),
            (ladder, unit), (chain, unit) or (ladder, temperature, unit). By default they are
            drawn from the reference.
        clamp: Visible units to hold fixed: a mapping from names or positions to values; a row
            with NaN at the units that stay free; or a table of such rows, which share the
            ladders equally.
        out: A folder or URI that the draws stream to, beside the settings and checkpoints.

    Warns:
        ReliabilityWarning: If no chain went from the hot end to the cold end, or ladders disagree.
    """
    model, seed = as_model(model), checks.seed(seed)
    with notices(progress):
        clamps = clamps_for(model, clamp, seed)
        start = init if init is None or isinstance(init, ChainState) else rows_of(model, init)
    n_clamps = len(clamps.bits) if clamps is not None and clamps.is_table else 0
    is_exact = n_chains is not None or isinstance(start, ChainState)
    has_ladders = start is not None and (isinstance(start, ChainState) or len(start) > 1)
    if isinstance(start, ChainState):
        n_chains = start.from_hot.size if n_chains is None else n_chains
        if n_temperatures is None and betas is None and method != "gibbs":
            n_temperatures = len(start.betas)
    chains = resolve_chains(
        methods=SAMPLING_METHODS, usual_beta_min=0.0, usual_reference=usual_reference(model),
        method=method, n_chains=n_chains,
        n_temperatures=n_temperatures, beta_min=beta_min, betas=betas, reference=reference,
        n_sweeps=n_sweeps, n_exchanges=n_exchanges, pairing=pairing, seed=seed, tune=tune,
        n_weighings=n_weighings,
    )  # fmt: skip
    if isinstance(start, ChainState) and chains.is_tuned:
        if len(start.betas) == chains.n_temperatures and start.betas[-1] == chains.betas[-1]:
            chains = replace(chains, betas=start.betas)
    elif has_ladders and chains.tunes_length:  # the rows may be one for each ladder
        chains = replace(chains, tuning="spacing")
    elif n_chains is None and chains.tunes_length:
        chains = replace(chains, n_chains=_chains_for(model))
    settings = SampleSettings(
        **vars(_shared_among(n_clamps, chains, is_exact=is_exact)),
        n_clamps=n_clamps,
        most_groups=_MOST_GROUPS,
        n_draws=checks.whole_number("n_draws", n_draws),
        warmup=checks.whole_number("warmup", warmup, least=0),
        thin=checks.whole_number("thin", thin),
        keep=checks.choice("keep", keep, ("cold", "all", "none")),
        first_step=init.step if isinstance(init, ChainState) else 0,
    )
    placement = Placement(
        cluster=cluster, n_workers=n_workers, layout=layout,
        worker_options=worker_options, startup_timeout=startup_timeout,
    )  # fmt: skip
    output = Output.for_new_run(out, checkpoint_every, overwrite)
    require_feasible(settings, model._shape, placement, stored=output is not None)
    with notices(progress):
        threads = placement.local_threads()
        hot_end = reference_for(settings.reference, model, None, settings.seed, threads, clamps)
        modes = None
        if settings.is_tuned and settings.reference == "fitted":
            hot_end, modes = balanced_for(hot_end, model, None, settings.seed, threads)
        state = first_sampling_state(first_chains(settings, model, hot_end, start), hot_end, modes)
        job = Sampling(settings, state, model, output)
        del state  # the job drops it after a step, and it may be large
        drive(job, placement, progress=progress)
    return checked(job.result())


def _chains_for(model: Model) -> int:
    """Enough for several ladders of whatever length is needed, and a number with many divisors."""
    n_bits, n_hidden = model._shape
    return 1200 if n_bits * (n_hidden or n_bits) <= _SMALL_MODEL else 360


def _shared_among(n_clamps: int, chains: ChainSettings, *, is_exact: bool) -> ChainSettings:
    """`chains`, with as many more ladders as give each clamp the same number."""
    if not n_clamps or not chains.n_ladders % n_clamps:
        return chains
    enough = -(-chains.n_ladders // n_clamps) * n_clamps * chains.n_temperatures
    if is_exact:
        raise InputError(
            f"the {n_clamps} rows of clamp cannot share {chains.n_ladders} ladders equally; use "
            f"n_chains={enough}, n_temperatures={chains.n_temperatures}"
        )
    return replace(chains, n_chains=enough)


def checked(draws: Draws) -> Draws:
    """`draws`, after a warning for each reason not to trust them."""
    for doubt in draws.doubts:
        warnings.warn(doubt, ReliabilityWarning, stacklevel=3)
    return draws
