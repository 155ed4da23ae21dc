"""What work costs: the fields of `Pricing`."""
# fmt: off

from dataclasses import dataclass

from .option import Options, option

USUAL_PRICE = 0.05
LARGEST_AMOUNT = 1e12


@dataclass(frozen=True)
class PriceOptions(Options):
    price: float | None = option(f"The pay for one answer. A plan assumes {USUAL_PRICE}.", label="Pay for one answer",
        money=True, above=0, most=LARGEST_AMOUNT)
    hourly_pay: float | None = option("Pay by the hour instead; needs the seconds per task.", label="Pay for one hour",
        money=True, above=0, most=LARGEST_AMOUNT)
    seconds_per_task: float | None = option("The median time for one answer.", label="Seconds for one answer",
        above=0, most=LARGEST_AMOUNT)
    platform: str = option("Sets the fee and the minimum pay.", "none", "Platform",
        choices={"none": "No platform fee", "prolific_academic": "Prolific, academic rate",
                 "prolific_corporate": "Prolific, corporate rate"})
    fee: float | None = option("The fee as a share of pay. Replaces the platform's own rate.", label="Platform fee",
        least=0, most=2)
    minimum_hourly_pay: float | None = option("Warn when pay falls under this. Replaces the platform's own minimum.",
        money=True, above=0, most=LARGEST_AMOUNT)
    currency: str = option("The currency of every amount.", "USD", "Currency",
        choices={"USD": "US dollars ($)", "GBP": "Pounds (£)", "EUR": "Euros (€)"})
    gold_tasks: int = option("Paid gold or catch trials for each worker, on top of the real tasks.", 0,
        "Gold or catch trials for each worker", least=0, most=100_000)
    instruction_seconds: float = option("Paid time that each worker spends on consent and instructions.", 0.0,
        "Seconds of paid instructions", least=0, most=86_400)
    attrition: float = option("The share of invited workers who leave unpaid.", 0.0, "Workers who leave unpaid",
        least=0, most=0.99)
    exclusions: float = option("The share of paid workers whose work is set aside and bought again.", 0.0,
        "Paid work bought again", least=0, most=0.99)
