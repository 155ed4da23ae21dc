"""Power for a comparison of two conditions, and the cheapest study that reaches it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...checks import one_of, real, whole
from ...design import Design
from ...errors import DesignError
from ...numerics.arrays import Floats
from ...options.design import MOST_TASKS, MOST_WORKERS, MOST_WORKERS_PER_TASK, TASKS_PER_WORKER
from ...options.price import LARGEST_AMOUNT
from ...results import Range
from ..costs import Cost, Pricing
from .formula import LAYOUTS, LayoutName
from .result import Power, Sizing
from .search import MOST, TASKS_PER_SPEAKER, Counts, EffectQuestion, bottleneck, recordable, sufficient_mixes
from .variances import Assumptions, assumptions


def power(
    effect: float,
    variances: Any = None,
    *,
    tasks: int,
    workers: int,
    workers_per_task: int | None = None,
    speakers: int | None = None,
    layout: LayoutName = "tasks_within",
    significance: float = 0.05,
    by: str | None = None,
    speaker: str | None = None,
    speaker_effect_sd: float | None = None,
    price: Pricing | float = 0.05,
) -> Power:
    """The chance that a study of this size detects `effect`, a difference between two conditions.

    Args:
        effect: In the ratings' own units: points, or a proportion. With variance shares it is Cohen's d.
        variances: `Variances` or a mapping of them, a `Crowd`, a pilot's `Ratings`, or None for usual shares.
        tasks: Over both conditions and all speakers.
        workers_per_task: By default every worker rates every task.
        speakers: Or whatever else the tasks come from, such as systems or texts.
        layout: "crossed", "counterbalanced", "tasks_within", "workers_within" or "speakers_within".
        by: The pilot's column of conditions, if it had several.
        speaker: The pilot's column of speakers.
        speaker_effect_sd: How much the effect differs between speakers, in the units of `effect`.
    """
    layout = one_of(layout, "layout", LAYOUTS)
    mix = _checked(
        Counts(speakers, tasks, workers, workers if workers_per_task is None else workers_per_task), layout
    )
    assumed = assumptions(variances, speakers is not None, by, speaker, speaker_effect_sd)
    question = _question(effect, assumed, layout, significance, speakers is not None, mix)
    return _result(question, assumed, layout, mix, Pricing.of(price), {})


def plan_power(
    effect: float,
    variances: Any = None,
    *,
    power: float = 0.8,
    speakers: int | None = None,
    tasks: int | None = None,
    tasks_per_speaker: int | None = None,
    max_tasks_per_speaker: int = TASKS_PER_SPEAKER,
    workers: int | None = None,
    workers_per_task: int | None = None,
    max_tasks_per_worker: int = TASKS_PER_WORKER,
    price: Pricing | float = 0.05,
    speaker_cost: float | None = None,
    task_cost: float = 0.0,
    layout: LayoutName = "tasks_within",
    significance: float = 0.05,
    by: str | None = None,
    speaker: str | None = None,
    speaker_effect_sd: float | None = None,
) -> Power:
    """The cheapest mix of speakers, tasks and workers that detects `effect` with the chance `power`.

    A count that is given stays fixed, and the rest are chosen. The study has speakers if their number is
    given, or `speaker_cost`, the cost of recruiting and recording one. `task_cost` is that of making a task.
    Where the speakers are chosen, there are enough for none to give more than `max_tasks_per_speaker`.
    The other arguments are those of the function `power`.
    """
    layout, pricing = one_of(layout, "layout", LAYOUTS), Pricing.of(price)
    grouped = speakers is not None or speaker_cost is not None
    if not grouped and (
        speaker or speaker_effect_sd is not None or tasks_per_speaker or layout == "speakers_within"
    ):
        raise DesignError("Give the number of speakers, or speaker_cost to have it chosen.", "speakers")
    if tasks is not None and tasks_per_speaker is not None:
        raise DesignError("Give tasks or tasks_per_speaker, and not both.", "tasks_per_speaker")
    assumed = assumptions(variances, grouped, by, speaker, speaker_effect_sd)
    fixed = _checked(Counts(speakers, tasks, workers, workers_per_task), layout, grouped)
    question = replace(
        _question(effect, assumed, layout, significance, grouped, fixed),
        tasks_per_speaker=_count(
            tasks_per_speaker, "tasks_per_speaker", LAYOUTS[layout].step("task"), 100_000
        ),
        most_ratings=whole(max_tasks_per_worker, "max_tasks_per_worker", least=2, most=MOST_TASKS),
    )
    target = real(power, "power", above=question.significance, most=0.9999)
    making = {
        "speakers": real(speaker_cost or 0.0, "speaker_cost", least=0, most=LARGEST_AMOUNT),
        "tasks": real(task_cost, "task_cost", least=0, most=LARGEST_AMOUNT),
    }
    most_each = whole(max_tasks_per_speaker, "max_tasks_per_speaker", least=2, most=MOST["tasks"])
    mixes = sufficient_mixes(question, target)
    if grouped and speakers is None and tasks_per_speaker is None:
        mixes = recordable(mixes, most_each)
    if not len(mixes.tasks):
        needs, ceiling, least = bottleneck(question, target)
        asked = (question.effect, layout, question.significance, assumed.variances)
        return Power(*asked, None, None, None, ceiling, pricing, target, needs, least, notes=assumed.notes)
    options = _cheapest(question, mixes, _costs(question, mixes, pricing, making))
    best = options.loc[[options["cost"].idxmin()]].to_dict("records")[0]
    mix = Counts(best.get("speakers"), best["tasks"], best["workers"], best["workers_per_task"])
    found = _result(question, assumed, layout, mix, pricing, making)
    notes = found.notes
    if grouped and tasks_per_speaker is None and mix.tasks > most_each * mix.speakers:
        notes = (
            f"That is over {most_each:,} tasks from each speaker. More speakers would need fewer.",
            *notes,
        )
    return replace(found, target=target, alternatives=options, notes=notes)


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


def _question(
    effect: float, assumed: Assumptions, layout: LayoutName, significance: float, grouped: bool, fixed: Counts
) -> EffectQuestion:
    effect = real(effect, "effect", least=-1e50, most=1e50)
    significance = real(significance, "significance", least=1e-4, most=0.5)
    return EffectQuestion(effect, assumed.variances, LAYOUTS[layout], significance, grouped, fixed)


def _costs(question: EffectQuestion, mixes: Counts, pricing: Pricing, making: dict[str, float]) -> Floats:
    # Pay and fees are linear in ratings and in workers, so two small designs give both rates.
    per_rating = (pricing.cost(Design(1_000_001, 1, 1)) - pricing.cost(Design(1, 1, 1))) / 1_000_000
    per_worker = pricing.cost(Design(1, 1, 1)) - per_rating
    made = making["speakers"] * mixes.speakers + making["tasks"] * mixes.tasks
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
    layout: LayoutName,
    mix: Counts,
    pricing: Pricing,
    making: dict[str, float],
) -> Power:
    paid = pricing.cost(Design(mix.tasks * question.layout.passes, mix.workers, mix.workers_per_task))
    made = {name: rate * getattr(mix, name) for name, rate in making.items() if rate}
    cost = Cost({**made, **paid.parts}, paid.recruits)
    error, freedom = question.error(mix)
    sizing = Sizing(
        **vars(mix),
        ratings=question.ratings(mix),
        cost=cost,
        standard_error=float(error),
        degrees_of_freedom=float(freedom),
    )
    plausible = None
    if assumed.draws:
        powers = np.array([replace(question, variances=draw).power(mix) for draw in assumed.draws])
        low, high = np.quantile(powers, [0.05, 0.95]).tolist()
        plausible = Range(float(powers.mean()), low, high, float(powers.std()) / len(powers) ** 0.5)
    return Power(
        question.effect,
        layout,
        question.significance,
        assumed.variances,
        sizing,
        float(question.power(mix)),
        plausible,
        float(question.ceiling(Counts(mix.speakers, mix.tasks))),
        pricing,
        notes=(*assumed.notes, *pricing.warnings()),
    )
