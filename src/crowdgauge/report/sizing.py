"""The reports of the other questions that `crowdgauge plan` answers: power, sample size and a grid search."""

from collections.abc import Sequence

from ..planning.grid.finalists import Search
from ..planning.power.sizing import Power
from ..planning.sample_size.sample_size import SampleSize
from ..results import Result
from . import parts
from .citations import methods_section
from .figures.curves import STRATEGIES, choices_figure
from .page import Block, Chart, Fact, Facts, Page, Section, TableBlock

_COUNTS = {
    "speakers": "Speakers",
    "tasks": "Tasks",
    "workers": "Workers",
    "workers_per_task": "Workers per task",
}


def power_report(power: Power) -> Page:
    """The cheapest study that detects an effect, and other mixes that would."""
    blocks: list[Block] = []
    sections = []
    money = power.pricing.money
    if sizing := power.sizing:
        counts = [
            Fact(words, f"{value:,}") for name, words in _COUNTS.items() if (value := getattr(sizing, name))
        ]
        blocks.append(Facts([Fact("Power", f"{power.power:.0%}"), Fact("Cost", money(sizing.cost)), *counts]))
    if sizing and power.alternatives is not None and len(power.alternatives) > 1:
        mixes = power.alternatives
        varied = "speakers" if "speakers" in mixes and mixes["speakers"].nunique() > 1 else "workers_per_task"
        curve = mixes.set_index(varied)["cost"].sort_index()
        chosen = getattr(sizing, varied), float(sizing.cost)
        title = f"Cost in {power.pricing.currency}"
        figure = choices_figure({"Studies with this power": curve}, _COUNTS[varied], title, chosen)
        blocks.append(Chart("power", figure, "What the same power costs with other mixes."))
        table = parts.shown(mixes, {**_COUNTS, "ratings": "Ratings", "cost": "Cost", "power": "Power"})
        sections.append(
            Section("Alternatives", [TableBlock(table, formats={"Cost": money, "Power": "{:.1%}".format})])
        )
    method = "Power was computed for a mixed model with crossed random effects (Baayen et al., 2008)."
    return _page("A study to detect the effect", power, blocks, sections, method)


def sample_size_report(size: SampleSize) -> Page:
    """A number of workers or tasks, and the curve that it was read from."""
    blocks: list[Block] = []
    if len(size.curve):
        column = "mse" if "mse" in size.curve else size.curve.columns[0]
        curve, title = size.curve[column], "Mean squared error" if column == "mse" else parts.capital(column)
        chosen = (size.size, curve[size.size]) if size.size and size.size in curve.index else None
        figure = choices_figure({title: curve}, parts.capital(size.varied), title, chosen)
        blocks.append(Chart("sample-size", figure, f"What more {size.varied} buy."))
    method = "The study was sized as a complete design under a crossed model (Fernández et al., 2019)."
    return _page(f"How many {size.varied} the study needs", size, blocks, [], method)


def search_report(search: Search) -> Page:
    """The best design of a grid, and the frontier with and without screening."""
    frontier, best = search.frontier, search.best
    screens = frontier["screen_share"] > 0
    kinds = {STRATEGIES["fixed"]: frontier[~screens], STRATEGIES["screening"]: frontier[screens]}
    curves = {name: rows.set_index("cost")["accuracy"] for name, rows in kinds.items() if len(rows)}
    titles = f"Cost in {search.pricing.currency}", "Share of tasks labelled correctly"
    figure = choices_figure(curves, *titles, (best.cost, best.accuracy.mean), percent=True)
    headings = {**_COUNTS, "screen_share": "Screening share", "cost": "Cost", "accuracy": "Accuracy"}
    table = parts.shown(frontier, {**headings, "error": "Monte Carlo error"})
    formats = dict.fromkeys(("Accuracy", "Monte Carlo error"), "{:.2%}".format)
    formats |= {"Screening share": "{:.0%}".format}
    sections = [
        Section("The frontier", [TableBlock(table, formats={**formats, "Cost": search.pricing.money})])
    ]
    chart = Chart("frontier", figure, "The designs that beat all cheaper ones of their kind.")
    method = "One-stage and two-stage designs were compared by simulation, following CrowdED (Zaveri et al.)."
    return _page("The best design of the grid", search, [chart], sections, method)


def _page(title: str, result: Result, blocks: Sequence[Block], sections: list[Section], method: str) -> Page:
    answer, *rest = result.summary().split("\n")
    methods = methods_section([method, answer, *rest], getattr(result, "seed", None))
    return Page(title, [answer, *blocks, *rest], [*sections, methods])
