"""Puts the outcome of a plan's search into sentences and tables."""

import math
from typing import Any, NamedTuple

import pandas as pd

from ...beliefs import RatingBelief
from ...design import Design
from ...results import Range, count
from ..costs import Pricing
from ..forecasts.result import Forecast
from ..simulation.top_up import round_size
from .choice import Contest
from .result import STRATEGY_NAMES
from .search import Option

_NEAR_CHANCE = 0.02
_TOO_WIDE = 0.5
"""A 90% range of accuracy or reliability that covers half of the scale."""


class Explanation(NamedTuple):
    findings: tuple[str, ...]
    warnings: tuple[str, ...]
    frontier: pd.DataFrame
    alternatives: pd.DataFrame


def explain(contest: Contest, ceiling: Range, pricing: Pricing, forecast: Forecast) -> Explanation:
    strategies = sorted(("adaptive", "screening"), key=lambda name: name != contest.winner.design.strategy)
    findings = [
        _reason(contest, pricing),
        _rounds(contest.winner.design),
        *(_strategy_finding(contest, strategy, pricing) for strategy in strategies),
        _ceiling_finding(contest, ceiling),
        _other_reading(contest, forecast),
    ]
    warnings = [
        _shortfall(contest, ceiling, pricing),
        _guessing(contest, forecast),
        _vague_pilot(contest, forecast),
        _single_answers(contest),
        *pricing.warnings(),
    ]
    frontier = _frontier(contest)
    return Explanation(
        (*filter(None, findings),), (*filter(None, warnings),), frontier, _alternatives(contest, frontier)
    )


def _reason(contest: Contest, pricing: Pricing) -> str | None:
    goal, winner = contest.goal, contest.winner
    if contest.settled or not goal.met_by(winner):
        return None
    if goal.target is not None:
        target = goal.metric.show(goal.target)
        if goal.assured:
            return f"Even the worse end of that range reaches the target of {target}."
        worst = winner.quality.low if goal.metric.sign > 0 else winner.quality.high
        if goal.metric.sign * (worst - goal.target) >= 0:
            return f"That reaches the target of {target}, even at the worse end of the range."
        return (
            f"That reaches the target of {target} on average. To be 95% sure of it, ask for an assured plan."
        )
    if goal.budget is None:
        return (
            "No budget or target was given, so this aims for the quality at which more answers stop paying."
        )
    if winner.cost >= 0.9 * goal.budget:
        return None
    left, design = goal.budget - winner.cost, winner.design
    leaves = f"That leaves {pricing.money(left)} of the budget"
    if not design.top_up and left < winner.cost / design.answers * design.stages[1][0]:
        return f"{leaves}, too little for one more answer on every task."
    return f"{leaves}, which would add little."


def _rounds(design: Design) -> str | None:
    if not design.top_up_answers:
        return None
    size = min(round_size(design.tasks), design.top_up_answers)
    rounds = count(math.ceil(design.top_up_answers / size), "round")
    return f"Top up in {rounds} of at most {count(size, 'task')}, asking for the next batch each time."


def _strategy_finding(contest: Contest, strategy: str, pricing: Pricing) -> str | None:
    if (found := contest.gain(strategy)) is None:
        return None
    option, lead = found
    name = {"screening": "Screening the workers first", "adaptive": "Topping up doubtful tasks"}[strategy]
    points = f"{100 * abs(lead):.{1 if abs(lead) >= 0.001 else 2}f} points"
    rival = "fixed overlap at the same cost"
    if not contest.pays(strategy):
        if abs(lead) < max(2 * option.quality.error, 0.0005):
            return f"{name} does not pay here: it does no better than {rival}."
        outcome = f"gains only {points} over" if lead > 0 else f"loses {points} to"
        return f"{name} does not pay here: it {outcome} {rival}."
    if option is contest.winner:
        return f"{name} pays: it gains {points} over {rival}."
    verb = "would pay" if contest.winner.design.strategy == "fixed" else "would also pay"
    return f"{name} {verb}: in a study of {pricing.money(option.cost)} it gains {points} over fixed overlap."


def _ceiling_finding(contest: Contest, ceiling: Range) -> str | None:
    metric = contest.goal.metric
    if metric.key == "precision":
        return f"With these tasks, no number of workers narrows the margin below {metric.show(ceiling.mean)}."
    if metric.key != "accuracy":
        return None
    if ceiling.mean >= 0.9995:
        return "This crowd has no ceiling: with enough workers the majority gets every task right."
    beyond = "Better instructions or other workers might."
    if contest.winner.quality.mean > ceiling.mean and contest.winner.design.strategy == "screening":
        beyond = "This plan gets past it by choosing who votes."
    return (
        f"The ceiling of a majority vote is {metric.show(ceiling.mean)} (90% range "
        f"{metric.show(ceiling.low)} to {metric.show(ceiling.high)}): on the other tasks most workers favour "
        f"a wrong answer, so more votes do not help. {beyond}"
    )


def _other_reading(contest: Contest, forecast: Forecast) -> str | None:
    """Two-valued answers are as often labels as ratings, so a plan for the one mentions the other."""
    scales = {view.scale for view in (forecast.crowd, forecast.crowd.other_view) if view}
    if not (forecast.accuracy and forecast.reliability and "binary" in scales):
        return None
    if contest.goal.metric.key == "accuracy":
        return f"Read as ratings, a task's mean has a reliability of {forecast.reliability.mean:.3f}."
    return (
        f"If each task has one right label, {forecast.accuracy.mean:.1%} of tasks would get it. "
        "To plan for that, choose accuracy as the metric."
    )


def _shortfall(contest: Contest, ceiling: Range, pricing: Pricing) -> str | None:
    goal, winner = contest.goal, contest.winner
    if not goal.affords(winner.cost):
        return f"This design is over the budget of {pricing.money(goal.budget or 0)}."
    if goal.target is None or goal.met_by(winner):
        return None
    target = f"The target of {goal.metric.show(goal.target)}"
    if contest.settled:
        return f"{target} is not reached by this design."
    if contest.over_budget:
        design, cost = contest.over_budget.design, pricing.money(contest.over_budget.cost)
        return f"{target} is out of reach of the budget. Reaching it costs {cost}: {design.describe()}."
    shown = "the best for the budget" if goal.budget else "where more answers stop paying"
    if goal.surplus(ceiling) < 0:
        advice = " Add tasks." if goal.metric.key == "precision" else ""
        limit = "the worse end of the ceiling's range" if goal.assured else "the ceiling"
        return (
            f"{target} is beyond {limit}, so no number of workers reaches it.{advice} This plan is {shown}."
        )
    return f"{target} is not reached by any practical design with the workers at hand. This plan is {shown}."


def _guessing(contest: Contest, forecast: Forecast) -> str | None:
    belief = forecast.crowd.belief
    if isinstance(belief, RatingBelief) or belief.scale == "multi":
        return None
    if contest.winner.quality.mean > 1 / belief.options + _NEAR_CHANCE:
        return None
    return (
        "This is about what guessing gives. Change the task, the instructions or the workers before buying."
    )


def _vague_pilot(contest: Contest, forecast: Forecast) -> str | None:
    quality = contest.winner.quality
    if not forecast.crowd.draws or contest.goal.metric.sign < 0 or quality.high - quality.low < _TOO_WIDE:
        return None
    return "The range is too wide to rely on this plan. Learn the crowd from a larger pilot before buying."


def _single_answers(contest: Contest) -> str | None:
    design = contest.winner.design
    if design.answers > design.tasks:
        return None
    return "With one answer for each task the study cannot check its own quality, so mix in gold tasks."


def _row(option: Option) -> dict[str, Any]:
    design = option.design
    sizes = {
        name: getattr(design, name)
        for name in ("strategy", "workers", "workers_per_task", "screen_share", "top_up")
    }
    return sizes | {
        "answers_per_task": design.answers / design.tasks,
        "cost": float(option.cost),
        **vars(option.quality),
    }


def _options(contest: Contest) -> list[Option]:
    """Every design measured, at its finest measurement, by strategy and cost."""
    measured = (
        *(one for curve in contest.curves.values() for one in curve),
        *contest.best.values(),
        contest.winner,
    )
    options = {option.design: option for option in measured}.values()
    return sorted(options, key=lambda one: (list(STRATEGY_NAMES).index(one.design.strategy), one.cost))


def _frontier(contest: Contest) -> pd.DataFrame:
    options = _options(contest)
    table = pd.DataFrame(map(_row, options))
    merit = table["mean"] * contest.goal.metric.sign
    by_cost = merit.loc[table.assign(merit=-merit).sort_values(["cost", "merit"]).index]
    table["efficient"] = by_cost > by_cost.cummax().shift(fill_value=-float("inf"))
    table["recommended"] = [option is contest.winner for option in options]
    return table


def _alternatives(contest: Contest, frontier: pd.DataFrame) -> pd.DataFrame:
    options, winner = _options(contest), contest.winner
    reasons = {options.index(winner): "as given" if contest.settled else "recommended"}
    for strategy, option in contest.best.items():
        reasons.setdefault(options.index(option), f"best with {STRATEGY_NAMES[strategy]}")
    efficient = frontier[frontier["efficient"]].sort_values("cost")
    # A rough measurement that puts a cheaper design ahead has failed the fine one, or is luck.
    behind = contest.goal.metric.sign * efficient["mean"] <= contest.goal.merit(winner.quality)
    for why, rows in (
        ("cheaper", efficient.index[behind & (efficient["cost"] <= 0.8 * winner.cost)][-1:]),
        ("better", efficient.index[efficient["cost"] >= 1.25 * winner.cost][:1]),
    ):
        for row in rows:
            reasons.setdefault(row, why)
    table = frontier.loc[list(reasons)].reset_index(drop=True)
    table.insert(0, "design", [options[row].design.describe() for row in reasons])
    table.insert(0, "why", list(reasons.values()))
    return table
