"""Answers the power question that a study's settings ask."""

from typing import Any

from ...errors import InputError
from ...ratings import Ratings
from ..costs import Pricing
from ..crowds.crowd import Crowd
from ..power.powering import plan_power, power
from ..power.result import Power
from .power_settings import PowerSettings
from .settings import DesignSettings, given

_FOR_A_SEARCH = {"power", "speaker_cost", "task_cost", "tasks_per_speaker", "max_tasks_per_speaker"}


def make_power(
    asked: PowerSettings, design: DesignSettings, pricing: Pricing, source: Ratings | Crowd | None = None
) -> Power:
    """The power of the design if all its counts are given, or else the cheapest design that is powerful
    enough.

    `source` is a pilot or a stated crowd. Without one the variances are those stated, or the usual shares.
    """
    options = given(asked, PowerSettings)
    if "effect" not in options:
        raise InputError("Say which difference between the conditions to detect, with effect.", "effect")
    if design.screen_share or design.top_up:
        raise InputError("Power is for a design with one stage. Leave out screen_share and top_up.", "effect")
    if "variances" in options and source is not None:
        raise InputError("Give variances, a crowd or a pilot, but only one of them.", "variances")
    variances: Any = _parsed(options.pop("variances")) if "variances" in options else source
    if "comparison" in options:
        options["layout"] = options.pop("comparison")
    counts = {name: getattr(design, name) for name in ("tasks", "workers", "workers_per_task")}
    if None not in counts.values() and not options.keys() & _FOR_A_SEARCH:
        return power(variances=variances, price=pricing, **counts, **options)
    if design.max_tasks_per_worker is not None:
        options["max_tasks_per_worker"] = design.max_tasks_per_worker
    return plan_power(variances=variances, price=pricing, **counts, **options)


def _parsed(text: str) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in (part.split("=") for part in text.split(","))}
    except ValueError:
        example = "residual=0.5,worker=0.2,task=0.3"
        raise InputError(f"Write the variances as in {example}; not {text!r}.", "variances") from None
