"""Runs tasks on a pool of processes, and stores measurements so that none is made twice."""

import hashlib
import json
import multiprocessing
import sys
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

import distributed_mt as dmt

from .command import Setup
from .images import fetch

Task = TypeVar("Task")
Result = TypeVar("Result", bound=Any)

ONE_QUIET_THREAD: dict[str, Any] = {"n_workers": 1, "progress": False}


def run_all(work: Callable[[Task, Setup], object], tasks: list[Task], setup: Setup) -> None:
    """Call `work` on each task."""
    fetch(setup.mnist)
    run = partial(_run, work, setup)
    if setup.processes == 1:
        for task in tasks:
            run(task)
        return
    with ProcessPoolExecutor(setup.processes, multiprocessing.get_context("spawn")) as pool:
        # The pool would start a queued task even after Ctrl-C, so none is queued.
        running: set[Future[None]] = set()
        for task in tasks:
            if len(running) == setup.processes:
                running.remove(done := next(as_completed(running)))
                done.result()
            running.add(pool.submit(run, task))
        for done in running:
            done.result()


def measure_all(
    measure: Callable[[Task, Setup], Result],
    kind: type[Result],
    tasks: Iterable[Task],
    setup: Setup,
) -> dict[Task, Result]:
    """Each task's result, a dataclass of type `kind`. A task's repr says all that decides it."""
    files = {task: _file_of(task, setup) for task in tasks}
    missing = [task for task, file in files.items() if not file.exists()]
    run_all(partial(_store, measure), missing, setup)
    return {task: kind(**json.loads(file.read_text())["result"]) for task, file in files.items()}


def _run(work: Callable[[Task, Setup], object], setup: Setup, task: Task) -> None:
    print(task, file=sys.stderr)
    # Samplers that mix badly are the subject here, and the tables say which brackets are wide.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", dmt.ReliabilityWarning)
        work(task, setup)


def _store(measure: Callable[[Task, Setup], Any], task: Task, setup: Setup) -> None:
    content = json.dumps({"task": repr(task), "result": asdict(measure(task, setup))})
    file = _file_of(task, setup)
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_suffix(".partial")
    unfinished.write_text(content)
    unfinished.replace(file)


def _file_of(task: object, setup: Setup) -> Path:
    digest = hashlib.sha256(repr(task).encode()).hexdigest()[:16]
    return setup.work / "measurements" / f"{type(task).__name__}-{digest}.json"
