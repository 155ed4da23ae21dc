"""What a design costs: pay, the platform's fee, gold tasks, instructions, and work that is bought twice."""

import math
from dataclasses import dataclass
from typing import Any, Self

from .design import Design
from .errors import DesignError
from .options.option import takes
from .options.price import PriceOptions
from .results import count, plain

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}
_IN_CENTS_FROM = 0.1
"""Smaller amounts are shown to two digits, since one answer may cost under a cent."""


@dataclass(frozen=True)
class Platform:
    """A fee added to all pay, and the least and the recommended hourly pay in each currency."""

    name: str
    fee: float
    hourly_pay: dict[str, tuple[float, float]]


_PROLIFIC_PAY = {"USD": (8.0, 12.0), "GBP": (6.0, 9.0)}

# Prolific's published rates as of November 2026, before VAT.
PLATFORMS = {
    "none": Platform("the platform", 0.0, {}),
    "prolific_academic": Platform("Prolific", 0.333, _PROLIFIC_PAY),
    "prolific_corporate": Platform("Prolific", 0.428, _PROLIFIC_PAY),
}


class Cost(float):
    """A design's total cost, as a plain number that also knows its parts."""

    parts: dict[str, float]
    recruits: int
    """Workers to invite, so that enough of them finish and are kept."""

    def __new__(cls, parts: dict[str, float], recruits: int) -> Self:
        # Rounding drops the binary noise that would push 6,000 × 0.05 over a budget of 300.
        cost = super().__new__(cls, round(math.fsum(parts.values()), 8))
        cost.parts, cost.recruits = parts, recruits
        return cost

    def __getnewargs__(self) -> Any:
        return self.parts, self.recruits

    @property
    def rows(self) -> dict[str, float]:
        """The parts in whole cents that add up to the total as printed. The largest remainders are rounded up."""
        if self < _IN_CENTS_FROM:
            return self.parts
        split = {name: divmod(round(100 * amount, 6), 1) for name, amount in self.parts.items()}
        short = round(100 * round(self, 2) - sum(cents for cents, _ in split.values()))
        raised = sorted(split, key=lambda name: -split[name][1])[:short]
        return {name: (cents + (name in raised)) / 100 for name, (cents, _) in split.items()}

    def to_dict(self) -> dict[str, Any]:
        return {"total": float(self), "parts": plain(self.parts), "recruits": self.recruits}


@takes(PriceOptions)
@dataclass(frozen=True)
class Pricing(PriceOptions):
    """How work is paid: a `price` per answer, or `hourly_pay` and `seconds_per_task`.

    Examples
    --------
    >>> pricing = cg.Pricing(hourly_pay=12, seconds_per_task=15, fee=0.2)
    >>> pricing.cost(cg.Design(tasks=1000, workers=40, workers_per_task=5))
    300.0
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.price is None) == (self.hourly_pay is None):
            raise DesignError("Give either a price per answer or hourly_pay, and not both.", "price")
        if self.seconds_per_task is None and (self.hourly_pay or self.instruction_seconds):
            needs = "hourly_pay" if self.hourly_pay else "instruction_seconds"
            raise DesignError(f"With {needs}, also give seconds_per_task.", "seconds_per_task")

    @classmethod
    def of(cls, price: "Pricing | float") -> "Pricing":
        """A plain number is the pay for one answer."""
        return price if isinstance(price, Pricing) else cls(price)

    @property
    def pay_per_answer(self) -> float:
        return self.price or (self.hourly_pay or 0.0) * (self.seconds_per_task or 0.0) / 3600

    @property
    def pay_per_hour(self) -> float | None:
        return self.pay_per_answer * 3600 / self.seconds_per_task if self.seconds_per_task else None

    @property
    def fee_share(self) -> float:
        return PLATFORMS[self.platform].fee if self.fee is None else self.fee

    def cost(self, design: Design) -> Cost:
        """The price of `design`, by part. Parts that cost nothing are left out."""
        (first, first_each), (rest, each) = design.stages
        workers = min(design.workers, design.answers)
        parts = {
            "screening answers": first * first_each * self.pay_per_answer,
            "answers": rest * each * self.pay_per_answer,
            "top-up answers": design.top_up_answers * self.pay_per_answer,
            "gold tasks": workers * self.gold_tasks * self.pay_per_answer,
            "instructions": workers * self.instruction_seconds * (self.pay_per_hour or 0.0) / 3600,
        }
        parts["excluded work"] = sum(parts.values()) * self.exclusions / (1 - self.exclusions)
        parts["platform fee"] = sum(parts.values()) * self.fee_share
        recruits = math.ceil(round(workers / (1 - self.exclusions) / (1 - self.attrition), 6))
        return Cost({name: round(amount, 8) for name, amount in parts.items() if amount}, recruits)

    def money(self, amount: float) -> str:
        """`$1,250.00`"""
        digits = ",.2f" if amount >= _IN_CENTS_FROM or amount == round(amount, 2) else ".2g"
        return f"{SYMBOLS[self.currency]}{amount:{digits}}"

    def cost_line(self, cost: Cost, workers: int) -> str:
        """The parts of a cost, and how many to invite for `workers` to finish and be kept."""
        parts = ", ".join(f"{name} {self.money(amount)}" for name, amount in cost.rows.items())
        pay = self.pay_per_answer
        # To the cent, a pay by the hour times the answers would not give the cost beside it.
        each = (
            self.money(pay) if pay == round(pay, 2) or pay < 0.01 else f"{SYMBOLS[self.currency]}{pay:,.4f}"
        )
        line = f"Cost: {parts}. One answer pays {each}."
        if cost.recruits > workers:
            line += f" Invite {count(cost.recruits, 'worker')} to end up with {workers:,}."
        return line

    def warnings(self) -> tuple[str, ...]:
        """Says so when the pay is under the platform's minimum, or cannot be checked against it."""
        platform = PLATFORMS[self.platform]
        least, recommended = platform.hourly_pay.get(self.currency, (None, None))
        least = self.minimum_hourly_pay or least
        if least is None:
            unknown = f"No minimum pay is known in {self.currency}. Give minimum_hourly_pay to check it."
            return (unknown,) if platform.hourly_pay else ()
        minimum = f"{platform.name}'s minimum of {self.money(least)} an hour"
        if self.pay_per_hour is None:
            seconds = self.pay_per_answer * 3600 / least
            return (f"This price meets {minimum} only if a task takes at most {seconds:.3g} seconds.",)
        if round(self.pay_per_hour, 2) >= least:
            return ()
        advice = f"; it recommends {self.money(recommended)}" if recommended else ""
        return (
            f"The pay comes to {self.money(self.pay_per_hour)} an hour, under {minimum}{advice}. "
            f"Meeting the minimum raises the cost by {least / self.pay_per_hour - 1:.0%}.",
        )
