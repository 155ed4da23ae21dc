"""Turns a study's settings into a crowd, a design, prices, and the answer to the question that they ask."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from ...design import Design
from ...errors import DesignError
from ...ratings import Ratings
from ...results import Result
from ..costs import Pricing
from ..crowds.crowd import Crowd
from ..plans.planner import plan
from ..plans.result import Plan
from ..runner.running import Progress
from .power_settings import PowerSettings
from .settings import (
    CrowdSettings,
    DesignSettings,
    GoalSettings,
    GridSettings,
    PriceSettings,
    Settings,
    UtilitySettings,
    given,
)

Pilot = Ratings | Crowd | None

_USUAL_PRICE, _USUAL_TICK_SHARE = 0.05, 0.2


def make_crowd(settings: Settings, pilot: Pilot = None) -> Crowd:
    """The crowd that was learnt from `pilot`, or else the one that the settings state."""
    stated = given(settings, CrowdSettings)
    if pilot is not None:
        stated.pop("kind", None)
        _refuse(stated, "with a pilot, which describes the crowd itself")
        return pilot if isinstance(pilot, Crowd) else Crowd.from_pilot(pilot, settings.seed or 0)
    kind = stated.pop("kind", None)
    for name, named in (("scenario", Crowd.scenario), ("preset", Crowd.preset)):
        if name in stated:
            crowd = named(stated.pop(name))
            _refuse(stated | ({} if kind in (None, crowd.scale) else {"kind": kind}), f"with {name}")
            return crowd
    kind = kind or _implied_kind(stated)
    typical = kind == "choice" and "answer_accuracy" in stated
    constructors: dict[str, Callable[..., Crowd]] = {
        "choice": Crowd.typical if typical else Crowd.choice,
        "multi": Crowd.choice,
        "continuous": Crowd.continuous,
        "binary": Crowd.binary,
        "ordinal": Crowd.ordinal,
    }
    if kind == "multi":
        stated.setdefault("tick_share", _USUAL_TICK_SHARE)
    arguments = {"labels" if name == "option_names" else name: value for name, value in stated.items()}
    unknown = arguments.keys() - signature(constructors[kind]).parameters.keys()
    _refuse(dict.fromkeys(sorted(unknown)), "with answer_accuracy" if typical else f"for {kind} answers")
    return constructors[kind](**arguments)


def make_design(settings: Settings) -> Design:
    """The design that the settings spell out."""
    stated = given(settings, DesignSettings)
    for name in ("tasks", "workers", "workers_per_task"):
        if name not in stated:
            raise DesignError(f"Give {name}, or a study file or saved plan that has it.", name)
    return Design(**stated)


def make_pricing(settings: Settings) -> Pricing:
    stated = given(settings, PriceSettings)
    return Pricing(**stated if "hourly_pay" in stated else {"price": _USUAL_PRICE} | stated)


def make_plan(settings: Settings, pilot: Pilot = None, progress: Progress | None = None) -> Plan:
    pricing = make_pricing(settings)
    options = given(settings, DesignSettings) | given(settings, GoalSettings)
    return plan(
        make_crowd(settings, pilot), price=pricing, seed=settings.seed or 0, progress=progress, **options
    )


def answer(settings: Settings, pilot: Pilot = None, progress: Progress | None = None) -> Result:
    """A plan, unless the settings ask for power, a sample size by utility, or a grid search."""
    parts = {PowerSettings: _power, UtilitySettings: _by_utility, GridSettings: _grid}
    asked = [(next(iter(stated)), way) for part, way in parts.items() if (stated := given(settings, part))]
    if len(asked) > 1:
        raise DesignError(f"{asked[0][0]} and {asked[1][0]} ask different questions. Give one.", asked[1][0])
    return asked[0][1](settings, pilot, progress) if asked else make_plan(settings, pilot, progress)


def _power(settings: Settings, pilot: Pilot, progress: Progress | None) -> Result:
    from .power_from_settings import make_power

    _refuse(given(settings, GoalSettings), "when planning for power, whose goal is set by `power`")
    source = pilot
    if stated := given(settings, CrowdSettings):
        source = make_crowd(settings) if pilot is None else pilot
        _refuse({} if pilot is None else {name: 0 for name in stated if name != "kind"}, "with a pilot")
    return make_power(settings, settings, make_pricing(settings), source)


def _by_utility(settings: Settings, pilot: Pilot, progress: Progress | None) -> Result:
    from ...beliefs import RatingBelief
    from ..recovery.sample_size import sample_size

    sizes = given(settings, DesignSettings)
    unused = {name: value for name, value in sizes.items() if name not in ("tasks", "workers")}
    _refuse(unused | given(settings, GoalSettings), "with a utility, which sizes a complete design")
    options = given(settings, UtilitySettings)
    options = {
        "cost" if name == "utility" else name.removeprefix("utility_"): v for name, v in options.items()
    }
    crowd = make_crowd(settings, pilot) if pilot or given(settings, CrowdSettings) else Crowd.continuous()
    crowd = crowd.view(RatingBelief) or crowd
    return sample_size(crowd, **sizes, **options, seed=settings.seed or 0, progress=progress)


def _grid(settings: Settings, pilot: Pilot, progress: Progress | None) -> Result:
    from ...choice_beliefs import ChoiceBelief
    from ..grid.searching import grid_search

    goal = given(settings, GoalSettings)
    _refuse(
        {name: value for name, value in goal.items() if name not in ("budget", "target")}, "in a grid search"
    )
    axes = {name.removeprefix("grid_"): value for name, value in given(settings, GridSettings).items()}
    axes.pop("grid", None)
    base = {"tasks": 2000, "workers": max(axes.get("workers", (80,))), "workers_per_task": 1}
    for name, axis in (("workers_per_task", "workers_per_task"), ("screen_share", "screen_shares")):
        if (value := getattr(settings, name)) is not None:
            axes.setdefault(axis, (value,))
    crowd = make_crowd(settings, pilot)
    return grid_search(
        crowd.view(ChoiceBelief) or crowd,
        Design(**base | given(settings, DesignSettings)),
        price=make_pricing(settings),
        seed=settings.seed or 0,
        progress=progress,
        **goal,
        **axes,
    )


def _implied_kind(stated: dict[str, Any]) -> str:
    for name, kind in (("thresholds", "ordinal"), ("residual_sd", "continuous"), ("tick_share", "multi")):
        if name in stated:
            return kind
    if stated.keys() & {"mean", "task_sd", "worker_sd"}:
        raise DesignError("Say which kind of rating this is: continuous, binary or ordinal.", "kind")
    return "choice"


def _refuse(unused: dict[str, Any], where: str) -> None:
    """A setting that would be ignored is an error, since its author expects it to count."""
    for name in unused:
        raise DesignError(f"{name} has no meaning {where}. Leave it out.", name)
