"""Power for a comparison of two conditions, and the cheapest study that reaches it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...checks import real, whole
from ...design import Design
from ...errors import DesignError
from ...numerics.arrays import Floats
from ...options.common import CommonOptions
from ...options.design import MOST_TASKS, MOST_WORKERS, MOST_WORKERS_PER_TASK, TASKS_PER_WORKER
from ...options.option import takes
from ...options.power import LayoutName, PowerArguments, PowerOptions
from ...options.price import USUAL_PRICE
from ...pricing import Cost, Pricing
from ...results import Range
from .counts import MOST, Counts, EffectQuestion, bottleneck, recordable, sufficient_mixes
from .formula import LAYOUTS
from .sizing import Power, Sizing
from .variances import Assumptions, assumptions


@takes(PowerArguments, CommonOptions)
def power(
    effect: float,
    variances: Any = None,
    *,
    tasks: int,
    workers: int,
    workers_per_task: int | None = None,
    speakers: int | None = None,
    layout: LayoutName = PowerOptions.comparison,
    significance: float = PowerOptions.significance,
    by: str | None = None,
    speaker: str | None = None,
    speaker_effect_sd: float | None = None,
    price: Pricing | float = USUAL_PRICE,
) -> Power:
    """The chance that a study of this size detects `effect`, a difference between two conditions.

    Unless `workers_per_task` says otherwise, every worker rates every task.

    Returns
    -------
    Power
        Its `power` is that chance.

    Examples
    --------
    >>> round(cg.power(0.5, tasks=40, workers=30).power, 1)
    0.6
    """
    per_task = workers if workers_per_task is None else workers_per_task
    mix = _checked(Counts(speakers, tasks, workers, per_task), layout)
    assumed = assumptions(variances, speakers is not None, by, speaker, speaker_effect_sd)
    if assumed.tasks_per_speaker:
        speakers = _speakers_for(mix.tasks, assumed.tasks_per_speaker, layout)
        mix = _checked(Counts(speakers, tasks, workers, per_task), layout)
    question = EffectQuestion(effect, assumed.variances, layout, significance, speakers is not None, mix)
    return _result(question, assumed, mix, Pricing.of(price), {})


@takes(PowerArguments, CommonOptions)
def plan_power(
    effect: float,
    variances: Any = None,
    *,
    power: float = PowerOptions.power,
    speakers: int | None = None,
    tasks: int | None = None,
    tasks_per_speaker: int | None = None,
    max_tasks_per_speaker: int = PowerOptions.max_tasks_per_speaker,
    workers: int | None = None,
    workers_per_task: int | None = None,
    max_tasks_per_worker: int = TASKS_PER_WORKER,
    price: Pricing | float = USUAL_PRICE,
    speaker_cost: float | None = None,
    task_cost: float = PowerOptions.task_cost,
    layout: LayoutName = PowerOptions.comparison,
    significance: float = PowerOptions.significance,
    by: str | None = None,
    speaker: str | None = None,
    speaker_effect_sd: float | None = None,
) -> Power:
    """The cheapest mix of speakers, tasks and workers that detects `effect` with the chance `power`.

    A count that is given stays fixed, and the rest are chosen. The study has speakers if their number is
    given, or `speaker_cost`, or if the pilot has them.

    Parameters
    ----------
    max_tasks_per_worker
        The most ratings that one worker gives.

    Returns
    -------
    Power
        The cheapest design, its `power` and its cost; or what limits the power, if none reaches it.

    Examples
    --------
    >>> cg.plan_power(0.5, power=0.8).power >= 0.8
    True
    """
    pricing = Pricing.of(price)
    grouped = speakers is not None or speaker_cost is not None
    if not grouped and (
        speaker or speaker_effect_sd is not None or tasks_per_speaker or layout == "speakers_within"
    ):
        raise DesignError("Give the number of speakers, or speaker_cost to have it chosen.", "speakers")
    if tasks is not None and tasks_per_speaker is not None:
        raise DesignError("Give tasks or tasks_per_speaker, and not both.", "tasks_per_speaker")
    assumed = assumptions(variances, grouped, by, speaker, speaker_effect_sd)
    if assumed.tasks_per_speaker:
        grouped = True
        if tasks is None:
            tasks_per_speaker = assumed.tasks_per_speaker
        else:
            speakers = _speakers_for(whole(tasks, "tasks", 2), assumed.tasks_per_speaker, layout)
    fixed = _checked(Counts(speakers, tasks, workers, workers_per_task), layout, grouped)
    each = _count(tasks_per_speaker, "tasks_per_speaker", LAYOUTS[layout].step("task"), 100_000)
    load = whole(max_tasks_per_worker, "max_tasks_per_worker", least=2, most=MOST_TASKS)
    question = EffectQuestion(effect, assumed.variances, layout, significance, grouped, fixed, each, load)
    target = real(power, "power", above=question.significance, most=0.9999)
    unit_costs = {"speakers": speaker_cost or 0.0, "tasks": task_cost}
    most_each = whole(max_tasks_per_speaker, "max_tasks_per_speaker", least=2, most=MOST["tasks"])
    mixes = sufficient_mixes(question, target)
    if grouped and speakers is None and tasks_per_speaker is None:
        mixes = recordable(mixes, most_each)
    if not len(mixes.tasks):
        needs, ceiling, least = bottleneck(question, target)
        asked = (question.effect, layout, question.significance, assumed.variances)
        return Power(*asked, None, None, None, ceiling, pricing, target, needs, least, notes=assumed.notes)
    options = _cheapest(question, mixes, _costs(question, mixes, pricing, unit_costs))
    best = options.loc[[options["cost"].idxmin()]].to_dict("records")[0]
    mix = Counts(best.get("speakers"), best["tasks"], best["workers"], best["workers_per_task"])
    found = _result(question, assumed, mix, pricing, unit_costs)
    many = grouped and tasks_per_speaker is None and mix.tasks > most_each * mix.speakers
    notes = (
        [f"That is over {most_each:,} tasks from each speaker. More speakers would need fewer."]
        if many
        else []
    )
    return replace(found, target=target, alternatives=options, notes=(*notes, *found.notes))


def _speakers_for(tasks: int, each: int, layout: LayoutName) -> int:
    return max(tasks // each, 1 + LAYOUTS[layout].step("speaker"))


def _count(value: Any, field: str, least: int, most: int) -> int | None:
    return None if value is None else whole(value, field, least, most)


def _checked(mix: Counts, name: LayoutName, grouped: bool = False) -> Counts:
    layout = LAYOUTS[name]
    if name == "speakers_within" and mix.speakers is None and not grouped:
        raise DesignError("The layout speakers_within needs the number of speakers.", "speakers")
    speakers = _count(mix.speakers, "speakers", 1 + layout.step("speaker"), 1_000_000)
    fewest_tasks = max(
        2 if name in ("crossed", "workers_within") else 3, (speakers or 0) * layout.step("task")
    )
    tasks = _count(mix.tasks, "tasks", fewest_tasks, MOST["tasks"])
    workers = _count(mix.workers, "workers", 1 + layout.step("worker"), MOST_WORKERS)
    per_task = _count(mix.workers_per_task, "workers_per_task", layout.step("worker"), MOST_WORKERS_PER_TASK)
    if workers and per_task:
        Design(1, workers, per_task)
    return Counts(speakers, tasks, workers, per_task)


def _costs(question: EffectQuestion, mixes: Counts, pricing: Pricing, unit_costs: dict[str, float]) -> Floats:
    # Pay and fees are linear in ratings and in workers, so two small designs give both rates.
    per_rating = (pricing.cost(Design(1_000_001, 1, 1)) - pricing.cost(Design(1, 1, 1))) / 1_000_000
    per_worker = pricing.cost(Design(1, 1, 1)) - per_rating
    made = unit_costs["speakers"] * mixes.speakers + unit_costs["tasks"] * mixes.tasks
    return np.round(made + per_rating * question.ratings(mixes) + per_worker * mixes.workers, 4)


def _cheapest(question: EffectQuestion, mixes: Counts, costs: Floats) -> pd.DataFrame:
    """The cheapest mix, and of equals the most precise, at each value of the first count that is open."""
    table = pd.DataFrame({**vars(mixes), "ratings": question.ratings(mixes), "cost": costs})
    axis = "speakers" if question.grouped and not question.fixed.speakers else "workers_per_task"
    table = table.iloc[np.lexsort((question.error(mixes)[0], costs))].drop_duplicates(axis).sort_values(axis)
    table = table[table["cost"] <= 2 * costs.min()].reset_index(drop=True)
    table["power"] = question.power(Counts(*(table[name].to_numpy() for name in vars(mixes))))
    return table if question.grouped else table.drop(columns="speakers")


def _result(
    question: EffectQuestion,
    assumed: Assumptions,
    mix: Counts,
    pricing: Pricing,
    unit_costs: dict[str, float],
) -> Power:
    paid = pricing.cost(Design(mix.tasks * question.layout.passes, mix.workers, mix.workers_per_task))
    made = {name: rate * getattr(mix, name) for name, rate in unit_costs.items() if rate}
    cost = Cost({**made, **paid.parts}, paid.recruits)
    error, freedom = question.error(mix)
    sizing = Sizing(
        mix.speakers,
        mix.tasks,
        mix.workers,
        mix.workers_per_task,
        question.ratings(mix),
        cost,
        float(error),
        float(freedom),
    )
    plausible = None
    if assumed.draws:
        powers = np.array([replace(question, variances=draw).power(mix) for draw in assumed.draws])
        low, high = np.quantile(powers, [0.05, 0.95]).tolist()
        plausible = Range(float(powers.mean()), low, high, float(powers.std()) / len(powers) ** 0.5)
    return Power(
        question.effect,
        question.layout_name,
        question.significance,
        assumed.variances,
        sizing,
        float(question.power(mix)),
        plausible,
        float(question.ceiling(Counts(mix.speakers, mix.tasks))),
        pricing,
        notes=(*assumed.notes, *pricing.warnings()),
    )
