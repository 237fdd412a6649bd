"""The command line that the experiments share."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import distributed_mt as dmt

from .images import N_TRAINING

Scale = TypeVar("Scale", bound=Any)


@dataclass(frozen=True)
class Setup:
    """Where an experiment runs, which has no bearing on its results."""

    mnist: Path
    work: Path
    results: Path
    processes: int


def parse(description: str | None, full: Scale, quick: Scale) -> tuple[Scale, Setup]:
    """Read the arguments. A scale is a dataclass of counts, and each of its fields gets a flag."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "mnist", type=Path, nargs="?", default=Path("data/mnist"),
        help="where the IDX files are, or will be downloaded to (default: %(default)s)",
    )  # fmt: skip
    parser.add_argument("--quick", action="store_true", help="a trial that takes seconds")
    parser.add_argument(
        "--work", type=Path, default=Path("runs/paper"),
        help="where models and measurements are kept for a rerun (default: %(default)s)",
    )  # fmt: skip
    parser.add_argument(
        "--results", type=Path,
        help="for tables and figures (default: examples/paper/results, or WORK/quick with --quick)",
    )  # fmt: skip
    parser.add_argument("--processes", type=_count, default=1, help="of one thread each")
    names = [field.name for field in fields(full)]
    for name in names:
        usual = getattr(full, name)
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=_count, metavar="N",
            nargs="+" if isinstance(usual, tuple) else None, help=f"default: {usual}",
        )  # fmt: skip
    arguments = parser.parse_args()

    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    given = {name: tuple(x) if isinstance(x, list) else x for name, x in given.items()}
    if given.get("images", 0) > N_TRAINING:
        parser.error(f"--images is at most {N_TRAINING:,}; the rest are for validation")
    results = arguments.work / "quick" if arguments.quick else Path(__file__).parent / "results"
    setup = Setup(
        arguments.mnist, arguments.work, arguments.results or results, arguments.processes
    )
    return replace(quick if arguments.quick else full, **given), setup


def launch(experiment: Callable[[], None]) -> None:
    """Call an experiment's `main`, and end with one line if it is refused or interrupted."""
    try:
        experiment()
    except dmt.Error as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command goes on from here.")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)
