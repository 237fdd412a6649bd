"""Where a run is carried out."""

from __future__ import annotations

from dataclasses import dataclass

from ..kernels.threads import Threads
from ..machine import usable_cpus
from ..settings.options.common import ClusterOptions, PlacementOptions, port_range


@dataclass(frozen=True, kw_only=True)
class Placement(PlacementOptions):
    """The options that choose a runtime, checked. Nothing here can change a result."""

    @classmethod
    def of(cls, options: ClusterOptions) -> Placement:
        """The placement that the options of a public function ask for."""
        group = PlacementOptions if isinstance(options, PlacementOptions) else ClusterOptions
        return cls(**options.values_of(group))

    @property
    def port_range(self) -> range | None:
        """`ports` as numbers."""
        return None if self.ports is None else port_range("ports", self.ports)

    def local_threads(self) -> Threads:
        """The threads for work that is done in this process."""
        return Threads((self.cluster is None and self.n_workers) or usable_cpus())
