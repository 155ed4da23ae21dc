"""Closed forms for the accuracy of a majority vote, for every crowd that a pilot finds plausible.

Workers are drawn independently of tasks, so a task's answers are multinomial, whatever the pool's size.
"""

from functools import cache

import numpy as np

from ...beliefs.choices import ChoiceBelief
from ...beliefs.table import TableBelief
from ...design import Design
from ...numerics.arrays import Floats
from ...numerics.plurality import MOST_VOTES, plurality_accuracy

_RIGHT_STEPS, _LURE_STEPS = 200, 12


class MajorityModel:
    """Holds each belief as weights on a grid: the chance of a right answer by the lure's share of errors."""

    def __init__(self, beliefs: tuple[ChoiceBelief, ...]) -> None:
        tables = [TableBelief.of(belief) for belief in beliefs]
        self.options, self.pilot_workers = tables[0].options, tables[0].pilot_workers
        self._pilot_concentration = float(tables[0].worker_share @ tables[0].worker_share)
        self._even = 1 / (self.options - 1)
        self._right = np.linspace(0, 1, _RIGHT_STEPS + 1)
        self._lure = np.linspace(self._even, 1, _LURE_STEPS + 1 if self.options > 2 else 1)
        weights, ceilings, variances = zip(*map(self._place, tables), strict=True)
        self._weights = np.array(weights)
        self.ceilings = np.array(ceilings)
        """For each belief, the share of tasks on which the right answer is the likeliest."""
        self.worker_variance = float(np.mean(variances))
        self._surface = cache(self._compute_surface)

    def accuracies(self, votes: int) -> Floats:
        """For each belief, the expected share of tasks that `votes` answers get right."""
        if votes <= MOST_VOTES:
            return np.clip(self._weights @ self._surface(votes).ravel(), 0, 1)
        # What still separates a vote from the ceiling shrinks as 1 / votes.
        return self.ceilings + (self.accuracies(MOST_VOTES) - self.ceilings) * MOST_VOTES / votes

    def sampling_variance(self, design: Design, votes: int) -> float:
        """The variance of a study's accuracy that comes from which tasks and workers it happens to get."""
        mean = float(self.accuracies(votes).mean())
        return mean * (1 - mean) / design.tasks + self.pool_variance(votes) * self._pool_share(design)

    def pool_variance(self, votes: int) -> float:
        """The variance of the accuracy that comes from the workers drawn, times their number."""
        slopes = np.gradient(self._surface(min(votes, MOST_VOTES)), self._right, axis=0)
        # A better worker matters most on the tasks that could go either way.
        leverage = (
            self._weights.mean(axis=0).reshape(slopes.shape) * (self._right * (1 - self._right))[:, None]
        )
        slope = (leverage * slopes).sum() / max(leverage.sum(), 1e-300)
        return slope**2 * self.worker_variance

    def _pool_share(self, design: Design) -> float:
        """The variance of a pool's average worker, as a share of one worker's.

        Newcomers are like the pilot's workers only as far as those were typical. On an open platform the
        pilot's workers return, whereas a panel with equal loads is recruited afresh.
        """
        pool = min(design.workers, design.answers)
        returning = self.pilot_workers if design.assignment == "random" else 0
        newcomers = max(1 - returning / pool, 0) if self.pilot_workers else 0
        return 1 / pool + newcomers**2 * self._pilot_concentration

    def _compute_surface(self, votes: int) -> Floats:
        right, lure = np.meshgrid(self._right, self._lure, indexing="ij")
        flat = plurality_accuracy(right.ravel(), ((1 - right) * lure).ravel(), self.options, votes)
        return flat.reshape(right.shape)

    def _place(self, table: TableBelief) -> tuple[Floats, float, float]:
        """Shares each task between the four points of the grid around it."""
        right, lured, worker_variance = table.chances()
        lure = np.clip(lured / np.maximum(1 - right, 1e-12), self._even, 1)
        row, row_part = np.divmod(np.clip(right, 0, 1 - 1e-12) * _RIGHT_STEPS, 1)
        column, column_part = np.divmod(np.interp(lure, self._lure, np.arange(len(self._lure))), 1)
        weights = np.zeros(len(self._right) * len(self._lure))
        for down, row_share in enumerate((1 - row_part, row_part)):
            for across, column_share in enumerate((1 - column_part, column_part)):
                cell = (row + down) * len(self._lure) + np.minimum(column + across, len(self._lure) - 1)
                weights += np.bincount(
                    cell.astype(int), table.task_share * row_share * column_share, len(weights)
                )
        return weights, min(float(table.task_share @ (right > (1 - right) * lure)), 1.0), worker_variance
