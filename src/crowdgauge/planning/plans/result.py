"""A recommended design, its cost and forecast, the alternatives, and why."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...design import Design
from ...results import Range, Result, count, plain
from ..costs import Cost, Pricing
from ..crowds.crowd import Crowd
from ..forecasts.metrics import METRICS
from ..forecasts.result import Forecast

STRATEGY_NAMES = {"fixed": "fixed overlap", "screening": "screening first", "adaptive": "topping up"}


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Result):
    """Make one with `plan`, or read a saved one with `load_plan`."""

    forecast: Forecast
    pricing: Pricing
    metric: str
    budget: float | None
    target: float | None
    reached: bool
    """Whether the design keeps to the budget and reaches the target."""
    ceiling: Range
    """The metric with unlimited workers on each task."""
    screening_pays: bool | None
    """None where screening was not compared."""
    findings: tuple[str, ...]
    warnings: tuple[str, ...]
    frontier: pd.DataFrame
    """A row per design that was measured. It is `efficient` if nothing cheaper is as good."""
    alternatives: pd.DataFrame
    """The rows of the frontier that are worth a look, the recommended one first."""

    @property
    def design(self) -> Design:
        return self.forecast.design

    @property
    def crowd(self) -> Crowd:
        return self.forecast.crowd

    @property
    def seed(self) -> int:
        return self.forecast.seed

    @property
    def notes(self) -> tuple[str, ...]:
        """What the forecast assumes, and what the pilot could not tell."""
        return self.forecast.notes

    @property
    def cost(self) -> Cost:
        return self.pricing.cost(self.design)

    @property
    def quality(self) -> Range:
        """The forecast of the plan's metric."""
        return self.forecast.figures[self.metric]

    @property
    def metric_name(self) -> str:
        return METRICS[self.metric].name

    def show(self, value: float) -> str:
        """A value of the plan's metric, as text."""
        return METRICS[self.metric].show(value)

    @property
    def headline(self) -> str:
        action, outcome = self.design.describe(), METRICS[self.metric].state(self.quality)
        return f"{action[0].upper()}{action[1:]}. For {self.pricing.money(self.cost)}, expect {outcome}."

    @property
    def methods(self) -> str:
        """How the forecast was made, for a paper or a proposal."""
        forecast, crowd = self.forecast, self.crowd.describe()
        if self.metric != "accuracy":
            method = "follows in closed form from the variances of a crossed random-effects model"
        elif forecast.replicates:
            way = (
                "a majority vote" if forecast.aggregate == "majority" else f"the method {forecast.aggregate}"
            )
            method = (
                f"is for labels chosen by {way}, and rests on {forecast.replicates:,} simulated studies "
                f"(Monte Carlo error {100 * self.quality.error:.2f} points)"
            )
        else:
            method = "is the exact expectation for a majority vote in which ties share the credit"
        doubt = "what is uncertain about the crowd, and " if self.crowd.draws else ""
        return (
            f"The study was planned for {crowd[0].lower()}{crowd[1:]}. The forecast {method}. Its 90% range "
            f"covers {doubt}the luck of which tasks and workers a study gets."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"alternatives": self.alternatives, "frontier": self.frontier}

    def files(self) -> dict[str, Any]:
        """What to write into a folder, by file name."""
        from .saved import plan_text

        return {
            "plan.json": plan_text(self),
            **{f"{name}.csv": table for name, table in self.tables().items()},
        }

    def summary(self) -> str:
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        sections = (
            [self.headline, *warnings],
            [f"- {finding}" for finding in self.findings],
            self._alternative_lines(),
            [self._cost_line(), f"Crowd: {self.crowd.describe()}.", *self.notes],
        )
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def to_dict(self) -> dict[str, Any]:
        names = ("headline", "design", "metric", "quality", "budget", "target", "reached", "ceiling")
        more = ("screening_pays", "findings", "warnings", "forecast", "pricing", "alternatives", "frontier")
        cost = {"cost": float(self.cost), "cost_parts": self.cost.parts, "recruits": self.cost.recruits}
        return (
            {name: plain(getattr(self, name)) for name in names}
            | cost
            | {n: plain(getattr(self, n)) for n in more}
        )

    def _cost_line(self) -> str:
        money, cost = self.pricing.money, self.cost
        parts = ", ".join(f"{name} {money(amount)}" for name, amount in cost.parts.items())
        line = f"Cost: {parts}. One answer pays {money(self.pricing.pay_per_answer)}."
        if cost.recruits > self.design.workers:
            line += f" Invite {count(cost.recruits, 'worker')} to end up with {self.design.workers:,}."
        return line

    def _alternative_lines(self) -> list[str]:
        rows = [
            (
                "Option",
                "Answers per task",
                "Workers",
                "Cost",
                self.metric.replace("_", " ").capitalize(),
                "90% range",
            )
        ]
        for row in self.alternatives.itertuples():
            name = (
                row.why
                if row.why.startswith("best") or self.metric != "accuracy"
                else f"{row.why} ({STRATEGY_NAMES[row.strategy]})"
            )
            span = f"{self.show(row.low)} to {self.show(row.high)}"
            sizes = f"{round(row.answers_per_task, 2):g}", f"{row.workers:,}"
            rows.append((name, *sizes, self.pricing.money(row.cost), self.show(row.mean), span))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
