"""The `dmt` command."""

from __future__ import annotations

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from ..errors import Error, InputError
from .flags import in_flag_form
from .parser import parse


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 2 for bad input, 1 for other failures, and 130 for Ctrl-C."""
    options = parse(arguments)
    try:
        from .commands import run  # only now, so that --help does not wait for Numba

        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            run(options)
        sys.stdout.flush()
    except Error as error:
        print(f"dmt: error: {in_flag_form(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("dmt: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:  # whoever was reading has gone, so keep the exit from flushing to them
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"dmt: warning: {in_flag_form(str(message))}", file=sys.stderr)
