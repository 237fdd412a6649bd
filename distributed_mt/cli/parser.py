"""The commands and their arguments."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from ..version import __version__
from . import flags
from .flags import Flag

Options = dict[str, Any]


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Abbreviations would break as soon as a later release added a similar flag.
        super().__init__(**options, allow_abbrev=False, argument_default=argparse.SUPPRESS)
        self._negative_number_matcher = re.compile(
            r"-\.?\d"
        )  # -1,9 is a value, as from Python 3.14

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"dmt: error: {message}; see {self.prog} --help\n")

    def add_flags(self, **groups: Iterable[Flag]) -> None:
        for title, members in {**groups, "output": flags.SHOWING}.items():
            group = self.add_argument_group(title)
            for flag in members:
                group.add_argument(flag.name, help=flag.help, **flag.details)


def parse(arguments: Sequence[str] | None) -> Options:
    """The command, its arguments, and only those flags that were given."""
    parser = build_parser()
    known, rest = parser.parse_known_args(arguments)
    options = vars(known)
    # argparse gives up on an optional positional argument at the first flag.
    is_optional = options["command"] in ("evaluate", "contacts", "couplings")
    if is_optional and "data" not in options and rest and rest[0][:1] != "-":
        options["data"] = rest.pop(0)
    if rest:
        parser.prog += f" {options['command']}"  # whose help lists the flags
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return options


def build_parser() -> argparse.ArgumentParser:
    """The parser of `dmt`, with a subparser for each command."""
    parser = _Parser(
        prog="dmt",
        description="Sample and train Restricted Boltzmann Machines with Multi-Tempering.",
    )
    parser.add_argument("--version", action="version", version=f"dmt {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, arguments: str, description: str) -> _Parser:
        usage = f"dmt {name} {arguments} [options]"
        return commands.add_parser(name, help=description, description=description, usage=usage)

    model_help = "a model file or a run folder"
    data_help = "a table or an alignment: text, FASTA, Parquet, Arrow, .npy, .npz, .mat or IDX"
    cluster = flags.PLACEMENT

    train = command("train", "FILE", "fit a model to data")
    train.add_argument("data", metavar="FILE", help=data_help)
    train.add_flags(
        learning=flags.LEARNING, chains=flags.TRAINING_CHAINS, reading=flags.READING,
        cluster=cluster, storing=flags.STORING,
    )  # fmt: skip

    sample = command("sample", "MODEL", "draw from a model")
    sample.add_argument("model", metavar="MODEL", help=model_help)
    sample.add_flags(
        draws=flags.DRAWING, chains=flags.SAMPLING_CHAINS, reading=flags.READING_ROWS,
        cluster=cluster, storing=flags.STORING,
    )  # fmt: skip

    evaluate = command("evaluate", "MODEL [FILE]", "find log Z, and the likelihood of data")
    evaluate.add_argument("model", metavar="MODEL", help=model_help)
    evaluate.add_argument("data", metavar="FILE", nargs="?", help=data_help)
    evaluate.add_flags(estimate=flags.ESTIMATING, reading=flags.READING, cluster=flags.CLUSTER)

    impute = command("impute", "MODEL FILE", "fill in missing values, with their probabilities")
    impute.add_argument("model", metavar="MODEL", help=model_help)
    impute.add_argument("data", metavar="FILE", help=data_help)
    reading = [flag for flag in flags.READING if flag.keyword != "missing"]
    impute.add_flags(draws=flags.IMPUTING, reading=reading, cluster=cluster, storing=flags.OUT)

    resume = command("resume", "RUN", "go on with a stored run, or extend a finished one")
    resume.add_argument("path", metavar="RUN", help="the run's folder or URI")
    resume.add_flags(run=flags.RESUMING, cluster=cluster)

    report = command("report", "RUN", "write a page on a run, which may still be going")
    report.add_argument("path", metavar="RUN", help="the run's folder or URI")
    report.add_flags(page=flags.REPORTING, reading=flags.READING)

    info = command("info", "MODEL", "say what a model is")
    info.add_argument("model", metavar="MODEL", help=model_help)
    info.add_flags()

    export = command("export", "DRAWS FILE", "write a sampling run's draws as one file of rows")
    export.add_argument("path", metavar="DRAWS", help="the run's folder or URI")
    export.add_argument("out", metavar="FILE", help="a .csv, .tsv, .parquet, .npy or .fasta file")
    export.add_flags(storing=[flags.OVERWRITE])

    contacts = command("contacts", "MODEL [FILE]", "rank the pairs of sites by their couplings")
    couplings = command("couplings", "MODEL [FILE]", "list the effective pairwise couplings")
    for each in (contacts, couplings):
        each.add_argument("model", metavar="MODEL", help=model_help)
        each.add_argument(
            "data", metavar="FILE", nargs="?", help="rows to average over (default: the run's own)"
        )
    contacts.add_flags(
        contacts=flags.CONTACTS, table=(*flags.TABLE, flags.PLOT), reading=flags.READING
    )
    couplings.add_flags(table=flags.TABLE, reading=flags.READING)

    effects = command("mutation-effects", "MODEL", "score mutants against their wild type")
    effects.add_argument("model", metavar="MODEL", help=model_help)
    effects.add_flags(mutants=flags.MUTATING, table=flags.TABLE)

    score = command("score", "MODEL FILE", "give each row its log probability, up to a constant")
    score.add_argument("model", metavar="MODEL", help=model_help)
    score.add_argument("data", metavar="FILE", help=data_help)
    score.add_flags(table=flags.TABLE, reading=flags.READING)

    compare = command("compare", "FILE DRAWS", "set draws against data")
    compare.add_argument("data", metavar="FILE", help="data, or a training run for its own rows")
    compare.add_argument("draws", metavar="DRAWS", help="a sampling run, or a file of rows")
    compare.add_flags(
        comparing=flags.COMPARING, table=(*flags.TABLE, flags.PLOT),
        reading=(*flags.UNITS, *flags.READING),
    )  # fmt: skip
    return parser
