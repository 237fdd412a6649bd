"""What the user sees on stderr while a job runs."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tqdm import tqdm

_log = logging.getLogger("distributed_mt")
_LOG_LINE_EVERY = 60.0


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), file=sys.stderr)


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


class Progress:
    """A bar on a terminal or in a notebook, and a line a minute in a log file."""

    def __init__(self, label: str, done: int, total: int, *, shown: bool) -> None:
        live = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._label, self._total = label, total
        self._bar = tqdm(
            desc=label, initial=done, total=total, unit=" steps", dynamic_ncols=True,
            disable=not (shown and live), file=sys.stderr,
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
