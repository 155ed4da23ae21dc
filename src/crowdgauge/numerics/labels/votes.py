"""Answers to choice tasks in one canonical order, so that nothing downstream depends on row order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Flags, Floats, Ints, sum_by


@dataclass(frozen=True, eq=False)
class Votes:
    """The distinct (task, worker, label) triples in sorted order, each with a weight."""

    task: Ints
    worker: Ints
    label: Ints
    weight: Floats
    n_workers: int
    n_labels: int
    gold: Ints
    """The known label of each task, -1 where there is none."""

    @classmethod
    def collect(
        cls,
        task: Ints,
        worker: Ints,
        label: Ints,
        n_labels: int,
        gold: Ints | None = None,
        count_repeats: bool = False,
    ) -> Self:
        """Votes from answers in any order. Every task from 0 up must have an answer.

        Unless `count_repeats`, a worker's answers to one task share a single vote between them.
        """
        n_workers = int(worker.max()) + 1
        keys = (task.astype(np.int64) * n_workers + worker) * n_labels + label
        keys.sort()
        weight: Floats = np.ones(len(keys))
        pair = keys // n_labels
        if (pair[1:] == pair[:-1]).any():
            keys, weight = _merge_repeats(keys, n_labels, count_repeats)
            pair = keys // n_labels
        task = pair // n_workers
        worker, label = pair - task * n_workers, keys - pair * n_labels
        if gold is None:
            gold = np.full(task[-1] + 1, -1)
        return cls(task, worker, label, weight, n_workers, n_labels, gold)

    @property
    def n_tasks(self) -> int:
        return len(self.gold)

    @cached_property
    def starts(self) -> Ints:
        """Where each task's votes begin, and where the last one's end."""
        return np.append(0, np.cumsum(np.bincount(self.task, minlength=self.n_tasks)))

    @cached_property
    def task_totals(self) -> Floats:
        return sum_by(self.task, self.weight, self.n_tasks)

    @cached_property
    def tally(self) -> csr_array:
        """Votes for each label, a row per task."""
        shape = (self.n_tasks, self.n_labels)
        tally = csr_array((self.weight, self.label, self.starts), shape=shape, copy=True)
        tally.sum_duplicates()
        return tally

    @cached_property
    def habits(self) -> tuple[Ints, Ints, Ints]:
        """The distinct (worker, label) pairs in sorted order, as workers and labels, and each vote's pair."""
        keys, habit = distinct(self.worker * self.n_labels + self.label)
        worker, label = np.divmod(keys, self.n_labels)
        return worker, label, habit

    @cached_property
    def checkable(self) -> Flags:
        """Whether a task has a second worker or gold to hold an answer against."""
        return (self.worker[self.starts[:-1]] != self.worker[self.starts[1:] - 1]) | (self.gold >= 0)

    @cached_property
    def checked(self) -> Floats:
        """Each vote's weight as evidence about its worker."""
        return self.weight if self.checkable.all() else self.weight * self.checkable[self.task]

    @cached_property
    def first_of_pair(self) -> Flags:
        """Flags one vote for each task that a worker did."""
        return np.append(True, (self.task[1:] != self.task[:-1]) | (self.worker[1:] != self.worker[:-1]))

    @cached_property
    def judged(self) -> Flags:
        """Whether a worker did any checkable task."""
        return sum_by(self.worker, self.checked, self.n_workers) > 0


def _merge_repeats(keys: Ints, n_labels: int, count_repeats: bool) -> tuple[Ints, Floats]:
    keys, times = np.unique(keys, return_counts=True)
    if count_repeats:
        return keys, times.astype(float)
    pair = np.cumsum(np.diff(keys // n_labels, prepend=keys[0] // n_labels) > 0, dtype=np.intp)
    return keys, times / sum_by(pair, times)[pair]


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct keys and each key's position among them, without sorting where keys are dense."""
    if keys.max() > 8 * len(keys):
        found, position = np.unique(keys, return_inverse=True)
        return found, position.astype(np.int32)
    used = np.zeros(keys.max() + 1, dtype=bool)
    used[keys] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[keys]
