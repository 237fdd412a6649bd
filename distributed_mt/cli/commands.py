"""Hands a parsed command to the function that carries it out."""

from __future__ import annotations

from ..engine.progress import notices
from . import analysing
from .describing import info_command
from .evaluating import evaluate_command
from .exporting import export_command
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
    "info": info_command,
    "export": export_command,
}
_ANALYSES = {
    "contacts": analysing.contacts_command,
    "couplings": analysing.couplings_command,
    "mutation-effects": analysing.mutation_effects_command,
    "score": analysing.score_command,
    "compare": analysing.compare_command,
}


def run(options: Options) -> None:
    """Carry out the parsed command, and print its result."""
    command, as_json = options.pop("command"), options.pop("json", False)
    if command in _ANALYSES:
        with notices(options.pop("progress", True)):
            outcome = _ANALYSES[command](options | {"json": as_json})
    else:
        outcome = _COMMANDS[command](options)
    if text := outcome.as_json() if as_json else outcome.text:
        print(text)
