"""The states of both kinds of run."""

from .sampling_state import SamplingState
from .training_state import TrainingState

__all__ = ["SamplingState", "TrainingState"]
