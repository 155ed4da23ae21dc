"""Picks the recommendation from each strategy's best design. The simplest wins unless clearly beaten."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

from .search import Climb, Goal, Option

_WORTHWHILE_SAVING = 0.1
"""A second stage or rounds of top-up are extra work, so they must save this share of the cost..."""
_WORTHWHILE_ERRORS = 0.02
"""...or remove this share of the wrong labels."""
_CLEAR = 2.5
"""In Monte Carlo errors."""
_STOPS_PAYING = {"accuracy": 0.005, "reliability": 0.01}
"""The gain from one more answer per task below which a plan without a goal stops. For precision it is 5%."""


def knee(fixed: Climb, goal: Goal) -> Option:
    """The fixed design after which two more answers per task buy little."""
    marks, last = fixed.ladder.landmarks, len(fixed.ladder.designs) - 1
    for rung in marks:
        here, further = fixed.rough(rung).quality, next((mark for mark in marks if mark >= rung + 2), last)
        gain = (goal.merit(fixed.rough(further).quality) - goal.merit(here)) / max(further - rung, 1)
        if gain < _STOPS_PAYING.get(goal.metric.key, 0.05 * here.mean):
            break
    return fixed.fine(rung)


@dataclass(frozen=True)
class Contest:
    goal: Goal
    """As it was asked."""
    aim: Goal
    """As it was pursued: without a target that is out of reach, and with one where nothing was asked."""
    winner: Option
    settled: bool
    """Whether the winner was given and not chosen."""
    best: dict[str, Option]
    """Each strategy's best for the aim, if it has one."""
    curves: dict[str, list[Option]]
    over_budget: Option | None = None
    """The cheapest way to a target that the budget does not reach."""

    @classmethod
    def hold(
        cls, climbs: list[Climb], goal: Goal, knee: Option, strategy: str, settled: Option | None
    ) -> Self:
        if settled:
            aim = Goal(goal.metric, max(settled.cost, goal.budget or 0), None)
        else:
            aim = next(aim for aim in _aims(climbs, goal, knee) if _allowed(_picks(climbs, aim), strategy))
        picks = _picks(climbs, aim)
        best = {climb.strategy: option for climb, option in picks}
        curves = _curves(climbs, picks, [*best.values(), *([settled] if settled else [])])
        if settled:
            return cls(goal, aim, settled, True, best, curves)
        beyond = []
        if goal.budget and goal.target and aim != goal:
            beyond = [option for _, option in _allowed(_picks(climbs, replace(goal, budget=None)), strategy)]
        contest = cls(
            goal, aim, picks[0][1], False, best, curves, min(beyond, key=lambda one: one.cost, default=None)
        )
        return replace(contest, winner=contest._choose(strategy))

    def gain(self, strategy: str) -> tuple[Option, float] | None:
        """A design of that strategy, and its lead over the best use of the same money on fixed overlap."""
        if strategy not in self.curves:
            return None
        mine = self.winner if self.winner.design.strategy == strategy else self.best.get(strategy)
        option = mine or min(self.curves[strategy], key=lambda one: abs(one.cost - self.winner.cost))
        return option, option.quality.mean - _fixed_at(self.curves["fixed"], option.cost)

    def pays(self, strategy: str) -> bool | None:
        """None where the strategy was not compared."""
        if (found := self.gain(strategy)) is None:
            return None
        return found[1] > _clear_lead(found[0])

    def _choose(self, strategy: str) -> Option:
        if strategy != "any":
            return self.best[strategy]
        fixed = self.best.get("fixed")
        rivals = [one for one in self.best.values() if one is not fixed and self._beats(one, fixed)]
        if not rivals:
            return self.best["fixed"]
        if self.aim.target is None:
            bar = max((one.quality for one in rivals), key=self.aim.merit)
            rivals = [one for one in rivals if self.aim.matches(one.quality, bar)]
        return min(rivals, key=lambda one: (one.cost, -self.aim.merit(one.quality)))

    def _beats(self, rival: Option, fixed: Option | None) -> bool:
        if fixed is None:
            return True
        if rival.design.strategy == "screening" and not self.pays("screening"):
            return False
        saves = rival.cost <= (1 - _WORTHWHILE_SAVING) * fixed.cost
        if self.aim.target is not None:
            return saves
        lead = rival.quality.mean - fixed.quality.mean
        return lead >= 0 if saves else lead > _clear_lead(rival)


def _aims(climbs: list[Climb], goal: Goal, knee: Option) -> list[Goal]:
    """What to pursue, in order of preference. Every strategy can serve the last."""
    asked = [goal] if goal.target else []
    if goal.budget:
        return [*asked, Goal(goal.metric, goal.budget, None)]
    enough = Goal(goal.metric, None, knee.quality.mean - knee.quality.error)
    return [*asked, enough, Goal(goal.metric, max(knee.cost, *(climb.cost(0) for climb in climbs)), None)]


def _curves(
    climbs: list[Climb], picks: list[tuple[Climb, Option]], marked: list[Option]
) -> dict[str, list[Option]]:
    """A curve for each strategy, long enough to put the `marked` options in context."""
    deepest = max(option.design.answers / option.design.tasks for option in marked)
    shown: dict[str, Climb] = {}
    for climb in climbs:
        shown.setdefault(climb.strategy, climb)
    shown |= {climb.strategy: climb for climb, _ in picks}
    # Fixed overlap is cheap to measure, and is what the others are held against.
    return {
        name: climb.curve(max(10, 1.5 * deepest) if name == "fixed" else min(max(5, deepest), 11))
        for name, climb in shown.items()
    }


def _picks(climbs: list[Climb], goal: Goal) -> list[tuple[Climb, Option]]:
    """For each strategy that can serve `goal`, its best design and the ladder that holds it."""
    picks: dict[str, tuple[Climb, Option]] = {}
    for climb in climbs:
        option = climb.best_for_budget(goal) if goal.target is None else climb.cheapest_for_target(goal)
        held = picks.get(climb.strategy)
        if option and (held is None or _improves(option, held[1], goal)):
            picks[climb.strategy] = climb, option
    return list(picks.values())


def _improves(option: Option, held: Option, goal: Goal) -> bool:
    if goal.target is not None:
        return option.cost < held.cost
    return not goal.matches(held.quality, option.quality)


def _allowed(picks: list[tuple[Climb, Option]], strategy: str) -> list[tuple[Climb, Option]]:
    return [pick for pick in picks if strategy in ("any", pick[0].strategy)]


def _clear_lead(option: Option) -> float:
    return max(_CLEAR * option.quality.error, _WORTHWHILE_ERRORS * (1 - option.quality.mean), 0.0005)


def _fixed_at(fixed: list[Option], cost: float) -> float:
    """The best accuracy that `cost` buys when the tasks may be split between two fixed designs."""
    cost = min(max(cost, fixed[0].cost), fixed[-1].cost)
    mixes = [one.quality.mean for one in fixed if one.cost <= cost]
    for low, high in product(fixed, fixed):
        if low.cost < cost < high.cost:
            weight = (cost - low.cost) / (high.cost - low.cost)
            mixes.append((1 - weight) * low.quality.mean + weight * high.quality.mean)
    return max(mixes)
