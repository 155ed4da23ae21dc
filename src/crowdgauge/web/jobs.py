"""Runs jobs in worker processes, so that the server always answers and a cancelled job really stops."""

import multiprocessing
import os
import queue
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

import loky

from ..errors import LimitError
from ..numerics.threads import ONE_THREAD
from ..runner.pools import holding_ctrl_c
from .worker import Failure, Step, Work, attempt, prepare

WORKERS = 2
MOST_OPEN_JOBS = 16
MOST_SECONDS = 900
GRACE_SECONDS = 1.5
"""How long a cancelled job may take to stop by itself, which spares starting a new process."""

_POLL_SECONDS = 0.05
_CRASHED = Failure("The job stopped suddenly, most likely because this computer ran out of memory.")
# A job keeps to one core. A worker grows because it keeps the last file, which loky would take for a leak.
_ENVIRONMENT = ONE_THREAD | {"LOKY_MAX_CPU_COUNT": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}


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
    """An executor of one process, since loky can end a running job only by ending its whole executor."""

    def __init__(self, modules: Sequence[str]) -> None:
        self._pipe, their_pipe = multiprocessing.Pipe()
        self._executor = loky.ProcessPoolExecutor(
            1, env=_ENVIRONMENT, initializer=prepare, initargs=(os.getpid(), their_pipe, modules)
        )
        self._jobs = 0
        self.accepts_work()

    def accepts_work(self) -> bool:
        """Whether the process is neither stopped nor dead. The first call starts it."""
        try:
            with holding_ctrl_c():
                self._executor.submit(int)
        except RuntimeError:
            return False
        return True

    def run(self, work: Work, job: Job, most_seconds: float) -> Any:
        """The work's outcome, or a `Failure`."""
        self._jobs += 1
        try:
            future = self._executor.submit(attempt, work, self._jobs)
            if self._ends(future, job, most_seconds, until=job.cancelled):
                return future.result()
            self._pipe.send(self._jobs)
            # A worker that is still loading its libraries will see the request before it begins.
            if not (
                self._ends(future, job, most_seconds, job.begun) or self._ends(future, job, GRACE_SECONDS)
            ):
                self.stop()
        except Exception:
            self.stop()
            return _CRASHED
        if job.cancelled.is_set():
            return Failure("Cancelled.")
        return Failure(f"Stopped after {most_seconds / 60:g} minutes. The command line has no time limit.")

    def stop(self) -> None:
        self._executor.shutdown(kill_workers=True)

    def _ends(
        self, future: Future[Any], job: Job, seconds: float, until: threading.Event | None = None
    ) -> bool:
        """Pass on the job's steps until it ends, time is up or `until` is set."""
        deadline, ended = time.monotonic() + seconds, False
        while not (ended or time.monotonic() >= deadline or (until and until.is_set())):
            ended = bool(wait([future], _POLL_SECONDS).done)
            while self._pipe.poll():
                job.step = self._pipe.recv()
                job.begun.set()
        return ended


class Jobs:
    """A few worker processes, each of which imports `modules` ahead of its first job."""

    def __init__(
        self, modules: Sequence[str] = (), workers: int = WORKERS, most_seconds: float = MOST_SECONDS
    ) -> None:
        self._modules, self._most_seconds = modules, most_seconds
        self._workers = {_Worker(modules) for _ in range(workers)}
        # The worker that ran last goes first, since it has its compiled code and its file loaded.
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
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
        ending = Failure("Cancelled.")
        if worker := self._take_worker(job):
            ending = worker.run(work, job, self._most_seconds)
            if ending is _CRASHED and not job.begun.is_set():  # The process had died already, while idle.
                worker = self._revived(worker)
                ending = worker.run(work, job, self._most_seconds)
            self._idle.put(self._revived(worker))
        if isinstance(ending, Failure):
            job.failure = ending
        else:
            job.outcome = ending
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
            if self._closed or worker.accepts_work():
                return worker
            self._workers.remove(worker)
            self._workers.add(fresh := _Worker(self._modules))
            return fresh
