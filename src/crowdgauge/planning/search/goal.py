"""What a study should achieve, and the rules by which one design is better than another."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...design import Design
from ...errors import DesignError
from ...numerics.arrays import Flags, Floats, Ints
from ...pricing import Cost
from ...results import Range
from ..forecast.metrics import Metric
from . import thresholds


@dataclass(frozen=True)
class Candidate:
    """A design with its price and what it delivers."""

    design: Design
    cost: Cost
    quality: Range


@dataclass(frozen=True)
class Goal:
    """The cheapest way to a `target`, or without one the best that a `budget` buys."""

    metric: Metric
    budget: float | None
    target: float | None
    assured: bool = False

    @classmethod
    def checked(
        cls, metric: Metric, budget: float | None, target: float | None, assured: bool = False
    ) -> Self:
        """The goal that a user states."""
        if target is not None:
            if metric.sign > 0 and target > 1:
                hint = f": write {target / 100:g} for {target:g}%" if target <= 100 else ""
                raise DesignError(f"A target for {metric.key} lies between 0 and 1{hint}.", "target")
        elif assured:
            raise DesignError("assured is about reaching a target. Give the target too.", "target")
        return cls(metric, budget, target, bool(assured))

    def merit(self, quality: Range) -> float:
        """Quality as a number of which more is better."""
        return self.metric.sign * quality.mean

    def excess(self, values: Any) -> Any:
        """By how much exact values pass the target. Rounding must not turn an exact 9 workers into 10."""
        assert self.target is not None
        return self.metric.sign * (values - self.target) + 1e-12 * self.target

    def surplus(self, quality: Range) -> float:
        """By how much a forecast passes the target, once its Monte Carlo error is allowed for."""
        worst = quality.low if self.metric.sign > 0 else quality.high
        return self.excess(worst if self.assured else quality.mean) - quality.error

    def met_by(self, candidate: Candidate) -> bool:
        return self.affords(candidate.cost) and (self.target is None or self.surplus(candidate.quality) >= 0)

    def affords(self, cost: float) -> bool:
        return self.budget is None or cost <= self.budget

    def matches(self, quality: Range, bar: Range) -> bool:
        """Whether `quality` falls short of `bar` by no more than is worth paying for."""
        least = thresholds.NEGLIGIBLE if self.metric.sign > 0 else thresholds.NEGLIGIBLE_MARGIN * bar.mean
        return self.merit(quality) >= self.merit(bar) - max(bar.error, least)

    def prefers(self, candidate: Candidate, held: Candidate) -> bool:
        """Of two that both serve the goal, whether `candidate` is the better."""
        if self.target is not None:
            return candidate.cost < held.cost
        return not self.matches(held.quality, candidate.quality)


def efficient(costs: Floats, merits: Floats) -> Flags:
    """The designs that beat all cheaper ones."""
    order, flags = np.lexsort((-merits, costs)), np.empty(len(costs), dtype=bool)
    flags[order] = merits[order] > np.maximum.accumulate(np.append(-np.inf, merits[order]))[:-1]
    return flags


def fewest(enough: Callable[[Any], Any], low: Any, high: Any) -> Ints:
    """By bisection, the least counts above `low` that are enough; `high` where no smaller one is."""
    while np.any(high - low > 1):
        middle = (low + high + 1) // 2
        reached = enough(middle)
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return high
