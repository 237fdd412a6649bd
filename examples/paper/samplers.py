"""The samplers that Figs. 1 and 2 compare."""

from dataclasses import dataclass
from typing import Any

import distributed_mt as dmt

from .tasks import ONE_QUIET_THREAD

_BETA_MIN = 0.8
_WARMUP = 500
_PAPER_PT = {"method": "pt", "pairing": "random"}
_ON_ONE_EVEN_LADDER: dict[str, dict[str, Any]] = {
    "PT": _PAPER_PT,
    "MT": {"method": "mt"},
    "MTw": {"method": "mtw"},
    "PT (one attempt)": {**_PAPER_PT, "n_exchanges": 1},
    "MT (one attempt)": {"method": "mt", "n_exchanges": 1},
    "Even/odd PT": {"method": "pt", "pairing": "alternating"},
    "MT to 0.5": {"method": "mt", "beta_min": 0.5},
    "MT to 0.5 (one attempt)": {"method": "mt", "beta_min": 0.5, "n_exchanges": 1},
}
_OTHERS: dict[str, dict[str, Any]] = {
    "PCD": {"method": "gibbs", "reference": "uniform"},
    "Default": {},
    # Returns can be compared only if they come from the same hot end.
    "Default (to 0.8)": {"beta_min": _BETA_MIN, "tune": True},
}


@dataclass(frozen=True)
class Sampler:
    """A named way to move some chains, which start from noise."""

    name: str
    n_chains: int
    seed: int

    def warmed_up(self, model: dmt.RBM) -> dmt.Draws:
        """The chains after 500 steps, in which the default also tunes its ladder."""
        return dmt.sample(model, n_draws=1, warmup=_WARMUP, keep="none", **self._options())

    def continued(self, draws: dmt.Draws, n_steps: int, keep: str) -> dmt.Draws:
        """The draws that come next."""
        return dmt.sample(
            draws.model, init=draws.final_state, n_draws=n_steps, warmup=0, keep=keep,
            **self._options(),
        )  # fmt: skip

    def _options(self) -> dict[str, Any]:
        common = {"n_chains": self.n_chains, "seed": self.seed, **ONE_QUIET_THREAD}
        if self.name in _OTHERS:
            return {**common, **_OTHERS[self.name]}
        ladder = {"n_temperatures": self.n_chains, "beta_min": _BETA_MIN}
        return {**common, **ladder, **_ON_ONE_EVEN_LADDER[self.name]}
