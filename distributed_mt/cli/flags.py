"""The flags. Each is a keyword of the Python interface, with dashes, and has no default here.

Their types and their help come from the declarations of the options.
"""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..settings.options.chains import ChainOptions
from ..settings.options.common import (
    ClusterOptions,
    OutputOptions,
    PlacementOptions,
    ProgressOptions,
)
from ..settings.options.declaring import Option, declared
from ..settings.options.evaluating import EstimateOptions
from ..settings.options.files import ReadingOptions, ReportOptions
from ..settings.options.resuming import StoredRunOptions
from ..settings.options.sampling import (
    DrawOptions,
    ImputeOptions,
    ImputingChainOptions,
    SamplingInputs,
)
from ..settings.options.training import LearningOptions, TrainingChainOptions, TrainingInputs


def _listed(
    convert: Callable[[str], Any], example: str, marks: str = r"[,x×\s]+"
) -> Callable[[str], list[Any]]:
    def parse(text: str) -> list[Any]:
        try:
            return [convert(part) for part in re.split(marks, text.strip("[]() "))]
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
    return _pairs(text, "a file, or different units like a=1,b=0")


def _pairs(text: str, wanted: str = "different units like 3=1,7=0") -> dict[str, str]:
    pairs = [part.strip().rpartition("=") for part in text.split(",")]
    if len({unit for unit, _, _ in pairs if unit}) < len(pairs):
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")
    return {unit: value for unit, _, value in pairs}


@dataclass(frozen=True)
class Flag:
    """A keyword, its help, and its arguments to `add_argument`."""

    keyword: str
    help: str
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The flag as it is typed."""
        return "--" + self.keyword.replace("_", "-")


_BY_TYPE = {"int": (int, "N"), "float": (float, "X"), "str": (str, "NAME")}
_FILE, _N = {"metavar": "FILE"}, {"type": int, "metavar": "N"}
_REPEATABLE = ("drop_columns",)
_PARSERS: dict[str, Callable[[str], Any]] = {
    "alphabet": _symbols,
    "betas": _listed(float, "1,0.9,0.8"),
    "clamp": _clamp,
    "clamp_hidden": _pairs,
    "image_shape": _listed(int, "28,28"),
    "missing": _gap_rule,
    "missing_values": _listed(str, "9,-1", r"[,\s]+"),
    "worker_options": _json,
}


def _flag(keyword: str, option: Option) -> Flag:
    text = option.flag_help or re.sub(r"`([a-z_0-9]+)`", _as_flag, option.description)
    text = re.sub(r'`|(?<!{)"(\w+)"', r"\1", text).replace("%", "%%")  # JSON keeps its quotes
    if option.types[0] == "bool":
        return Flag(keyword, text, {"action": argparse.BooleanOptionalAction})
    parser, metavar = _BY_TYPE.get(option.types[0], (str, "FILE"))
    details = {"type": _PARSERS.get(keyword, parser), "metavar": option.metavar or metavar}
    return Flag(keyword, text, details | ({"action": "append"} if keyword in _REPEATABLE else {}))


def _as_flag(mention: re.Match[str]) -> str:
    return "--" + mention[1].replace("_", "-")


def flags_of(*groups: type, without: tuple[str, ...] = ()) -> tuple[Flag, ...]:
    """A flag for each option of `groups` that can be typed."""
    return tuple(
        _flag(keyword, option)
        for group in groups
        for keyword, option in declared(group).items()
        if option.has_flag and keyword not in without
    )


READING = flags_of(ReadingOptions)
READING_ROWS = flags_of(ReadingOptions, without=("image_shape", "missing", "weight_column"))
"""The reading flags that apply to the files of --clamp and --init."""
LEARNING = flags_of(LearningOptions, TrainingInputs)
TRAINING_CHAINS = flags_of(TrainingChainOptions)
DRAWING = flags_of(DrawOptions, SamplingInputs)
SAMPLING_CHAINS = flags_of(ChainOptions)
IMPUTING = flags_of(ImputeOptions) + flags_of(ImputingChainOptions, without=("n_chains", "seed"))
ESTIMATING = flags_of(EstimateOptions)
RESUMING = flags_of(StoredRunOptions)
CLUSTER = flags_of(ClusterOptions)
PLACEMENT = flags_of(PlacementOptions)
STORING = flags_of(OutputOptions)
OUT = flags_of(OutputOptions, without=("checkpoint_every",))
REPORTING = flags_of(ReportOptions, without=("progress",))
UNITS = tuple(flag for flag in LEARNING if flag.keyword in ("visible", "alphabet"))
OVERWRITE = Flag("overwrite", "Replace files that are there.", {"action": "store_true"})
TABLE = (
    Flag("out", "A .csv, .tsv or .parquet file for the table (default: print it).", _FILE),
    OVERWRITE,
)
PLOT = Flag("plot", "A .png, .pdf or .svg file for a picture.", _FILE)
CONTACTS = (
    Flag(
        "min_separation",
        "How far apart two sites must be to be listed (default: 5 in a sequence, or else 1).", _N,
    ),
    Flag(
        "gaps", "Whether an alignment's gap counts as a state (default: True).",
        {"action": argparse.BooleanOptionalAction},
    ),
)  # fmt: skip
MUTATING = (
    Flag(
        "sequence",
        "The wild type, or a file that starts with it (default: the first record of the alignment "
        "that the model was trained on).",
    ),
    Flag(
        "mutations",
        "A list like H24A,H24A:K32R, a file with a name on each line, or a table with a column "
        "headed mutant (default: all single mutants).",
    ),
    *(flag for flag in READING if flag.keyword in ("encoding", "header", "drop_columns")),
)
COMPARING = (
    Flag("max_rows", "The most rows of each to use for all but the means (default: 20000).", _N),
    Flag("seed", "It decides which rows those are, and the data's halves (default: 0).", _N),
)
SHOWING = (
    Flag("json", "Print the result as JSON.", {"action": "store_true"}),
    *flags_of(ProgressOptions),
)

_ALL = (
    *READING, *LEARNING, *TRAINING_CHAINS, *DRAWING, *IMPUTING, *ESTIMATING, *RESUMING, *PLACEMENT,
    *STORING, *CONTACTS, *MUTATING, *COMPARING,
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
