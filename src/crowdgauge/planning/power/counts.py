"""The cheapest mix of speakers, tasks and workers that gives a comparison its power."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...numerics.arrays import Flags, Floats, Ints
from ...options.design import TASKS_PER_WORKER
from ..search.goal import fewest
from .formula import LAYOUTS, ConditionLayout, LayoutName, Variances, contrast_error, needed_signal, t_power

MOST = {"speakers": 2_000, "tasks": 10_000_000, "workers_per_task": 10_000, "ratings": 100_000_000}
"""How far the search goes."""

FEWEST_LEVELS = 4
"""Speakers, tasks and workers. With fewer, a mixed model cannot tell how they vary."""

FEWEST_RATINGS = 30
"""For each worker. Without a floor, the cheapest study would hire a worker for every rating."""

_UNLIMITED = 1e12


@dataclass(frozen=True)
class Counts:
    """Counts, or arrays of them. In a question, None leaves a count open."""

    speakers: Any = None
    tasks: Any = None
    workers: Any = None
    workers_per_task: Any = None


@dataclass(frozen=True)
class EffectQuestion:
    """The effect to detect, and the counts that are already decided."""

    effect: float
    variances: Variances
    layout_name: LayoutName
    significance: float
    grouped: bool
    """Whether the tasks come from speakers."""
    fixed: Counts
    tasks_per_speaker: int | None = None
    most_ratings: int = TASKS_PER_WORKER
    """For each worker."""

    @property
    def layout(self) -> ConditionLayout:
        return LAYOUTS[self.layout_name]

    def error(self, mix: Counts) -> tuple[Floats, Floats]:
        speakers = mix.speakers if self.grouped else None
        return contrast_error(
            self.variances, self.layout, speakers, mix.tasks, mix.workers, mix.workers_per_task
        )

    def power(self, mix: Counts) -> Floats:
        error, freedom = self.error(mix)
        return t_power(abs(self.effect) / error, freedom, self.significance)

    def ratings(self, mix: Counts) -> Any:
        return self.layout.passes * mix.tasks * mix.workers_per_task

    def ceiling(self, limits: Counts) -> Floats:
        """The power with unlimited numbers of whatever `limits` leaves open."""
        tasks, workers = (_UNLIMITED**2 if n is None else n for n in (limits.tasks, limits.workers))
        speakers = np.minimum(tasks, _UNLIMITED) if limits.speakers is None else limits.speakers
        per_task = limits.workers_per_task or workers
        return self.power(Counts(speakers, tasks, workers, per_task))


def sufficient_mixes(question: EffectQuestion, power: float) -> Counts:
    """Mixes that reach `power`: for each number of speakers, of workers per task and of ratings for a worker,
    the one with the fewest tasks."""
    speakers, per_task, load = (axis.ravel() for axis in np.meshgrid(*_axes(question), indexing="ij"))
    step = speakers * question.layout.step("task")
    freedoms = np.geomspace(1, 1e6, 300)
    signals = needed_signal(freedoms, power, question.significance)

    def staffed(tasks: Ints) -> Counts:
        return Counts(speakers, tasks, _workers(question, tasks, per_task, load), per_task)

    def enough(mix: Counts) -> Flags:
        # The needed signal is convex in the log of the degrees of freedom, so interpolating errs on the safe
        # side.
        error, freedom = question.error(mix)
        return abs(question.effect) / error >= np.interp(np.log(freedom), np.log(freedoms), signals)

    if question.fixed.tasks or question.tasks_per_speaker:
        tasks = question.fixed.tasks or speakers * (question.tasks_per_speaker or 0)
        mix = staffed(np.broadcast_to(tasks, step.shape))
    else:
        low, high = (FEWEST_LEVELS - 1) // step, np.maximum(MOST["tasks"] // step, 1)
        mix = staffed(step * fewest(lambda rounds: enough(staffed(rounds * step)), low, high))
    affordable = np.minimum(mix.workers * question.most_ratings, MOST["ratings"])
    possible = (per_task <= mix.workers) & (mix.tasks >= step) & (question.ratings(mix) <= affordable)
    keep = possible & enough(mix)
    return Counts(speakers[keep], mix.tasks[keep], mix.workers[keep], per_task[keep])


def recordable(mixes: Counts, most_each: int) -> Counts:
    """The mixes that take at most `most_each` tasks from a speaker, or all of them if none does.

    Without a cap, the cheapest study would take hundreds of tasks from each of a handful of speakers.
    """
    keep = mixes.tasks <= most_each * mixes.speakers
    return Counts(*(counts[keep] for counts in vars(mixes).values())) if keep.any() else mixes


def bottleneck(question: EffectQuestion, power: float) -> tuple[str, float, int | None]:
    """What there is too little of, the power that it allows at best, and the least of it that could do."""
    fixed = question.fixed
    tasks = fixed.tasks or (fixed.speakers or 0) * (question.tasks_per_speaker or 0) or None
    limits = Counts()
    for name, value in vars(replace(fixed, tasks=tasks)).items():
        limits = replace(limits, **{name: value})
        if value and (best := float(question.ceiling(limits))) < power:
            if name == "workers_per_task":
                return name, best, None
            counts = np.arange(value + 1, value + MOST["speakers"])
            counts = counts[counts % question.layout.step(name[:-1]) == 0]
            reaching = counts[question.ceiling(replace(limits, **{name: counts})) > power]
            return name, best, int(reaching[0]) if len(reaching) else None
    return "workers" if fixed.workers else "effect", float(question.ceiling(limits)), None


def _axes(question: EffectQuestion) -> tuple[Ints, Ints, Ints]:
    """The speakers, the workers per task and the ratings for a worker that are worth trying."""
    layout, fixed, most = question.layout, question.fixed, question.most_ratings
    speakers = _counts(FEWEST_LEVELS, MOST["speakers"], 1.04, layout.step("speaker"))
    if fixed.speakers or not question.grouped:
        speakers = np.array([fixed.speakers or 1])
    # Where the tasks are open they make up for coarse steps, as one can be traded for the other.
    growth = 1.01 if fixed.tasks or question.tasks_per_speaker else 1.15
    per_task = _counts(
        2, min(MOST["workers_per_task"], fixed.workers or 10**9), growth, layout.step("worker")
    )
    if fixed.workers_per_task:
        per_task = np.array([fixed.workers_per_task])
    loads = np.array([most]) if fixed.workers else _counts(min(FEWEST_RATINGS, most), min(most, 5_000), 1.1)
    return speakers, per_task, loads


def _counts(least: int, most: int, growth: float, step: int = 1) -> Ints:
    """Multiples of `step` from `least` to `most`, each about `growth` times the one before, or the next."""
    points = np.geomspace(least, most, 2 + int(np.log(most / least) / np.log(growth)))
    return np.unique(points.round().astype(np.int64) // step * step)


def _workers(question: EffectQuestion, tasks: Ints, per_task: Ints, load: Ints) -> Ints:
    if question.fixed.workers:
        return np.full(len(tasks), question.fixed.workers)
    needed = -(-tasks * per_task // np.maximum(load // question.layout.passes, 1))
    step = question.layout.step("worker")
    return -(-np.maximum(needed, np.maximum(per_task, FEWEST_LEVELS)) // step) * step
