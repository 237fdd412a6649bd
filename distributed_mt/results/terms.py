"""What the places on a ladder are called, which depends on the path."""

from __future__ import annotations

from dataclasses import dataclass

from ..settings.chains import ChainSettings
from ..settings.training import TrainSettings


@dataclass(frozen=True)
class Terms:
    """Words for verdicts and plots.

    Attributes:
        rung: The noun for a place on the ladder.
        axis: The label of an axis of such places.
        near_end: The place whose chain samples the model.
        far_end: The place at the other end.
    """

    rung: str
    axis: str
    near_end: str
    far_end: str


def terms_for(settings: ChainSettings) -> Terms:
    """Those of the run's path."""
    if not settings.is_on_trajectory:
        return Terms("temperature", "temperature (0 is cold)", "the cold end", "the hot end")
    is_training = isinstance(settings, TrainSettings)
    far_end = "the reservoir" if is_training else "the rung with zero weights"
    return Terms("rung", "rung (0 is the model)", "the model", far_end)
