"""Which way leads to a model: its own trajectory, temperatures, or one that is built from data."""

from __future__ import annotations

import logging
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property

from ..adaptation.moment_path import with_trajectory
from ..adaptation.references import balanced_for, default_reference_for, reference_for
from ..adaptation.separation import is_clustered
from ..data import Data
from ..engine.jobs.bracketing import Bracketing, Effort
from ..engine.progress import Progress
from ..evaluation.routes import Route, TemperatureRoute, TrajectoryRoute
from ..models.clamps import Clamps
from ..models.kinds import target_of
from ..models.model import Model
from ..models.rbm import RBM
from ..models.trajectory import interpolation
from ..runtime.placement import Placement
from ..settings.options.chains import ChainOptions
from ..settings.options.evaluating import EstimateOptions
from ..settings.sampling import is_on_trajectory

_log = logging.getLogger("distributed_mt")

_MAX_EASY_WIDTH = 2.0  # nats after the first round, which the next brings within the tolerance
_MIN_SWEEPS_TO_BUILD = 1_000_000  # about what a trajectory costs to build and to try
_TRIAL = Effort(
    n_chains=EstimateOptions.n_chains, n_steps=None, tolerance=EstimateOptions.tolerance,
    max_sweeps=EstimateOptions.max_sweeps,
)  # fmt: skip


def lacks_trajectory(model: Model) -> bool:
    """Whether this is a model that could have a trajectory, and has none."""
    return isinstance(model, RBM) and model._is_tuned and not model.trajectory


@dataclass(frozen=True)
class RouteChoice:
    """A choice of way for a `model`. With `data`, one that lacks a trajectory can be given one."""

    model: Model
    data: Data | None
    seed: int
    placement: Placement
    progress: bool

    def bracketing(
        self, tempering: str | None, clamps: Clamps | None, effort: Effort
    ) -> Bracketing:
        """On the way that `tempering` names, or else on that whose first round does best."""
        if self.data is None or not lacks_trajectory(self.model) or tempering == "temperature":
            return self._on(self.model, tempering, clamps, effort)
        if tempering == "trajectory":
            return self._on(self._built(), tempering, clamps, effort)
        heated = self._on(self.model, "temperature", clamps, effort)
        if effort.n_sweeps < _MIN_SWEEPS_TO_BUILD or not self._is_clustered:
            return heated
        if heated.first_round.width <= _MAX_EASY_WIDTH:
            return heated
        both = heated, self._on(self._built(), "trajectory", clamps, effort)
        # A bracket that lies wholly below the other has missed a mode, however narrow it is.
        floor = max(x.first_round.lower for x in both)
        best = min(both, key=lambda x: (x.first_round.upper < floor, x.first_round.width))
        _log.info(
            "A trial left log Z within %.3g nats on temperatures, and within %.3g on a trajectory "
            "built from the data; using %s.", *(x.first_round.width for x in both),
            "temperatures" if best is heated else "the trajectory",
        )  # fmt: skip
        return best

    def model_to_sample(self, tempering: str | None) -> Model:
        """The model, with a new trajectory if `tempering` asks for one or annealing favours it."""
        if tempering == "trajectory":
            return self._built()
        if not self._is_clustered:
            return self.model
        # So few chains would only wait for a cluster's messages.
        here = self if self.placement.cluster is None else replace(self, placement=Placement())
        return here.bracketing(None, None, _TRIAL).model

    @cached_property
    def _is_clustered(self) -> bool:
        return self.data is not None and is_clustered(self.data, self.placement.local_threads())

    def _built(self) -> RBM:
        assert isinstance(self.model, RBM)
        assert self.data is not None
        with closing(Progress("Building a trajectory", 0, 100, shown=self.progress)) as bar:
            return with_trajectory(
                self.model, self.data, self.seed, self.placement.local_threads(),
                lambda beta: bar.update(round(100 * beta), f"β = {beta:.2f}"),
            )  # fmt: skip

    def _on(
        self, model: Model, tempering: str | None, clamps: Clamps | None, effort: Effort
    ) -> Bracketing:
        route = self._route(model, tempering, clamps)
        return Bracketing(model, route, self.data, effort, self.seed, self.placement, self.progress)

    def _route(self, model: Model, tempering: str | None, clamps: Clamps | None) -> Route:
        data, seed, threads = self.data, self.seed, self.placement.local_threads()
        if is_on_trajectory(ChainOptions(tempering=tempering), model._n_rungs):
            assert isinstance(model, RBM)
            uniform = reference_for("uniform", model, None, seed, threads, clamps)
            return TrajectoryRoute(interpolation(model, uniform))
        reference = reference_for(default_reference_for(model), model, data, seed, threads, clamps)
        reference, modes = balanced_for(reference, model, data, seed, threads)
        return TemperatureRoute(target_of(model, reference), modes)
