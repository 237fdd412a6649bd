"""Hands a parsed command to the function that carries it out."""

from __future__ import annotations

from .evaluating import evaluate_command
from .imputing import impute_command
from .parser import Options
from .reporting import report_command
from .running import resume_command, sample_command, train_command

_COMMANDS = {
    "train": train_command,
    "sample": sample_command,
    "evaluate": evaluate_command,
    "impute": impute_command,
    "resume": resume_command,
    "report": report_command,
}


def run(options: Options) -> None:
    """Carry out the parsed command, and print its result."""
    command, as_json = options.pop("command"), options.pop("json", False)
    outcome = _COMMANDS[command](options)
    print(outcome.as_json() if as_json else outcome.text)
