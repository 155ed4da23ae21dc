"""Finds the rung of a ladder of designs that serves a goal, looking closely at few of them."""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...design import Design
from ...results import Range
from ..costs import Cost, Pricing
from ..forecasts.metrics import Metric
from .menu import Ladder

Measure = Callable[[Design], Range]


@dataclass(frozen=True)
class Option:
    """A design with its price and what it delivers."""

    design: Design
    cost: Cost
    quality: Range


@dataclass(frozen=True)
class Goal:
    metric: Metric
    budget: float | None
    target: float | None
    assured: bool = False

    def merit(self, quality: Range) -> float:
        """Quality as a number of which more is better."""
        return self.metric.sign * quality.mean

    def surplus(self, quality: Range) -> float:
        """By how much the target is passed, once Monte Carlo error is allowed for."""
        assert self.target is not None
        worst = quality.low if self.metric.sign > 0 else quality.high
        return (
            self.metric.sign * ((worst if self.assured else quality.mean) - self.target)
            - quality.error
            + 1e-12
        )

    def met_by(self, option: Option) -> bool:
        return self.affords(option.cost) and (self.target is None or self.surplus(option.quality) >= 0)

    def affords(self, cost: float) -> bool:
        return self.budget is None or cost <= self.budget

    def matches(self, quality: Range, bar: Range) -> bool:
        """Whether `quality` falls short of `bar` by no more than is worth paying for."""
        negligible = max(bar.error, 0.0005 if self.metric.sign > 0 else 0.005 * bar.mean)
        return self.merit(quality) >= self.merit(bar) - negligible


class Climb:
    """One ladder's designs, measured on demand: roughly to find the way, and finely to decide."""

    def __init__(self, ladder: Ladder, pricing: Pricing, rough: Measure, fine: Measure) -> None:
        self.ladder = ladder
        self.strategy: str = ladder.designs[0].strategy
        cost = cache(lambda rung: pricing.cost(ladder.designs[rung]))
        self.cost = cost
        self.rough = cache(lambda rung: Option(ladder.designs[rung], cost(rung), rough(ladder.designs[rung])))
        self.fine = cache(lambda rung: Option(ladder.designs[rung], cost(rung), fine(ladder.designs[rung])))

    def curve(self, answers: float) -> list[Option]:
        """The landmarks, up to the first with at least this many answers per task."""
        options = []
        for rung in self.ladder.landmarks:
            options.append(self.rough(rung))
            if options[-1].design.answers >= answers * options[-1].design.tasks:
                break
        return options

    def cheapest_for_target(self, goal: Goal) -> Option | None:
        """None if no rung within the budget reaches the target."""
        top = self._top(goal)
        marks = [rung for rung in self.ladder.landmarks if rung < top] + [top] * (top >= 0)
        below = -1
        for above in marks:
            if goal.surplus(self.rough(above).quality) >= 0:
                return self._confirm(goal, self._crossing(goal, below, above), top)
            below = above
        return None

    def best_for_budget(self, goal: Goal) -> Option | None:
        """The cheapest rung that is all but as good as any affordable one."""
        top = self._top(goal)
        if top < 0:
            return None
        # An even number of answers often adds only ties, so the rung below the top always gets a look.
        rungs = sorted({max(top - 1, 0), top, *(rung for rung in self.ladder.landmarks if rung < top)})
        if self.ladder.designs[top].top_up and top > 0:
            rungs.remove(top - 1)
        # A rough lead may be luck, so the leader is held against the top rung in a fine measurement.
        leader = max(rungs, key=lambda rung: goal.merit(self.rough(rung).quality))
        best = max(leader, top, key=lambda rung: goal.merit(self.fine(rung).quality))
        bar = self.fine(best).quality
        for rung in rungs[: rungs.index(best)]:
            if goal.matches(self.rough(rung).quality, bar) and goal.matches(self.fine(rung).quality, bar):
                return self.fine(rung)
        return self.fine(best)

    def _top(self, goal: Goal) -> int:
        """The highest affordable rung, or -1."""
        budget = math.inf if goal.budget is None else goal.budget
        return bisect_right(range(len(self.ladder.designs)), budget, key=self.cost) - 1

    def _crossing(self, goal: Goal, below: int, above: int) -> int:
        """The first rung after `below` that should reach the target, given that `above` does."""
        if below < 0 or above - below == 1:
            return above
        short, spare = (goal.surplus(self.rough(rung).quality) for rung in (below, above))
        if self.rough(above).quality.error:
            # The straight line lies under a curve of diminishing returns, so start a little early.
            return below + max(1, round(0.85 * (above - below) * short / (short - spare)))
        middle = (below + above) // 2
        reached = goal.surplus(self.rough(middle).quality) >= 0
        return self._crossing(goal, below, middle) if reached else self._crossing(goal, middle, above)

    def _confirm(self, goal: Goal, rung: int, top: int) -> Option | None:
        """Climbs from `rung`, in growing strides, until a fine measurement reaches the target."""
        for stride in 2 ** np.arange(12):
            if goal.met_by(self.fine(rung)):
                return self.fine(rung)
            if rung == top:
                break
            fine_steps = bool(self.ladder.designs[rung].top_up)
            rung = min(
                top, rung + (int(stride) * (1 + rung // 15) if fine_steps else max(1, int(stride) // 2))
            )
        return None
