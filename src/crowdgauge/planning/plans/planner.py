"""`plan`: the best design for a budget, or the cheapest for a target."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any

from ...beliefs import RatingBelief
from ...checks import one_of, real, whole
from ...choice_beliefs import ChoiceBelief
from ...design import MOST_TASKS, MOST_WORKERS_PER_TASK, Design
from ...errors import DesignError, InputError
from ...results import Range
from ..costs import Pricing
from ..crowds.crowd import Crowd
from ..forecasts.forecasting import Forecaster
from ..forecasts.labels import FINE, ROUGH, Effort
from ..forecasts.metrics import GOALS, METRICS, Metric
from ..runner.running import Progress
from .choice import Contest, knee
from .menu import Ladder, Menu
from .result import Plan
from .search import Climb, Goal, Option
from .wording import explain

_LIGHTER_LOADS = (100, 50, 20, 10)
"""Tasks per worker to try where the size of the pool itself buys precision."""


def plan(
    crowd: Crowd,
    tasks: int = 2000,
    price: Pricing | float = 0.05,
    budget: float | None = None,
    target: float | None = None,
    *,
    metric: str | None = None,
    assured: bool = False,
    aggregate: str = "majority",
    strategy: str = "any",
    seed: int = 0,
    progress: Progress | None = None,
    **decided: Any,
) -> Plan:
    """Choose among a fixed number of answers per task, screening the workers first, and topping up.

    With neither budget nor target, the plan aims for the quality at which more answers stop paying.

    Args:
        price: The pay for one answer, or a `Pricing` with fees, hourly pay and losses.
        budget: The most to spend, fees included.
        target: The value of `metric` to reach at the least cost.
        metric: "accuracy", "reliability", or half the width of the 95% interval of the overall mean
            ("precision") or of one task's ("task_precision"). By default it follows the crowd.
        assured: Reach the target with the worse end of the 90% range, and not just on average.
        aggregate: How answers will become labels: "majority", "auto" or "dawid_skene".
        strategy: Recommend only a "fixed", "screening" or "adaptive" design.
        decided: Fields of `Design` that are not open, such as `workers` or `max_tasks_per_worker`.
    """
    forecaster = Forecaster(crowd, aggregate, seed)
    pricing = Pricing.of(price)
    goal = _goal(_metric(forecaster, metric), budget, target, assured)
    menu = _menu(tasks, goal, decided)
    strategy = _strategy(strategy, menu)
    measure = _measure(forecaster, goal.metric, progress)

    def climb(ladder: Ladder) -> Climb:
        return Climb(ladder, pricing, partial(measure, ROUGH), partial(measure, FINE))

    climbs = [climb(ladder) for ladder in _ladders(menu, forecaster, goal.metric) if ladder.designs]
    settled = menu.settled()
    if settled is None:
        _check_affordable(climbs, strategy, goal, pricing)
    chosen = Option(settled, pricing.cost(settled), measure(FINE, settled)) if settled else None
    contest = Contest.hold(climbs, goal, knee(climbs[0], goal), strategy, chosen)
    ceiling = forecaster.ceiling(goal.metric.key, menu.tasks)
    leading = crowd.view(ChoiceBelief if menu.for_labels else RatingBelief) or crowd
    forecast = replace(forecaster.forecast(contest.winner.design), crowd=leading, notes=leading.notes)
    if progress:
        progress(1, 1)
    return Plan(
        forecast,
        pricing,
        goal.metric.key,
        goal.budget,
        goal.target,
        reached=goal.met_by(contest.winner),
        ceiling=ceiling,
        screening_pays=contest.pays("screening"),
        **explain(contest, ceiling, pricing, forecast)._asdict(),
    )


def _metric(forecaster: Forecaster, name: str | None) -> Metric:
    crowd = forecaster.crowd
    usual = "accuracy" if crowd.scale in ("choice", "multi") else "reliability"
    name = usual if name is None else one_of(name, "metric", GOALS)
    if (forecaster.labels if name == "accuracy" else forecaster.ratings) is None:
        raise DesignError(f"This crowd has no {name} to plan for. Use {usual}.", "metric")
    return METRICS[name]


def _goal(metric: Metric, budget: float | None, target: float | None, assured: bool) -> Goal:
    if budget is not None:
        budget = real(budget, "budget", above=0)
    if target is not None:
        target = real(target, "target", above=0)
        if metric.sign > 0 and target > 1:
            hint = f": write {target / 100:g} for {target:g}%" if target <= 100 else ""
            raise DesignError(f"A target for {metric.key} lies between 0 and 1{hint}.", "target")
    elif assured:
        raise DesignError("assured is about reaching a target. Give the target too.", "target")
    return Goal(metric, budget, target, bool(assured))


def _menu(tasks: int, goal: Goal, decided: dict[str, Any]) -> Menu:
    tasks = whole(tasks, "tasks", most=MOST_TASKS)
    known = {field.name for field in fields(Design)}
    if unknown := sorted(decided.keys() - known):
        raise InputError(f"plan has no option {unknown[0]!r}. For power, see plan_power.", unknown[0])
    decided = {name: value for name, value in decided.items() if value is not None}
    # A design checks the values, and gives them their types.
    roomy = replace(Design(1, MOST_WORKERS_PER_TASK, 1, screen_workers_per_task=2), **decided)
    menu = Menu(tasks, goal.metric.key == "accuracy", {name: getattr(roomy, name) for name in decided})
    menu.fixed(1)
    return menu


def _strategy(name: str, menu: Menu) -> str:
    name = one_of(name, "strategy", ("any", "fixed", "screening", "adaptive"))
    settled = menu.settled()
    implied = settled.strategy if settled else "screening" if menu.decided.get("screen_share") else name
    if name not in ("any", implied):
        fix = {"screening": "screen_share", "adaptive": "top_up"}.get(name)
        advice = f"Give {fix} too, or leave" if fix and implied == "fixed" else "Leave"
        raise DesignError(f"The design given is a {implied} one. {advice} out strategy.", "strategy")
    if implied not in ("any", "fixed") and not menu.for_labels:
        raise DesignError("Screening and top-up can be planned only for the accuracy of labels.", "strategy")
    return implied


def _ladders(menu: Menu, forecaster: Forecaster, metric: Metric) -> list[Ladder]:
    if menu.for_labels:
        assert forecaster.labels
        ladders = [menu.fixed_ladder(forecaster.labels.is_exact(menu.fixed(1)))]
        if menu.decided.get("screen_share") != 0:
            ladders.append(menu.screening_ladder())
        return ladders + [menu.adaptive_ladder()] * (menu.decided.get("top_up") != 0)
    open_pool = metric.key == "precision" and "workers" not in menu.decided
    loads = [load for load in _LIGHTER_LOADS if open_pool and load < (menu.cap or 0)]
    return [menu.fixed_ladder(True, load) for load in (None, *loads)]


def _measure(
    forecaster: Forecaster, metric: Metric, progress: Progress | None
) -> Callable[[Effort, Design], Range]:
    done = 0

    def tick(*_: int) -> None:
        """The number of designs to measure is not known in advance, so the total stays ahead."""
        if progress:
            progress(done, done + 10)

    def measure(effort: Effort, design: Design) -> Range:
        nonlocal done
        done += 1
        tick()
        return forecaster.quality(metric.key, design, effort, tick)

    return measure


def _check_affordable(climbs: list[Climb], strategy: str, goal: Goal, pricing: Pricing) -> None:
    allowed = [climb for climb in climbs if strategy in ("any", climb.strategy)]
    if not allowed:
        raise DesignError(f"No {strategy} design is possible with so few tasks or workers.", "workers")
    cheapest = min(allowed, key=lambda climb: climb.cost(0))
    if not goal.affords(cheapest.cost(0)):
        design, cost = cheapest.ladder.designs[0], cheapest.cost(0)
        raise DesignError(
            f"The budget of {pricing.money(goal.budget or 0)} is too small. The least that can be done is to "
            f"{design.describe()}, which costs {pricing.money(cost)}. Raise the budget or use fewer tasks.",
            "budget",
        )
