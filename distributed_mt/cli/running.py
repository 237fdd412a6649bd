"""The commands that make a run: `train`, `sample` and `resume`."""

from __future__ import annotations

import logging
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from ..analysis.sites import is_protein
from ..api.given_models import as_model
from ..api.resuming import resume
from ..api.sampling import sample
from ..api.training import train
from ..data.writing import is_sequences, write_fasta
from ..engine.progress import notices
from ..errors import InputError
from ..models.rows import units_of
from ..report.pictures import write_pictures
from ..results.draws import Draws
from ..results.run import Run
from ..storage.run_folder import SEQUENCES
from ..storage.store import Store
from ..storage.writer_lock import locked_for_writing
from .flags import READING, in_flag_form
from .folders import with_folder
from .outcome import Outcome
from .parser import Options
from .reading import is_file, read_clamp, read_validation, reader

_PRESET_HINT = (
    "This is a protein alignment. For contacts, mutation effects and readable units, add "
    "--preset protein."
)


def train_command(options: Options) -> Outcome:
    """`dmt train`."""
    is_weighted = "weight_column" in options
    read, units = reader(options), {name: options.get(name) for name in ("visible", "alphabet")}
    if "init" in options and not any(units.values()):
        units = units_of(as_model(options["init"], "init"))
    data = read(options.pop("data"), **units)
    if is_protein(data.coding) and not options.keys() & {"preset", "init", "hidden"}:
        with notices(options.get("progress", True)):
            logging.getLogger("distributed_mt").info(_PRESET_HINT)
    if "validation" in options:
        options["validation"] = read_validation(read, options["validation"], data, is_weighted)
    with with_folder("train", options):
        return _outcome_of(train(data, **options), options["out"])


def sample_command(options: Options) -> Outcome:
    """`dmt sample`."""
    given = [flag.name for flag in READING if flag.keyword in options]
    if given and not options.keys() & {"init", "data"} and not is_file(options.get("clamp")):
        raise InputError(
            f"{given[0]} is for a file given to --data, --clamp or --init; leave it out"
        )
    read, model = reader(options), as_model(options.pop("model"))
    read_clamp(options, read, model)
    if is_file(options.get("init")):
        options["init"] = read(options["init"], **units_of(model))
    if "data" in options:
        options["data"] = read(options["data"], **units_of(model))
    with with_folder("sample", options):
        return _outcome_of(sample(model, **options), options["out"])


def resume_command(options: Options) -> Outcome:
    """`dmt resume`."""
    return _outcome_of(resume(**options), options["path"])


def _outcome_of(result: Run | Draws, location: str) -> Outcome:
    shown, mixing = _write_extras(result, location), result.diagnostics
    facts: dict[str, Any] = {
        "out": result.out,
        "status": result.status,
        "settings": asdict(result.settings),
        "timing": asdict(result.timing),
        "diagnostics": {
            "acceptance": mixing.acceptance,
            "returns": mixing.returns,
            "effective_chains": mixing.effective_chains,
        },
        "doubts": result.doubts,
    }
    if isinstance(result, Run):
        facts["metrics"] = result.metrics.to_pylist()[result.kept_epoch - 1]
    else:
        facts["mean"] = result.mean().tolist()
        facts["standard_error"] = result.standard_error().tolist()
        if not result.model.n_hidden:
            facts["lowest_energy"] = result.lowest_energy.tolist()
            facts["lowest_state"] = result.lowest_state.tolist()
    stored = f"Stored:  {result.out}" + (f", with {' and '.join(shown)}" if shown else "")
    return Outcome(f"{in_flag_form(result.summary())}\n{stored}", facts)


def _write_extras(result: Run | Draws, location: str) -> tuple[str, ...]:
    """Add any pictures and sequences, unless another run has the folder by now. Returns names."""
    with ExitStack() as stack:
        try:
            store = stack.enter_context(locked_for_writing(Store(location)))
        except InputError:
            return ()
        return write_pictures(result, store) + _write_sequences(result, store)


def _write_sequences(result: Run | Draws, store: Store) -> tuple[str, ...]:
    """Write the cold draws of a model of sequences as FASTA too, and return the file's name."""
    if isinstance(result, Run) or result.settings.keep == "none":
        return ()
    if not is_sequences(result.model.coding):
        return ()
    with store.writing(SEQUENCES) as file:
        write_fasta(file, result.to_data())
    return (SEQUENCES,)
