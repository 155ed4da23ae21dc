"""What more workers or more money buy."""

from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from .style import BLUE, COLOURS, GREY, INK, MARKERS, ORANGE, WIDTH, new_figure, plain_ticks, styled

if TYPE_CHECKING:
    from ..planning.plan_result import Plan

STRATEGIES = {
    "fixed": "Same overlap for all",
    "screening": "Screen workers first",
    "adaptive": "Top up doubtful tasks",
}


@styled
def panel_figure(
    curve: pd.DataFrame, column: str, axis_title: str, now: float | None = None, level: float | None = None
) -> Figure:
    """`column` and its `low` to `high` band against the index, which is workers per task."""
    figure = new_figure(2.8)
    axes = figure.subplots()
    axes.fill_between(curve.index, curve["low"], curve["high"], color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(curve.index, curve[column], color=BLUE)
    if now is not None:
        axes.axvline(now, color=ORANGE, linewidth=1.4, label="This study")
    if level is not None:
        axes.axhline(level, color=GREY, linewidth=0.9, linestyle="--", label="Full panel")
    axes.set(xlabel="Workers per task", ylabel=axis_title)
    axes.margins(x=0.01)
    if curve.index[-1] > 60 * curve.index[0]:
        axes.set_xscale("log")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10], integer=True))
    plain_ticks(axes.xaxis)
    if now is not None or level is not None:
        figure.legend(loc="outside upper right", ncols=2, borderpad=0)
    return figure


@styled
def frontier_figure(plan: "Plan", width: float = WIDTH) -> Figure:
    """Quality against cost for each kind of design, with the recommendation, the goal and the ceiling."""
    figure = new_figure(3.3 if width >= WIDTH else 4.0, width)
    axes = figure.subplots()
    for strategy, designs in plan.frontier.groupby("strategy", sort=False):
        position = list(STRATEGIES).index(str(strategy))
        colour = COLOURS[position]
        axes.fill_between(
            designs["cost"], designs["low"], designs["high"], color=colour, alpha=0.13, linewidth=0
        )
        axes.plot(
            designs["cost"], designs["mean"], color=colour, marker=MARKERS[position], markersize=3.5,
            label=STRATEGIES[str(strategy)],
        )  # fmt: skip
    ring = {"markersize": 13, "markerfacecolor": "none", "markeredgewidth": 1.7}
    axes.plot(float(plan.cost), plan.quality.mean, "o", color=INK, label="Recommended", **ring)
    _draw_goals(axes, plan)
    axes.set(xlabel="Total cost", ylabel=plan.metric_name[:1].upper() + plan.metric_name[1:])
    _format_axes(axes, plan)
    figure.legend(loc="outside lower center", ncols=3 if width >= WIDTH else 2, fontsize=8, columnspacing=1.2)
    return figure


def _draw_goals(axes: Axes, plan: "Plan") -> None:
    if plan.target is not None:
        axes.axhline(plan.target, color=INK, linewidth=0.9, linestyle="--", label="Target")
    if plan.budget is not None:
        axes.axvline(plan.budget, color=INK, linewidth=0.9, linestyle="-.", label="Budget")
    if plan.ceiling is not None:
        axes.axhline(plan.ceiling.mean, color=GREY, linewidth=1.2, linestyle=":", label="Unlimited workers")


def _format_axes(axes: Axes, plan: "Plan") -> None:
    axes.set_xscale("log")
    plain_ticks(axes.xaxis)
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda cost, _: plan.pricing.money(cost).removesuffix(".00"))
    )
    if plan.metric == "accuracy":
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
