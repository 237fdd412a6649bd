"""What a sampling run's checks found, and what they could not have found."""

from __future__ import annotations

from ..settings.chains import ChainSettings

_MOST_R_HAT = 1.1
LEAST_DRAWS_TO_COMPARE = 50


def doubts_on(settings: ChainSettings, returns: int, r_hat: float) -> list[str]:
    """Each sign that the draws should not be trusted, with what to do. `r_hat` may be NaN."""
    doubts, is_tempered = [], settings.n_temperatures > 1
    if is_tempered and not returns:
        doubts.append(
            "no chain travelled from the hot end to the cold end, so these draws may miss modes or "
            "weigh them wrongly; use more temperatures, a higher beta_min or more draws"
        )
    if settings.n_chains == 1 and settings.method != "gibbs":
        doubts.append(
            "there was no other chain to exchange with or to compare with, so this is plain Gibbs "
            "sampling, unchecked; raise n_chains"
        )
    if r_hat > _MOST_R_HAT:
        doubts.append(
            f"the {'ladders' if is_tempered else 'chains'} disagree (R-hat {r_hat:.2f}), so they "
            "have not mixed and the estimates depend on where they started; use "
            f"{'' if is_tempered else 'a tempered method, or '}more warmup and n_draws, or more "
            "n_sweeps"
        )
    return doubts


def caveats_on(settings: ChainSettings, n_draws: int) -> list[str]:
    """What keeps `doubts_on` from noticing a wrong result."""
    caveats = []
    if 0 < settings.betas[-1] < 1:
        caveats.append(
            f"the ladder ends at β = {settings.betas[-1]:g}, where chains may still be trapped in "
            "their modes; returns and errors cannot show that"
        )
    if settings.n_ladders == 1:
        caveats.append("a single ladder has no other to be compared with")
    if 0 < n_draws < LEAST_DRAWS_TO_COMPARE:
        caveats.append(f"under {LEAST_DRAWS_TO_COMPARE} draws, R-hat raises no doubt")
    return caveats
