"""New chains for a trained model. They start from noise, so they cannot be copying the data."""

from __future__ import annotations

from contextlib import closing

from ..adaptation.clusters import Clusters
from ..adaptation.population import Population, PopulationAnnealer
from ..adaptation.references import reference_for, uniform_reference
from ..engine.driver import drive
from ..engine.jobs.annealing import Annealing
from ..engine.progress import Progress
from ..engine.roles.annealer import Particles
from ..evaluation.routes import TemperatureRoute
from ..evaluation.schedule import Schedule
from ..kernels import philox
from ..kernels.threads import Threads
from ..models.kinds import target_of
from ..models.rbm import RBM
from ..models.trajectory import bare
from ..runtime.placement import Placement

_LAST_SWEEPS = 16  # they part the copies that resampling made


def cooled(
    model: RBM, n_chains: int, n_steps: int, seed: int, *, progress: bool = False
) -> Particles:
    """Annealed importance sampling through temperatures."""
    reference = reference_for("fitted", model, None, seed, Threads())
    start = reference.draw(seed, philox.streams(range(n_chains)))
    betas = Schedule.default().betas(n_steps)
    job = Annealing(TemperatureRoute(target_of(model, reference)), start, betas, seed)
    drive(job, Placement(), progress=progress)
    return job.particles


def along_trajectory(
    model: RBM,
    n_populations: int,
    n_chains: int,
    seed: int,
    *,
    clusters: Clusters | None = None,
    progress: bool = False,
) -> list[Population]:
    """Independent populations, each annealed through the model's trajectory."""
    rungs, populations = (*model.trajectory, bare(model)), []
    uniform, threads = uniform_reference(model), Placement().local_threads()
    annealer = PopulationAnnealer(uniform, seed, threads, clusters)
    with closing(Progress("Annealing", 0, n_populations * len(rungs), shown=progress)) as bar:
        for number in range(n_populations):
            for done, population in enumerate(annealer.along(rungs, n_chains), 1):  # noqa: B007
                bar.update(number * len(rungs) + done, "")
            annealer.sweep(population.model, population.states, _LAST_SWEEPS)
            populations.append(population)
    return populations
