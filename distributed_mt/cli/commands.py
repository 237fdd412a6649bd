"""What each command does."""

from __future__ import annotations

import itertools
import json
import logging
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..api.evaluating import likelihood_given, log_partition
from ..api.imputing import impute
from ..api.loading import as_model
from ..api.resuming import resume
from ..api.sampling import sample
from ..api.training import train
from ..coding import Coding
from ..data import Data
from ..data.values import KEEP_HINT
from ..errors import InputError
from ..io.imputation_files import paths_in, write_imputation
from ..io.run_folder import SEQUENCES
from ..io.writing import is_sequences, write_fasta
from ..readers import read_data
from ..readers.reading import record_titles
from ..report.pictures import write_pictures
from ..results.draws import Draws
from ..results.run import Run
from ..store import Store
from .flags import READING, in_flag_form

Options = dict[str, Any]


@dataclass(frozen=True)
class _Outcome:
    """A result for people, and the same for scripts."""

    text: str
    facts: dict[str, Any]


def run(options: Options) -> None:
    """Carry out the parsed command, and print its result."""
    command, as_json = options.pop("command"), options.pop("json", False)
    outcome = _COMMANDS[command](options)
    print(json.dumps(_finite(outcome.facts), indent=2) if as_json else outcome.text)


def _train(options: Options) -> _Outcome:
    is_weighted = "weight_column" in options
    read, units = _reader(options), {name: options.get(name) for name in ("visible", "alphabet")}
    if "init" in options and not any(units.values()):
        units = _units(as_model(options["init"], "init").coding)
    data = read(options.pop("data"), **units)
    if "validation" in options:
        options["validation"] = _validation(read, options["validation"], data, is_weighted)
    with _with_folder("train", options):
        return _outcome_of(train(data, **options), options["out"])


def _validation(read: Callable[..., Data], path: str, data: Data, is_weighted: bool) -> Data:
    """Rows like those of `data`, though they need not have its column of weights."""
    units, refusal = _units(data.coding), None
    try:
        rows = read(path, **units)
        if not is_weighted or rows.n_units == data.n_units:
            return rows
    except InputError as error:
        refusal = error
    if is_weighted:
        with suppress(InputError):
            unweighted = read(path, weight_column=None, **units)
            if unweighted.n_units == data.n_units:
                notice = "%s: read with equal weights, since it has no column for them"
                logging.getLogger("distributed_mt").warning(notice, path)
                return unweighted
    if refusal:
        raise refusal
    return rows


def _sample(options: Options) -> _Outcome:
    given = [flag.name for flag in READING if flag.keyword in options]
    if given and "init" not in options and not _is_file(options.get("clamp")):
        raise InputError(f"{given[0]} is for a file given to --clamp or --init; leave it out")
    read, model = _reader(options), as_model(options.pop("model"))
    _read_clamp(options, read, model.coding)
    if _is_file(options.get("init")):
        options["init"] = read(options["init"], **_units(model.coding))
    with _with_folder("sample", options):
        return _outcome_of(sample(model, **options), options["out"])


def _impute(options: Options) -> _Outcome:
    read, model = _reader(options), as_model(options.pop("model"))
    path = options.pop("data")
    data, titles = read(path, missing="keep", **_units(model.coding)), record_titles(path)
    with _with_folder("impute", options):
        out = options.pop("out")
        paths = paths_in(out, model.coding, overwrite=options.pop("overwrite", False))
        result = impute(model, data, **options)
        write_imputation(result, *paths, titles)
    filled, probabilities = (Store(path).name for path in paths)
    facts = {"filled": filled, "probabilities": probabilities, "reliable": result.reliable}
    text = f"{result.summary()}\nStored:  {filled} and {probabilities}"
    return _Outcome(text, {**facts, "missing": int(result.missing.sum())})


def _resume(options: Options) -> _Outcome:
    return _outcome_of(resume(**options), options["path"])


def _evaluate(options: Options) -> _Outcome:
    read, model = _reader(options), as_model(options.pop("model"))
    data = read(options.pop("data"), **_units(model.coding)) if "data" in options else None
    if data is not None and "clamp" in options:
        raise InputError("--clamp applies to log Z, but not to a likelihood; leave it or FILE out")
    _read_clamp(options, read, model.coding)
    log_z = log_partition(model, data=data, **options)
    text, facts = f"log Z:           {log_z}", {"log_partition": asdict(log_z)}
    if data is not None:
        likelihood = likelihood_given(log_z, model, data, options.get("seed", 0))
        text += f"\nlog-likelihood:  {likelihood}, in nats per row over {len(data):,} rows"
        facts["log_likelihood"] = {**asdict(likelihood), "rows": len(data)}
    return _Outcome(text, facts)


_COMMANDS = {
    "train": _train,
    "sample": _sample,
    "evaluate": _evaluate,
    "impute": _impute,
    "resume": _resume,
}


def _reader(options: Options) -> Callable[..., Data]:
    """Take the reading flags out of `options`, and return a function that reads by them."""
    chosen = {flag.keyword: options.pop(flag.keyword, None) for flag in READING}

    def read(path: str, **more: Any) -> Data:
        try:
            data = read_data(path, **chosen | more)
        except InputError as error:  # the commands that can use gaps keep them unasked
            raise InputError(str(error).replace(KEEP_HINT, "")) from error
        if data.has_missing and "missing" not in more:
            raise InputError(
                f"{path} has missing values, which only impute and --clamp take; give "
                "missing='drop' to leave such rows out or missing=0 to fill them"
            )
        return data

    return read


def _read_clamp(options: Options, read: Callable[..., Data], coding: Coding) -> None:
    if _is_file(options.get("clamp")):
        options["clamp"] = read(options["clamp"], missing="keep", **_units(coding))


def _is_file(given: Any) -> bool:
    """As opposed to a sequence, which may be too long for a path."""
    return isinstance(given, str) and os.path.exists(os.path.expanduser(given))  # noqa: PTH110, PTH111


def _units(coding: Coding) -> Options:
    return {"visible": coding.visible, "alphabet": coding.alphabet}


@contextmanager
def _with_folder(kind: str, options: Options) -> Iterator[None]:
    """Set `out` to a new folder if it is not set. Making it keeps parallel commands apart."""
    if "out" in options:
        yield
        return
    for number in itertools.count(1):
        folder = Path(f"runs/{kind}-{number}")
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"cannot make {folder} ({error.strerror}); set --out") from error
    options["out"] = str(folder)
    try:
        yield
    finally:
        with suppress(OSError):  # it goes only if nothing was written
            folder.rmdir()


def _outcome_of(result: Run | Draws, location: str) -> _Outcome:
    store, mixing = Store(location), result.diagnostics
    shown = write_pictures(result, store) + _write_sequences(result, store)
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
    }
    if isinstance(result, Run):
        facts["metrics"] = result.metrics.to_pylist()[result.kept_epoch - 1]
    else:
        facts["mean"] = result.mean().tolist()
        facts["standard_error"] = result.standard_error().tolist()
        facts["doubts"] = result.doubts
        if not result.model.n_hidden:
            facts["lowest_energy"] = result.lowest_energy.tolist()
            facts["lowest_state"] = result.lowest_state.tolist()
    stored = f"Stored:  {result.out}" + (f", with {' and '.join(shown)}" if shown else "")
    return _Outcome(f"{in_flag_form(result.summary())}\n{stored}", facts)


def _write_sequences(result: Run | Draws, store: Store) -> tuple[str, ...]:
    """Write the cold draws of a model of sequences as FASTA too, and return the file's name."""
    if isinstance(result, Run) or result.settings.keep == "none":
        return ()
    if not is_sequences(result.model.coding):
        return ()
    with store.writing(SEQUENCES) as file:
        write_fasta(file, result.to_data())
    return (SEQUENCES,)


def _finite(value: Any) -> Any:
    """`value` with NaN as None, since JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and math.isnan(value) else value
