"""A study's settings: the keys of its TOML file, the flags of `crowdgauge plan` and the web form's fields.

None means "not given", so that flags can be laid over a file. This module imports no numerical library,
because `--help` is built from it.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

from .power_settings import PowerSettings


@dataclass(frozen=True, kw_only=True)
class CrowdSettings:
    """A crowd that is stated, for use without a pilot."""

    kind: Literal["choice", "multi", "continuous", "binary", "ordinal"] | None = None
    """The kind of answer. Default: what the other settings imply, or else choice."""
    scenario: str | None = None
    """A scenario of the ratings paper, such as wvtm."""
    preset: str | None = None
    """A past experiment from the CrowdED paper, such as weather-sentiment."""
    options: int | None = None
    """Options in each choice task. Default: 9, or 2 with answer_accuracy."""
    option_names: tuple[str, ...] | None = None
    """The options' names, such as cat,dog,bird."""
    answer_accuracy: float | None = None
    """The share of single answers that are right, in a crowd as uneven as real ones and not CrowdED's."""
    hard_share: float | None = None
    """CrowdED: the share of hard tasks. Default: 0."""
    alpha: float | None = None
    """CrowdED: abilities follow Beta(alpha, beta). Default: 7.6."""
    beta: float | None = None
    """CrowdED: see alpha. Default: 2.3."""
    training: float | None = None
    """CrowdED: log odds that a worker gains from the first stage. Default: 0."""
    tick_share: float | None = None
    """Several right answers: the chance that each further option is right too. Default: 0.2."""
    mean: float | None = None
    """Ratings: the mean; in logits if binary or ordinal, like the SDs."""
    task_sd: float | None = None
    """Ratings: how much tasks differ."""
    worker_sd: float | None = None
    """Ratings: how much workers differ in leniency."""
    residual_sd: float | None = None
    """Continuous ratings: the noise in one rating."""
    thresholds: tuple[float, ...] | None = None
    """Ordinal ratings: the cuts between categories, such as -2,0,2. Default: five points."""


@dataclass(frozen=True, kw_only=True)
class DesignSettings:
    """The size of the study, and any part of the design that is already decided."""

    tasks: int | None = None
    """Tasks in the study. A plan assumes 2,000."""
    workers: int | None = None
    """Workers in the pool. A plan chooses this if it is not given."""
    workers_per_task: int | None = None
    """Answers for each task. A plan chooses this if it is not given."""
    max_tasks_per_worker: int | None = None
    """The most that one worker does in a stage. A plan assumes 200."""
    screen_share: float | None = None
    """The share of tasks in a first stage that selects the workers for the rest."""
    screen_workers_per_task: int | None = None
    """Answers for each first-stage task. Default: as in the second stage."""
    screen_rule: Literal["median", "few_errors", "agreement"] | None = None
    """Who passes the first stage. Default: median."""
    screen_on: Literal["gold", "consensus"] | None = None
    """What first-stage answers are marked against. A plan assumes consensus."""
    screen_threshold: float | None = None
    """The pass mark of the agreement rule. Default: 0.8."""
    top_up: float | None = None
    """Further answers per task, on average, for the tasks still in doubt."""
    assignment: Literal["random", "balanced"] | None = None
    """Workers drawn at random for each task, or given equal loads. A plan assumes equal loads."""


@dataclass(frozen=True, kw_only=True)
class GoalSettings:
    """What the plan should achieve."""

    budget: float | None = None
    """Find the best design that costs at most this, fees included."""
    target: float | None = None
    """Find the cheapest design that reaches this accuracy, reliability or precision."""
    metric: Literal["accuracy", "reliability", "precision", "task_precision"] | None = None
    """What to judge by. A precision is the 95% margin of error of the overall mean, or of one task's."""
    assured: bool | None = None
    """Reach the target with the worse end of the 90% range, not with the mean."""
    aggregate: Literal["majority", "auto", "dawid_skene"] | None = None
    """How answers will become labels. Default: majority."""
    strategy: Literal["any", "fixed", "screening", "adaptive"] | None = None
    """Recommend only designs of this kind. Default: any."""


@dataclass(frozen=True, kw_only=True)
class PriceSettings:
    """What work costs."""

    price: float | None = None
    """Pay for one answer. Default: 0.05."""
    hourly_pay: float | None = None
    """Pay by the hour instead; needs the seconds per task."""
    seconds_per_task: float | None = None
    """The median time for one answer."""
    platform: Literal["none", "prolific_academic", "prolific_corporate"] | None = None
    """Sets the fee and the minimum pay. Default: none."""
    fee: float | None = None
    """The platform's fee as a share of pay, such as 0.333."""
    minimum_hourly_pay: float | None = None
    """Warn when pay falls under this."""
    currency: Literal["USD", "GBP", "EUR"] | None = None
    """Default: USD."""
    gold_tasks: int | None = None
    """Paid gold or catch trials for each worker. Default: 0."""
    instruction_seconds: float | None = None
    """Paid time that each worker spends on instructions. Default: 0."""
    attrition: float | None = None
    """The share of invited workers who leave unpaid. Default: 0."""
    exclusions: float | None = None
    """The share of paid work that is set aside and bought again. Default: 0."""


@dataclass(frozen=True, kw_only=True)
class UtilitySettings:
    """Equation 6 of Fernández et al., which sizes a design in which every worker rates every task."""

    utility: Literal["exponential", "power", "linear"] | None = None
    """Find the workers for the given tasks, or the reverse, by a utility whose cost has this shape."""
    utility_weight: float | None = None
    """How fast that cost grows. Default: 0.075."""
    utility_exponent: float | None = None
    """The exponent of a power cost. Default: 2."""
    utility_worth: float | None = None
    """Units of cost for a unit of MSE. Default: an error of 1% of a rating's SD is worth one."""
    utility_of: str | None = None
    """Whose error counts: mean, task_effects or another parameter. Default: their average."""


@dataclass(frozen=True, kw_only=True)
class GridSettings:
    """The grid search of Zaveri et al. over two-stage designs."""

    grid: bool | None = None
    """Simulate every combination of the three lists below."""
    grid_workers: tuple[int, ...] | None = None
    """Pool sizes, such as 30,60,120. Default: workers, or 80."""
    grid_screen_shares: tuple[float, ...] | None = None
    """Default: 0.05,0.1,0.2,0.3,0.5. One-stage designs are always included."""
    grid_workers_per_task: tuple[int, ...] | None = None
    """Default: 1,3,5,7,9."""


# Giving one of these replaces the other.
_RIVALS = {"price": "hourly_pay", "hourly_pay": "price"}


@dataclass(frozen=True, kw_only=True)
class Settings(
    GridSettings, UtilitySettings, PowerSettings, PriceSettings, GoalSettings, DesignSettings, CrowdSettings
):
    """All of a study's settings, flat. It holds no path."""

    seed: int | None = None
    """Seeds every simulation. Default: 0."""

    def updated(self, *parts: Any) -> Self:
        """These settings with what `parts` give laid over them. A part is of a class above, or None."""
        changes = {name: value for part in parts if part for name, value in given(part).items()}
        return replace(self, **{_RIVALS[name]: None for name in changes.keys() & _RIVALS} | changes)

    def without(self, part: type) -> Self:
        """These settings but for those of the class `part`."""
        return replace(self, **dict.fromkeys(given(self, part)))


def given(settings: Any, part: type | None = None) -> dict[str, Any]:
    """The settings that are not None; only those that belong to the class `part`, if there is one."""
    values = {field.name: getattr(settings, field.name) for field in fields(part or settings)}
    return {name: value for name, value in values.items() if value is not None}
