"""Runs jobs in worker processes, so that the server always answers and a cancelled job really stops."""

import multiprocessing
import queue
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import LimitError
from .worker import Failure, Finished, Step, Work, work_until_closed

WORKERS = 2
MOST_OPEN_JOBS = 16
MOST_SECONDS = 900
GRACE_SECONDS = 1.5
"""How long a cancelled job may take to stop by itself, which spares starting a new process."""

_POLL_SECONDS = 0.05


@dataclass(eq=False)
class Job:
    """One piece of work as the server sees it. Once `ended` is set, it has an outcome or a failure."""

    step: Step = field(default_factory=lambda: Step("Starting"))
    outcome: Any = None
    failure: Failure | None = None
    begun: threading.Event = field(default_factory=threading.Event)
    cancelled: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


class _Worker:
    """The server's end of one worker process."""

    def __init__(self, modules: Sequence[str]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, their_pipe = context.Pipe()
        self.process = context.Process(target=work_until_closed, args=(their_pipe, modules), daemon=True)
        self.process.start()
        their_pipe.close()
        self.last_used = 0.0

    def __lt__(self, other: "_Worker") -> bool:
        """The worker that ran last goes first, since it has its compiled code and its file loaded."""
        return self.last_used > other.last_used

    def run(self, work: Work, job: Job, most_seconds: float) -> Finished | Failure:
        try:
            self._pipe.send(work)
            if ending := self._listen(job, most_seconds, until=job.cancelled):
                return ending
            self._pipe.send(None)
            # A worker that is still loading its libraries will see the request before it begins.
            if not (self._listen(job, most_seconds, until=job.begun) or self._listen(job, GRACE_SECONDS)):
                self.stop()
        except (EOFError, OSError):
            self.stop()
            return Failure("The job stopped suddenly, most likely because this computer ran out of memory.")
        if job.cancelled.is_set():
            return Failure("Cancelled.")
        return Failure(f"Stopped after {most_seconds / 60:g} minutes. The command line has no time limit.")

    def stop(self) -> None:
        self.process.kill()
        self.process.join()

    def _listen(
        self, job: Job, seconds: float, until: threading.Event | None = None
    ) -> Finished | Failure | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not (until and until.is_set()):
            if self._pipe.poll(_POLL_SECONDS):
                message = self._pipe.recv()
                if not isinstance(message, Step):
                    return message
                job.step = message
                job.begun.set()
        return None


class Jobs:
    """A few worker processes, each of which imports `modules` ahead of its first job."""

    def __init__(
        self, modules: Sequence[str] = (), workers: int = WORKERS, most_seconds: float = MOST_SECONDS
    ) -> None:
        self._modules, self._most_seconds = modules, most_seconds
        self._workers = {_Worker(modules) for _ in range(workers)}
        self._idle: queue.PriorityQueue[_Worker] = queue.PriorityQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._places = threading.BoundedSemaphore(MOST_OPEN_JOBS)
        self._roster = threading.Lock()
        self._closed = False

    def start(self, work: Work) -> Job:
        """Queue `work`, which must be picklable, and return at once."""
        if not self._places.acquire(blocking=False):
            raise LimitError(f"{MOST_OPEN_JOBS} jobs are open already. Wait for one to end, or cancel it.")
        job = Job()
        threading.Thread(target=self._see_through, args=(work, job), daemon=True).start()
        return job

    def close(self) -> None:
        """End every worker, and with it whatever it is running."""
        with self._roster:
            self._closed = True
            for worker in self._workers:
                worker.stop()

    def _see_through(self, work: Work, job: Job) -> None:
        ending: Finished | Failure = Failure("Cancelled.")
        if worker := self._take_worker(job):
            ending = worker.run(work, job, self._most_seconds)
            worker.last_used = time.monotonic()
            self._idle.put(self._revived(worker))
        if isinstance(ending, Finished):
            job.outcome = ending.outcome
        else:
            job.failure = ending
        self._places.release()
        job.ended.set()

    def _take_worker(self, job: Job) -> _Worker | None:
        while not (job.cancelled.is_set() or self._closed):
            try:
                return self._revived(self._idle.get(timeout=_POLL_SECONDS))
            except queue.Empty:
                job.step = Step("Waiting for another job to end")
        return None

    def _revived(self, worker: _Worker) -> _Worker:
        with self._roster:
            if self._closed or worker.process.is_alive():
                return worker
            self._workers.remove(worker)
            self._workers.add(fresh := _Worker(self._modules))
            return fresh
