"""The labels that each task may have.

Values per candidate are arrays of shape (width, tasks), so that sums over a task's candidates run along
whole rows.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Flags, Floats, Ints, sum_by
from .votes import Votes

if TYPE_CHECKING:
    from .cells import ConfusionCells

MOST_LABELS_IN_FULL = 16
SHORTLIST = 8


class Candidates:
    """Every label for every task or, where there are many labels, each task's most voted labels."""

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        self.full = votes.n_labels <= MOST_LABELS_IN_FULL
        if self.full:
            self.label: Ints = np.repeat(
                np.arange(votes.n_labels, dtype=np.int32)[:, None], votes.n_tasks, axis=1
            )
            place = votes.label
        else:
            self.label = _shortlist(votes)
            place = np.full(len(votes.task), len(self.label))
            for position, labels in enumerate(self.label):
                place[labels[votes.task] == votes.label] = position
        self.used: Flags = self.label >= 0
        self._slot = place.astype(np.intp) * votes.n_tasks + votes.task
        known = votes.gold >= 0
        self.ruled_out: Flags = ~self.used | (known & (self.label != votes.gold))

    def tally(self, weight: Floats) -> Floats:
        """The sum of a weight per vote, by candidate."""
        size = self.label.size
        return sum_by(self._slot, weight, size)[:size].reshape(self.label.shape)

    def task_sums(self, weight: Floats, tally: Floats) -> Floats:
        """The sum of a weight per vote, by task. Its `tally` is quicker to sum, but may lack some votes."""
        return tally.sum(axis=0) if self.full else sum_by(self.votes.task, weight)

    def of_votes(self, values: Floats) -> Floats:
        """For each vote, the value of the candidate that it names; 0 if that missed the shortlist."""
        return np.append(values, np.zeros(self.votes.n_tasks))[self._slot]

    def by_label(self, values: Floats) -> Floats:
        """Sums over the tasks."""
        if self.full:
            return values.sum(axis=1)
        return sum_by(self.label[self.used], values[self.used], self.votes.n_labels)

    def spread(self, by_label: Floats) -> Floats:
        """A value per label as a value per candidate, or something that broadcasts to that."""
        return by_label[:, None] if self.full else by_label[self.label]

    def pinned(self, chances: Floats) -> Floats:
        """`chances` with the gold tasks made certain."""
        known = self.votes.gold >= 0
        return np.where(known, ~self.ruled_out, chances) if known.any() else chances

    @cached_property
    def voted(self) -> Floats:
        """Each candidate's share of the votes."""
        return self.tally(self.votes.weight) / self.votes.task_totals

    @cached_property
    def shares(self) -> Floats:
        """`voted`, or the gold."""
        return self.pinned(self.voted)

    @cached_property
    def cells(self) -> "ConfusionCells":
        """Built on demand, as a majority vote needs neither them nor the compiler that they load."""
        from .cells import ConfusionCells

        return ConfusionCells(self)

    def sparse(self, chances: Floats) -> csr_array:
        """A row per task and a column per label."""
        kept = self.used.T
        starts = np.append(0, np.cumsum(self.used.sum(axis=0)))
        shape = (self.votes.n_tasks, self.votes.n_labels)
        return csr_array((chances.T[kept], self.label.T[kept], starts), shape=shape)


def _shortlist(votes: Votes) -> Ints:
    """Each task's gold and most voted labels in label order, padded with -1.

    Labels that tie at the cut all go, so that their names do not matter, unless they tie for first place.
    """
    known = np.flatnonzero(votes.gold >= 0)
    lift = csr_array((votes.task_totals[known], (known, votes.gold[known])), shape=votes.tally.shape)
    tally = votes.tally + lift
    sizes = np.diff(tally.indptr)
    task = np.repeat(np.arange(votes.n_tasks), sizes)
    keep = np.ones(len(task), dtype=bool)
    long = np.flatnonzero(sizes[task] > SHORTLIST)
    if len(long):
        long = long[np.lexsort((-tally.data[long].round(9), task[long]))]
        count, first = tally.data[long].round(9), np.searchsorted(task[long], task[long])
        within = np.arange(len(long)) - first < SHORTLIST
        keep[long] = within & ((count > count[first + SHORTLIST]) | (count == count[first]))
    task = task[keep]
    position = np.arange(len(task)) - np.searchsorted(task, task)
    # Each width is compiled apart, so only a few are used.
    width = 2 ** int(position.max()).bit_length()
    label = np.full((width, votes.n_tasks), -1, dtype=np.int32)
    label[position, task] = tally.indices[keep]
    return label
