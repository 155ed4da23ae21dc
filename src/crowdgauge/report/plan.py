"""The report of a plan."""

from collections.abc import Iterator

import pandas as pd

from ..planning.forecast.metrics import METRICS
from ..planning.plan.plan import Plan
from ..results import count
from . import parts
from .citations import methods_section
from .figures.curves import frontier_figure
from .page import Block, Bullets, Chart, Fact, Facts, Page, Section, TableBlock

_SHORT_NAMES = {"accuracy": "Labels right", "reliability": "Reliability"}


def plan_report(plan: Plan) -> Page:
    """The recommendation, what else the money could buy, the costs, and what the forecast rests on."""
    caption = "What each design costs and delivers. The band is the 90% range of the recommended kind."
    answer: list[Block] = [
        plan.headline,
        Facts(list(_facts(plan))),
        Bullets(plan.warnings, caution=True),
        Chart("frontier", frontier_figure(plan), caption),
    ]
    sections = [
        Section("Why this design", [Bullets(plan.findings), _alternatives(plan)]),
        Section("What it costs", list(_costs(plan))),
        Section(
            "What the forecast assumes", [f"{parts.capital(plan.crowd.describe())}.", Bullets(plan.notes)]
        ),
        methods_section(_sentences(plan), plan.seed),
    ]
    return Page("A plan for the study", answer, sections, count(plan.design.tasks, "task"))


def _sentences(plan: Plan) -> Iterator[str]:
    outcome = METRICS[plan.metric].state(plan.quality)
    yield f"We will {plan.design.describe()}, at a cost of {plan.pricing.money(plan.cost)}. We expect {outcome}."
    yield plan.methods
    if plan.metric != "accuracy":
        yield "The model is that of crowdsourced ratings with crossed tasks and workers (Fernández et al., 2019)."
    elif plan.screening_pays is not None:
        yield "Designs that first screen the workers follow CrowdED (Zaveri et al.)."


def _facts(plan: Plan) -> Iterator[Fact]:
    design, quality = plan.design, plan.quality
    spread = f"90% range {parts.span(plan.show(quality.low), plan.show(quality.high))}"
    yield Fact(_SHORT_NAMES.get(plan.metric, plan.metric_name), plan.show(quality.mean), spread)
    yield Fact("Total cost", plan.pricing.money(plan.cost), f"For {design.answers:,} answers")
    yield Fact(
        "Answers per task",
        f"{design.answers / design.tasks:.3g}",
        "On average" * (design.strategy != "fixed"),
    )
    yield Fact("Workers to invite", f"{plan.cost.recruits:,}")


def _alternatives(plan: Plan) -> TableBlock:
    headings = {
        "why": "Option",
        "cost": "Cost",
        "mean": "Forecast",
        "interval": "90% range",
        "design": "Design",
    }
    table = parts.with_interval(plan.alternatives, plan.show)
    table[["why", "design"]] = table[["why", "design"]].map(parts.capital)
    formats = {"Cost": plan.pricing.money, "Forecast": plan.show}
    return TableBlock(parts.shown(table.reset_index(drop=True), headings), "Alternatives", formats=formats)


def _costs(plan: Plan) -> Iterator[Block]:
    amounts = {**plan.cost.parts, "total": float(plan.cost)}
    table = pd.DataFrame({"Item": [parts.capital(item) for item in amounts], "Cost": list(amounts.values())})
    yield TableBlock(table, formats={"Cost": plan.pricing.money})
