"""A belief about choice tasks held as a table of tasks and a table of workers, to draw studies from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import betaincinv, expit

from ..errors import DesignError
from ..numerics.arrays import Floats, Ints, sum_by
from .choices import MOST_OPTIONS, ChoiceBelief, CrowdEDBelief, TaskDraw, WorkerDraw, skill_of

_EASE_POINTS = 96


@dataclass(frozen=True, eq=False)
class TableBelief(ChoiceBelief):
    """The columns mean what they do in `TaskDraw` and `WorkerDraw`. Each table's shares sum to 1."""

    options: int
    task_share: Floats
    truth: Ints
    ease: Floats
    lure: Ints
    pull: Floats
    worker_share: Floats
    """The share of all answers that come from workers like this one."""
    skill: Floats
    spam: Floats
    habit: Ints
    workload_sd: float = 0.0
    """The SD of the logarithm of a worker's appetite for tasks."""
    labels: tuple[str, ...] = ()
    pilot_workers: int = 0
    """How many real workers the table was learnt from."""
    independent_options: float = 0.0
    """For tick boxes, how many independent options would spoil as many whole sets; 0 if unknown."""

    @classmethod
    def of(cls, belief: ChoiceBelief) -> "TableBelief":
        """`belief` as tables. CrowdED's are the midpoints of fine, equally likely slices."""
        if isinstance(belief, TableBelief):
            return belief
        assert isinstance(belief, CrowdEDBelief)
        slices = (np.arange(4000) + 0.5) / 4000
        zeros = np.zeros(len(slices))
        return cls(
            options=belief.guess_options,
            task_share=np.where(slices < 0.5, belief.hard_share, 1 - belief.hard_share) * 2 / len(slices),
            truth=zeros.astype(np.int32),
            ease=np.log(slices * belief.guess_options),
            lure=zeros.astype(np.int32) + 1,
            pull=zeros,
            worker_share=zeros + 1 / len(slices),
            skill=skill_of(betaincinv(belief.alpha, belief.beta, slices)),
            spam=zeros,
            habit=zeros.astype(np.int32) - 1,
        )

    def check(self) -> None:
        """Refuse tables, such as those of an edited file, that would send the simulator out of bounds."""
        tables = (
            (self.task_share, self.truth, self.ease, self.lure, self.pull),
            (self.worker_share, self.skill, self.spam, self.habit),
        )
        bounds = [(shares, 0, 1) for shares in (self.task_share, self.pull, self.worker_share, self.spam)]
        last = self.options - 1
        codes = [(self.truth, 0, last), (self.lure, 0, last), (self.habit, -1, last)]
        sound = (
            2 <= self.options <= MOST_OPTIONS
            and len(self.labels) in (0, self.options)
            and 0 <= self.workload_sd <= 10
            and 0 <= self.independent_options < np.inf
            and all(column.shape == (len(table[0]),) for table in tables for column in table)
            and all(np.isclose(table[0].sum(), 1) for table in tables)
            and all(column.dtype.kind == "i" for column, _, _ in codes)
            and all(((low <= column) & (column <= high)).all() for column, low, high in bounds + codes)
            and all((abs(column) < 300).all() for column in (self.ease, self.skill))
        )
        if not sound:
            raise DesignError("Its tables of tasks and workers do not describe a crowd.", "crowd")

    def draw_tasks(self, rng: np.random.Generator, n: int) -> TaskDraw:
        rows = _rows(self.task_share, rng.random(n))
        return TaskDraw(self.truth[rows], self.ease[rows], self.lure[rows], self.pull[rows])

    def draw_workers(self, rng: np.random.Generator, n: int) -> WorkerDraw:
        rows = _rows(self.worker_share, rng.random(n))
        workload = np.exp(self.workload_sd * rng.standard_normal(n)) if self.workload_sd else None
        return WorkerDraw(self.skill[rows], self.spam[rows], self.habit[rows], workload)

    def eased(self, shift: float) -> Self:
        """The same crowd on tasks that are easier by `shift` log odds."""
        return replace(self, ease=self.ease + shift)

    def chances(self) -> tuple[Floats, Floats, float]:
        """For an answer from anyone: each task's chances of the truth and of the lure. Then the variance
        of workers' accuracies."""
        points = np.linspace(self.ease.min(), self.ease.max() + 1e-9, _EASE_POINTS)
        attentive = expit(points[:, None] + self.skill) * (1 - self.spam)
        spam = self.worker_share * self.spam
        by_habit = self.habit >= 0
        idle = (
            sum_by(self.habit[by_habit], spam[by_habit], self.options) + spam[~by_habit].sum() / self.options
        )
        # Log odds are nearly straight in ease, so they interpolate well.
        attention = 1 - spam.sum()
        at_points = np.clip(attentive @ self.worker_share / attention, 1e-15, 1 - 1e-15)
        right = attention * expit(np.interp(self.ease, points, np.log(at_points / (1 - at_points))))
        lured = (attention - right) * (self.pull + (1 - self.pull) / (self.options - 1))

        nearest = np.rint((self.ease - points[0]) / (points[1] - points[0])).astype(int)
        classes = np.bincount(self.truth, self.task_share, self.options)
        accuracy = np.bincount(nearest, self.task_share, _EASE_POINTS) @ attentive
        accuracy += self.spam * np.where(by_habit, classes[self.habit], 1 / self.options)
        variance = float(self.worker_share @ (accuracy - self.worker_share @ accuracy) ** 2)
        return right + idle[self.truth], lured + idle[self.lure], variance

    @property
    def answer_accuracy(self) -> float:
        return float(self.task_share @ self.chances()[0])


def pooled(beliefs: tuple[TableBelief, ...], tasks: int = 2000, workers: int = 1000) -> TableBelief:
    """One belief that averages over `beliefs`, with tables of a fixed size."""

    def thinned(share: str, columns: tuple[str, ...], size: int) -> dict[str, np.ndarray]:
        joined = {name: np.concatenate([getattr(one, name) for one in beliefs]) for name in (share, *columns)}
        # Even steps through the sorted rows keep the distributions of ease and skill all but exact.
        order = np.lexsort([joined[name] for name in columns[:2]])
        rows = order[_rows(joined[share][order], (np.arange(size) + 0.5) / size)]
        return {share: np.full(size, 1 / size)} | {name: joined[name][rows] for name in columns}

    task_table = thinned("task_share", ("ease", "pull", "truth", "lure"), tasks)
    worker_table = thinned("worker_share", ("skill", "spam", "habit"), workers)
    return replace(beliefs[0], **task_table, **worker_table)  # type: ignore[arg-type]


def _rows(shares: Floats, uniforms: Floats) -> Ints:
    ends = np.cumsum(shares)
    return np.searchsorted(ends[:-1], uniforms * ends[-1], side="right")
