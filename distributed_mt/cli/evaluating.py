"""`dmt evaluate`."""

from __future__ import annotations

from dataclasses import asdict

from ..api.evaluating import likelihood_given, log_partition
from ..api.given_models import as_model
from ..errors import InputError
from ..models.rows import units_of
from .outcome import Outcome
from .parser import Options
from .reading import read_clamp, reader


def evaluate_command(options: Options) -> Outcome:
    """Find log Z, and the likelihood of a file if one is given."""
    read, model = reader(options), as_model(options.pop("model"))
    data = read(options.pop("data"), **units_of(model)) if "data" in options else None
    if data is not None and "clamp" in options:
        raise InputError("--clamp applies to log Z, but not to a likelihood; leave it or FILE out")
    read_clamp(options, read, model)
    log_z = log_partition(model, data=data, **options)
    text, facts = f"log Z:           {log_z}", {"log_partition": asdict(log_z)}
    if data is not None:
        likelihood = likelihood_given(log_z, model, data, options.get("seed", 0))
        text += f"\nlog-likelihood:  {likelihood}, in nats per row over {len(data):,} rows"
        facts["log_likelihood"] = {**asdict(likelihood), "rows": len(data)}
    return Outcome(text, facts)
