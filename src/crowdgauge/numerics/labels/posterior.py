"""What a method concludes about each task's label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Flags, Floats, Ints

TIE_TOLERANCE = 1e-6
"""Probabilities this close are equal: rounding, which follows the order of sums, must not pick a winner."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """The probability of each candidate label, a row per task.

    With many labels a row holds only a shortlist, and what it lacks of 1 belongs to the other labels.
    """

    chances: csr_array
    converged: bool = True

    @cached_property
    def task(self) -> Ints:
        """The task of each stored entry."""
        return np.repeat(np.arange(self.chances.shape[0], dtype=np.int32), np.diff(self.chances.indptr))

    @cached_property
    def _best(self) -> tuple[Ints, Flags]:
        return leaders(self.chances.data, self.chances.indptr)

    @property
    def label(self) -> Ints:
        """The likeliest label; of tied ones, the first."""
        return self.chances.indices[self._best[0]]

    @property
    def probability(self) -> Floats:
        return self.chances.data[self._best[0]]

    @cached_property
    def n_tied(self) -> Ints:
        """How many labels share first place."""
        return np.bincount(self.task[self._best[1]])

    @property
    def tie(self) -> Flags:
        return self.n_tied > 1

    def runner_up(self) -> tuple[Ints, Floats]:
        """The next likeliest label and its probability; -1 and 0 where there is none."""
        rest = self.chances.data.copy()
        rest[self._best[0]] = 0
        second = leaders(rest, self.chances.indptr)[0]
        return np.where(rest[second] > 0, self.chances.indices[second], -1), rest[second]

    def credit(self, truth: Ints) -> Floats:
        """1 for each task labelled as in `truth` and 0 for the others; tied labels share the credit."""
        right = self._best[1] & (self.chances.indices == truth[self.task])
        return np.bincount(self.task, right) / self.n_tied


def leaders(values: Floats, starts: Ints) -> tuple[Ints, Flags]:
    """The position of the first largest value in each run, and a flag on every value that ties with it."""
    top = np.maximum.reduceat(values, starts[:-1])
    leading = values >= np.repeat(top * (1 - TIE_TOLERANCE), np.diff(starts))
    positions = np.flatnonzero(leading)
    return positions[np.searchsorted(positions, starts[:-1])], leading
