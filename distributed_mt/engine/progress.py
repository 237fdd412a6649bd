"""What the user sees while a job runs: on stderr, or in a notebook's cell."""

from __future__ import annotations

import importlib.util
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from tqdm import tqdm

_log = logging.getLogger("distributed_mt")
_FIRST_REMINDER, _LOG_LINE_EVERY = 5.0, 60.0
_REDRAW_IN_NOTEBOOK_EVERY = 0.5  # each is a message to the browser


def _in_notebook() -> bool:
    """Whether this is a Jupyter kernel. To have imported ipykernel does not make it one."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _has_widgets() -> bool:
    in_console = any(name.startswith(("SPYDER", "SPY_")) for name in os.environ)
    return not in_console and importlib.util.find_spec("ipywidgets") is not None


def _stream() -> TextIO:
    return sys.stdout if _in_notebook() else sys.stderr  # a notebook shows stderr as an error


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), file=_stream())


@contextmanager
def notices(shown: bool) -> Iterator[None]:
    """Show the package's notices, unless the program has set logging up for itself."""
    if not shown or _log.hasHandlers():
        yield
        return
    handler, level = _AboveTheBar(), _log.level
    _log.addHandler(handler)
    _log.setLevel(logging.INFO)
    try:
        yield
    finally:
        _log.removeHandler(handler)
        _log.setLevel(level)


@contextmanager
def long_wait(activity: str) -> Iterator[None]:
    """Work of unknown length. If it drags on, notices say what it is and how long it has taken."""
    began, done = time.monotonic(), threading.Event()

    def remind() -> None:
        pause = _FIRST_REMINDER
        while not done.wait(pause):
            _log.info("%s, for %.0f s so far.", activity, time.monotonic() - began)
            pause = min(2 * pause, _LOG_LINE_EVERY)

    reminder = threading.Thread(target=remind, daemon=True)
    reminder.start()
    try:
        yield
    finally:
        done.set()
        reminder.join()


class Progress:
    """A bar on a terminal or in a notebook, and a line a minute in a log file."""

    def __init__(self, label: str, done: int, total: int, *, shown: bool) -> None:
        notebook = shown and _in_notebook()
        live = notebook or (sys.stderr is not None and sys.stderr.isatty())
        self._label, self._total = label, total
        kind: Any = tqdm
        self._is_widget = notebook and _has_widgets()
        if self._is_widget:
            from tqdm.notebook import tqdm as kind
        self._bar = kind(
            desc=label, initial=done, total=total, unit=" steps", file=_stream(),
            disable=not (shown and live), dynamic_ncols=not notebook,
            mininterval=_REDRAW_IN_NOTEBOOK_EVERY if notebook else 0.1,
        )  # fmt: skip
        self._logged = time.monotonic() if shown and not live else float("inf")

    def update(self, done: int, remark: str) -> None:
        """Move on to `done` steps."""
        self._bar.set_postfix_str(remark, refresh=False)
        self._bar.update(done - self._bar.n)
        if time.monotonic() - self._logged > _LOG_LINE_EVERY:
            self._logged = time.monotonic()
            _log.info("%s: step %d of %d. %s", self._label, done, self._total, remark)

    def close(self) -> None:
        """Leave the bar as it stands."""
        with suppress(OSError):  # the terminal may be gone
            self._bar.close()
        if self._is_widget and self._bar.n < self._total:
            self._bar.display(bar_style="info")  # tqdm makes it red, but to stop early is no error
