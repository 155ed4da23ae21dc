"""What runs inside a worker process: one piece of work at a time, reporting through a pipe."""

import importlib
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from ..errors import CrowdgaugeError
from ..runner.pools import follow_parent

_SECONDS_BETWEEN_REPORTS = 0.05

_pipe: Connection
"""Steps go to the server through this, and the number of a job to cancel comes back."""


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


class _Cancelled(BaseException):
    """Not an Exception, so that no handler on the way up mistakes it for a failed replicate."""


class Reporter:
    """The `progress(done, total)` callback of a job. Each report is also a chance to cancel."""

    def __init__(self, number: int) -> None:
        self._number, self._name, self._reported = number, "", 0.0

    def begin(self, name: str) -> None:
        """Announce the next step."""
        self._name = name
        self._report(None)

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
            self._report(done / total if total else None)

    def _report(self, share: float | None) -> None:
        while _pipe.poll():
            if _pipe.recv() == self._number:
                raise _Cancelled
        _pipe.send(Step(self._name, share))
        self._reported = time.monotonic()


Work = Callable[[Reporter], Any]


def prepare(server: int, pipe: Connection, modules: Sequence[str]) -> None:
    """Set up a new process. It may come to hold an upload, so it must not outlive the server."""
    global _pipe
    _pipe = pipe
    follow_parent(server)
    for module in modules:
        importlib.import_module(module)


def attempt(work: Work, number: int) -> Any:
    """The outcome of one piece of work, or a `Failure` that puts its error into words for the page."""
    reporter = Reporter(number)
    try:
        reporter.begin("Starting")
        return work(reporter)
    except _Cancelled:
        return Failure("Cancelled.")
    except CrowdgaugeError as error:
        return Failure(str(error), error.field)
    except MemoryError:
        return Failure("This computer ran out of memory.")
    except Exception:
        traceback.print_exc()
        return Failure("This is a fault in crowdgauge. The details are in the terminal where it runs.")
