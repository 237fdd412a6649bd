"""The flags. Each is a keyword of the Python interface, with dashes, and has no default here."""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


def _listed(convert: Callable[[str], Any], example: str) -> Callable[[str], list[Any]]:
    def parse(text: str) -> list[Any]:
        try:
            return [convert(part) for part in re.split(r"[,x×\s]+", text.strip("[]() "))]
        except ValueError:
            raise argparse.ArgumentTypeError(f"{text!r} is not a list like {example}") from None

    return parse


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f'{text!r} is not JSON like {{"num_cpus": 4}}') from None


def _symbols(text: str) -> str | list[str]:
    return text.split(",") if "," in text else text


def _gap_rule(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def _clamp(text: str) -> str | dict[str, str]:
    if "=" not in text or os.path.exists(text):  # noqa: PTH110 (it may be too long for a path)
        return text
    pairs = [part.strip().rpartition("=") for part in text.split(",")]
    if len({unit for unit, _, _ in pairs if unit}) < len(pairs):
        raise argparse.ArgumentTypeError(f"{text!r} is not a file, or different units like a=1,b=0")
    return {unit: value for unit, _, value in pairs}


@dataclass(frozen=True)
class Flag:
    """A keyword, its help, and its arguments to `add_argument`."""

    keyword: str
    help: str
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """As typed."""
        return "--" + self.keyword.replace("_", "-")


def _valued(kind: Callable[[str], Any], metavar: str) -> Callable[..., Flag]:
    def flag(keyword: str, help: str, metavar: str = metavar, **details: Any) -> Flag:
        return Flag(keyword, help, {"type": kind, "metavar": metavar, **details})

    return flag


def _switch(keyword: str, help: str) -> Flag:
    return Flag(keyword, help, {"action": argparse.BooleanOptionalAction})


_whole, _real, _text = _valued(int, "N"), _valued(float, "X"), _valued(str, "NAME")

READING = (
    _real("max_value", "divide every value by this, such as 255"),
    _text("drop_columns", "leave a column out, by name or position; repeatable", action="append"),
    _switch("header", "whether a text file has a line of names (default: detected)"),
    _valued(_listed(int, "28,28"), "H,W")("image_shape", "if rows are images, for pictures"),
    _valued(_gap_rule, "RULE")("missing", "drop the rows with gaps, or give a value to fill them"),
    _text("weight_column", "the column that holds each row's weight, by name or position"),
    _text("variable", "which array to read from an .npz or .mat file"),
    _switch("transpose", "whether an array is stored as (units, rows)"),
)
READING_ROWS = tuple(
    flag for flag in READING if flag.keyword not in ("image_shape", "missing", "weight_column")
)
"""Those that apply to the files of --clamp and --init."""
UNITS = (
    _text("visible", "binary, spin or categorical (default: inferred)"),
    _valued(_symbols, "SYMBOLS")("alphabet", "such as ACGT or low,mid,high (default: inferred)"),
)
LEARNING = (
    _whole("n_hidden", "hidden units (default: 100)"),
    _text("method", "mtw, mt, pt, tt, pcd, fpcd or cd (default: mtw)"),
    _whole("epochs", "passes over the data (default: 50)"),
    _whole("batch_size", "rows per update (default: 100)"),
    _text("optimiser", "sgd or adam (default: sgd)"),
    _real("learning_rate", "of the first epoch (default: 0.2, or 0.01 for adam)"),
    _real("fast_learning_rate", "for fpcd (default: --learning-rate, or 0.2 for adam)"),
    _text("schedule", "whether the rate is linear, falling to 0, or constant (default: linear)"),
    _switch("centred", "measure the units from their means (default: True)"),
    _real("average", "the last share of the epochs, whose weights are averaged (default: 0.25)"),
    _real("momentum", "from 0 to below 1 (default: 0)"),
    _real("weight_decay", "L2 penalty on the weights (default: 0)"),
    _real("l1", "L1 penalty on the weights (default: 0)"),
    _text("row_weights", "how much each row counts: a number on each line, or .npy", "FILE"),
    _real("reweight", "discount rows that share this much of their values, such as 0.8"),
    _text("validation", "rows to score after each epoch", "FILE"),
    _switch("keep_best", "keep the epoch that does best on --validation, not the last"),
    _text("init", "a model file or run folder to start from", "MODEL"),
)
CLAMP = _valued(_clamp, "UNITS")("clamp", "units to hold, as a=1,b=0, or a file of rows with gaps")
_SAMPLER = _text("method", "mtw, mt, pt or gibbs (default: mtw)")
DRAWING = (
    _SAMPLER,
    _whole("n_draws", "draws from each ladder (default: 1000)"),
    _whole("warmup", "steps before the first draw's (default: 500)"),
    _whole("thin", "steps per draw (default: 1)"),
    _text("keep", "whose states to store: cold, all or none (default: cold)"),
    _text("init", "rows to start from: one, one per ladder or one per chain", "FILE"),
    CLAMP,
)
SEED = _whole("seed", "decides every bit of the result (default: 0)")
_LADDER = (
    _real("beta_min", "the hottest inverse temperature (default: tuned, 0.9 for tt, 0 to sample)"),
    _valued(_listed(float, "1,0.9,0.8"), "1,X,...")("betas", "the ladder outright"),
    _text("reference", "uniform or fitted (default: uniform if a beta is given, else fitted)"),
    _switch("tune", "fit the ladder to the model (default: unless a beta is given)"),
    _whole("n_sweeps", "Gibbs sweeps per step (default: 1)"),
    _whole("n_exchanges", "exchange attempts per step (default: one per temperature)"),
    _whole("n_weighings", "for mtw: weighings in a step (default: 3 in tuned training, else 1)"),
    _text("pairing", "for pt: alternating or random (default: alternating)"),
    SEED,
)
CHAINS = (
    _whole("n_chains", "all chains, over all temperatures (default: about 100, or more to sample)"),
    _whole("n_temperatures", "must divide --n-chains, but for tt (default: tuned, or 10 for tt)"),
    *_LADDER,
)
IMPUTING = (
    _SAMPLER,
    _whole("n_ladders", "ladders for each row with a gap (default: 2)"),
    _whole("n_draws", "draws from each ladder (default: 500)"),
    _whole("warmup", "steps before the first draw's (default: 100)"),
    _whole("n_temperatures", "temperatures in each ladder (default: 4)"),
    *_LADDER,
)
ANNEALING = (
    CLAMP,
    _text("method", "exact, ais or auto, which is exact up to 25 units (default: auto)"),
    _whole("n_chains", "annealing runs in each direction (default: 128)"),
    _whole("n_steps", "temperatures in each run (default: as many as it takes)"),
    _real("tolerance", "the width of bracket to work towards, in nats (default: 0.5)"),
    _whole("max_sweeps", "the budget, in sweeps of one chain (default: 8000000)"),
    SEED,
)
RESUMING = (
    _whole("epochs", "a new total, to extend training"),
    _whole("n_draws", "a new total, to extend sampling"),
    _text("data", "the training data, if it has moved", "FILE"),
    _text("validation", "the validation data, if it has moved", "FILE"),
    _text("model", "the sampled model, if the folder's copy is lost", "MODEL"),
)
CLUSTER = (
    _text("cluster", "local for a private Ray, auto or HOST:PORT to join one (default: no Ray)"),
    _whole("n_workers", "threads, or actors on Ray (default: by the CPUs)"),
    _valued(_json, "JSON")("worker_options", 'Ray resources per actor, as {"num_cpus": 4}'),
    _real("startup_timeout", "how long to wait for Ray and its workers (default: 300)", "SECONDS"),
)
LAYOUT = _text("layout", "actors divide the temperatures or the ladders (default: temperatures)")
CHECKPOINTS = _real("checkpoint_every", "time between checkpoints (default: 300)", "SECONDS")
OUT = (
    _text("out", "the run's folder or URI (default: a new folder in runs/)", "DIR"),
    _switch("overwrite", "replace a run that is already there"),
)
STORING = (*OUT, CHECKPOINTS)
REPORTING = (
    _text("out", "the page's path or URI (default: report.html in the run's folder)", "FILE"),
    _switch("overwrite", "replace a file that is not an earlier report on this run"),
    _text("data", "the training data if it has moved, or rows to compare draws with", "FILE"),
)
SHOWING = (
    Flag("json", "print the result as JSON", {"action": "store_true"}),
    _switch("progress", "show progress on stderr (default: yes)"),
)

_ALL = (
    *READING, *UNITS, *LEARNING, *DRAWING, *CHAINS, *IMPUTING, *ANNEALING, *RESUMING, *CLUSTER,
    LAYOUT, *STORING,
)  # fmt: skip
_NAMES = {flag.keyword: flag.name for flag in _ALL}
_ANY = "|".join(_NAMES)
_MENTION = re.compile(
    rf"""(?<![\w/'"?&-])({_ANY})(?:=(True|False|None|'\w+'|"\w+"|)|(?![\w/'"-]|\.\w))"""
)


def in_flag_form(message: str) -> str:
    """A message with the keywords that it mentions written as flags."""

    def rewrite(mention: re.Match[str]) -> str:
        keyword, value = mention.groups()
        flag = _NAMES[keyword]
        if value is None:  # a bare word such as "data" is probably just a word
            return flag if "_" in keyword else keyword
        if value == "None":
            return f"no {flag}"
        if value in ("True", "False"):
            return flag if value == "True" else f"--no-{flag[2:]}"
        return f"{flag} {value[1:-1]}"

    return _MENTION.sub(rewrite, message)
