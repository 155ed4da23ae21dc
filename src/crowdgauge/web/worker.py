"""What runs inside a worker process: one piece of work at a time, reporting through a pipe."""

import importlib
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

from ..errors import CrowdgaugeError

_SECONDS_BETWEEN_REPORTS = 0.05


@dataclass(frozen=True)
class Step:
    """How far a job is. `share` is None where the step cannot tell."""

    name: str
    share: float | None = None


@dataclass(frozen=True)
class Failure:
    """Why a job gave no result, and the form field to change if there is one."""

    message: str
    field: str | None = None


@dataclass(frozen=True)
class Finished:
    outcome: Any


class _Cancelled(BaseException):
    """Not an Exception, so that no handler on the way up mistakes it for a failed replicate."""


class Reporter:
    """The `progress(done, total)` callback of a job. Each report is also a chance to cancel."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._name, self._reported = pipe, "", 0.0

    def begin(self, name: str) -> None:
        """Announce the next step."""
        self._name = name
        self._report(None)

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
            self._report(done / total if total else None)

    def _report(self, share: float | None) -> None:
        if self._pipe.poll():
            raise _Cancelled
        self._pipe.send(Step(self._name, share))
        self._reported = time.monotonic()


Work = Callable[[Reporter], Any]


def work_until_closed(pipe: Connection, modules: Sequence[str]) -> None:
    """Run each piece of work that arrives. None asks the running one to stop."""
    # Ctrl-C reaches every process of the terminal; the server decides when this one ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    for module in modules:
        importlib.import_module(module)
    try:
        while True:
            if work := pipe.recv():
                pipe.send(_attempt(work, Reporter(pipe)))
    except (EOFError, ConnectionError):
        return


def _attempt(work: Work, reporter: Reporter) -> Finished | Failure:
    try:
        reporter.begin("Starting")
        return Finished(work(reporter))
    except _Cancelled:
        return Failure("Cancelled.")
    except CrowdgaugeError as error:
        return Failure(str(error), error.field)
    except MemoryError:
        return Failure("This computer ran out of memory.")
    except Exception:
        traceback.print_exc()
        return Failure("This is a fault in crowdgauge. The details are in the terminal where it runs.")


def _end_with_server() -> None:
    """A server that is killed cannot stop its workers, and they may hold an upload."""
    if server := multiprocessing.parent_process():
        wait([server.sentinel])
        os._exit(0)
