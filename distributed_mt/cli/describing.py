"""`dmt info`."""

from __future__ import annotations

from ..api.given_models import as_model
from ..report.facts import model_facts
from .outcome import Outcome
from .parser import Options


def info_command(options: Options) -> Outcome:
    """Say what a model is."""
    model = as_model(options["model"])
    facts = model_facts(model)
    lines = [f"{name + ':':<14}{text}" for name, text in facts.items()]
    return Outcome("\n".join([repr(model), *lines]), facts)
