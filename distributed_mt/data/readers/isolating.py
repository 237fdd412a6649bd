"""Calling a compiled parser in a child process, since a damaged file can crash it or stall it."""

from __future__ import annotations

import faulthandler
import os
import pickle
import resource
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from ...errors import InputError
from .source import Source

T = TypeVar("T")

_MIN_BYTES_PER_SECOND = 20_000  # far slower than any sound file is parsed


def isolated(source: Source, parse: Callable[[], T]) -> T:
    """The result of `parse`. A fork takes milliseconds, where a new interpreter takes a second."""
    receiving, sending = os.pipe()
    with warnings.catch_warnings(action="ignore"):  # the child uses none of the parent's threads
        child = os.fork()
    if not child:
        try:
            os.close(receiving)
            with os.fdopen(sending, "wb") as pipe:
                pickle.dump(_outcome(source, parse), pipe, pickle.HIGHEST_PROTOCOL)
        finally:
            os._exit(0)
    os.close(sending)
    try:
        with os.fdopen(receiving, "rb") as pipe:
            result: Any = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise source.damaged("its parser crashed, stalled or ran out of memory") from None
    finally:
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    if isinstance(result, InputError):
        raise result
    return result


def _outcome(source: Source, parse: Callable[[], T]) -> T | InputError:
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    seconds = 2 + source.size // _MIN_BYTES_PER_SECOND
    for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, seconds)):
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(limit, (most, most))
    try:
        with source.explaining():
            return parse()
    except InputError as error:
        return error
