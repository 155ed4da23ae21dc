"""The power of a comparison, or the cheapest study that has it."""

from dataclasses import dataclass

import pandas as pd

from ...pricing import Cost, Pricing
from ...results import Range, Result, count, number
from .formula import LAYOUTS, LayoutName, Variances


@dataclass(frozen=True)
class Sizing:
    """A study's counts, what it costs, and how precisely it measures the difference."""

    speakers: int | None
    tasks: int
    workers: int
    workers_per_task: int
    ratings: int
    cost: Cost
    standard_error: float
    degrees_of_freedom: float

    def describe(self) -> str:
        source = ""
        if self.speakers:
            source = f" from {count(self.speakers, 'speaker')} ({self.tasks / self.speakers:,.0f} a speaker)"
        return (
            f"{count(self.tasks, 'task')}{source}, each rated by {self.workers_per_task:,} of "
            f"{count(self.workers, 'worker')} ({count(self.ratings, 'rating')})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Power(Result):
    """The chance of detecting `effect`, a difference between two conditions, in a two-sided test."""

    effect: float
    layout: LayoutName
    significance: float
    variances: Variances
    sizing: Sizing | None
    """None if the target is out of reach."""
    power: float | None
    power_range: Range | None
    """Over the variances that a pilot finds plausible."""
    ceiling: float
    """The power with unlimited workers; or, short of the target, the most that the fixed counts allow."""
    pricing: Pricing
    target: float | None = None
    needs: str | None = None
    """Short of the target: more speakers, tasks, workers or workers_per_task, or a larger effect."""
    needs_at_least: int | None = None
    alternatives: pd.DataFrame | None = None
    """The cheapest mix for each number of speakers, or else of workers per task."""
    notes: tuple[str, ...] = ()

    _json = (
        "effect cohens_d layout significance target reached power power_range ceiling sizing needs "
        "needs_at_least variances alternatives notes"
    )

    @property
    def reached(self) -> bool:
        return self.sizing is not None

    @property
    def cohens_d(self) -> float:
        return self.effect / self.variances.total**0.5

    def tables(self) -> dict[str, pd.DataFrame]:
        return {} if self.alternatives is None else {"alternatives": self.alternatives}

    def summary(self) -> str:
        lines = self._found(self.sizing) if self.sizing else [self._unreachable()]
        test = f"The test is two-sided at {self.significance:g}, and {LAYOUTS[self.layout].words}."
        if self.sizing and self.sizing.speakers and self.layout != "speakers_within":
            spread = number(2 * self.variances.speaker_slope**0.5)
            test += f" The effect's SD between speakers is taken as {spread}."
        return "\n".join([*lines, test, *self.notes])

    @property
    def _effect(self) -> str:
        return f"an effect of {self.effect:g} (d = {self.cohens_d:.2g})"

    def _found(self, sizing: Sizing) -> list[str]:
        cost = self.pricing.money(sizing.cost)
        if self.target is None:
            lines = [f"Power is {self.power:.1%} for {self._effect} with {sizing.describe()}, at {cost}."]
        else:
            lines = [
                f"The cheapest study to detect {self._effect} has {sizing.describe()}. It costs {cost}, and "
                f"its power is {self.power:.1%}."
            ]
        if self.power_range:
            low, high = self.power_range.low, self.power_range.high
            lines.append(f"Given what the pilot leaves open, power is {low:.0%} to {high:.0%} (90% range).")
        return [*lines, f"With unlimited workers it would be {self.ceiling:.1%}."]

    def _unreachable(self) -> str:
        goal = f"Power of {100 * (self.target or 0):g}% for {self._effect} is unreachable"
        if self.needs == "effect":
            return f"{goal} with a study of any practical size."
        name = (self.needs or "").replace("_", " ")
        text = f"{goal} without more {name}"
        if self.target and self.ceiling < self.target:
            text += f": however much else is bought, it stops at {self.ceiling:.1%}"
        if self.needs_at_least:
            text += f". It takes at least {self.needs_at_least:,} {name}"
        return f"{text}."
