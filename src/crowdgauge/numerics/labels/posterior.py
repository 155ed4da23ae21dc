"""What a method concludes about each task's label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Flags, Floats, Ints
from .candidates import Candidates

TIE_TOLERANCE = 1e-6
"""Probabilities this close are equal: rounding, which follows the order of sums, must not pick a winner."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """The probability of each candidate label of each task.

    Where tasks have shortlists, what a task's probabilities lack of 1 belongs to the other labels.
    """

    candidates: Candidates
    belief: Floats
    model: Floats
    """The same according to the method's model alone, before the allowance for its being wrong."""
    converged: bool = True

    @cached_property
    def chances(self) -> csr_array:
        """`belief` with a row per task and a column per label."""
        return self.candidates.sparse(self.belief)

    @cached_property
    def _leading(self) -> Flags:
        return leading(self.belief)

    @cached_property
    def _first(self) -> Ints:
        return _first_flagged(self._leading)

    def of_label(self, values: np.ndarray) -> np.ndarray:
        """From a value per candidate, that of each task's label."""
        return values.ravel()[self._first]

    @cached_property
    def label(self) -> Ints:
        """The likeliest label; of tied ones, the first."""
        return self.of_label(self.candidates.label)

    @cached_property
    def probability(self) -> Floats:
        return self.of_label(self.belief)

    @property
    def tie(self) -> Flags:
        return self._leading.sum(axis=0) > 1

    def runner_up(self) -> tuple[Ints, Floats]:
        """The next likeliest label and its probability; -1 and 0 where there is none."""
        rest = self.belief.copy()
        rest.ravel()[self._first] = 0
        second = _first_flagged(leading(rest))
        probability = rest.ravel()[second]
        return np.where(probability > 0, self.candidates.label.ravel()[second], -1), probability

    def credit(self, truth: Ints) -> Floats:
        """1 for each task labelled as in `truth` and 0 for the others; tied labels share the credit."""
        return (self._leading & (self.candidates.label == truth)).sum(axis=0) / self._leading.sum(axis=0)


def leading(values: Floats) -> Flags:
    """The candidates that share first place."""
    return values >= values.max(axis=0) * (1 - TIE_TOLERANCE)


def _first_flagged(flags: Flags) -> Ints:
    """The flat position of the first flag in each column."""
    width, n_tasks = flags.shape
    place = width - (flags * np.arange(width, 0, -1, dtype=np.int8)[:, None]).max(axis=0)
    return place.astype(np.intp) * n_tasks + np.arange(n_tasks)
