"""What each command does."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..api.evaluating import likelihood_given, log_partition
from ..api.loading import as_model
from ..api.resuming import resume
from ..api.sampling import sample
from ..api.training import train
from ..data import Data
from ..errors import InputError
from ..io.readers import read_data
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
    read = _reader(options)
    if "validation" in options:
        options["validation"] = read(options["validation"])
    data = read(options.pop("data"))
    with _with_folder("train", options):
        return _outcome_of(train(data, **options), options["out"])


def _sample(options: Options) -> _Outcome:
    with _with_folder("sample", options):
        return _outcome_of(sample(**options), options["out"])


def _resume(options: Options) -> _Outcome:
    return _outcome_of(resume(**options), options["path"])


def _evaluate(options: Options) -> _Outcome:
    read, model = _reader(options), as_model(options.pop("model"))
    data = read(options.pop("data")) if "data" in options else None
    log_z = log_partition(model, data=data, **options)
    text, facts = f"log Z:           {log_z}", {"log_partition": asdict(log_z)}
    if data is not None:
        likelihood = likelihood_given(log_z, model, data, options.get("seed", 0))
        text += f"\nlog-likelihood:  {likelihood}, in nats per row over {len(data):,} rows"
        facts["log_likelihood"] = {**asdict(likelihood), "rows": len(data)}
    return _Outcome(text, facts)


_COMMANDS = {"train": _train, "sample": _sample, "evaluate": _evaluate, "resume": _resume}


def _reader(options: Options) -> Callable[[str], Data]:
    """Take the reading flags out of `options`, and return a function that reads by them."""
    chosen = {flag.keyword: options.pop(flag.keyword, None) for flag in READING}
    return lambda path: read_data(path, **chosen)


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
    shown, mixing = write_pictures(result, Store(location)), result.diagnostics
    facts = {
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
        facts["metrics"] = result.metrics.to_pylist()[-1]
    else:
        facts["mean"] = result.mean().tolist()
    stored = f"Stored:  {result.out}" + (f", with {' and '.join(shown)}" if shown else "")
    return _Outcome(f"{in_flag_form(result.summary())}\n{stored}", facts)


def _finite(value: Any) -> Any:
    """`value` with NaN as None, since JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
