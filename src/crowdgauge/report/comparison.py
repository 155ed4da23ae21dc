"""The report of a comparison of conditions."""

from collections.abc import Iterator

import pandas as pd

from ..analysis.agreement.wording import percent
from ..analysis.compare.comparison import Comparison, p_text
from ..results import Interval, count, number
from . import parts
from .citations import methods_section
from .figures.estimates import estimates_figure
from .figures.style import label
from .page import Block, Bullets, Chart, Fact, Facts, Page, Section, TableBlock

_MOST_CONTRASTS = 30
_MOST_GROUP_FIGURES = 3
_MOST_CONTRASTS_IN_WORDS = 6


def comparison_report(comparison: Comparison) -> Page:
    """The answer, the means and differences behind it, and the model behind those."""
    sections = [
        parts.data_section(comparison.ratings),
        Section("Conditions", list(_means(comparison))),
        Section("Differences", list(_contrasts(comparison))),
        *([Section("Within each group", list(_groups(comparison)))] if len(comparison.group_effects) else []),
        parts.model_section(comparison.fit),
        methods_section(_sentences(comparison), comparison.seed),
    ]
    answer: list[Block] = [
        comparison.headline,
        Facts(list(_facts(comparison))),
        Bullets(comparison.notes, caution=True),
    ]
    return Page(
        f"Did {comparison.by} change the ratings?", answer, sections, parts.extent(comparison.ratings)
    )


def _facts(comparison: Comparison) -> Iterator[Fact]:
    leaders = comparison.means.loc[comparison.ranking.index[:3]]
    for name, row in leaders.iterrows():
        yield Fact(
            label(name, 60),
            number(row["mean"]),
            f"95% interval {number(row['low'])} to {number(row['high'])}",
        )
    if len(comparison.contrasts) == 1:
        row = comparison.contrasts.iloc[0]
        yield Fact("Difference", number(abs(row["estimate"])), p_text(row["p_value"]))


def _means(comparison: Comparison) -> Iterator[Block]:
    means, measure = comparison.means, parts.capital(comparison.measure)
    figure = estimates_figure(means, "mean", label(measure, 70), "conditions")
    caption = f"{measure} by {comparison.by}. {parts.interval_caption(len(means))}"
    yield Chart("conditions", figure, f"{caption} Two of them can overlap although the difference is clear.")
    table = parts.with_interval(means.loc[comparison.ranking.index].head(1000))
    if len(means) > 2:
        ranks = parts.with_interval(comparison.ranking.head(1000), "{:.0f}".format, "rank_low", "rank_high")
        table = table.assign(ranks=ranks["interval"], chance=ranks["chance_highest"])
    headings = {"mean": "Estimate", "interval": "95% interval", "observed": "As observed", "n": "Ratings"}
    headings |= {"ranks": "Plausible ranks", "chance": "Chance of being highest"}
    yield TableBlock(parts.shown(table, headings), formats={"Chance of being highest": percent})


def _contrasts(comparison: Comparison) -> Iterator[Block]:
    contrasts, caption = comparison.contrasts, ""
    if len(contrasts) > _MOST_CONTRASTS:
        caption = (
            f"The {_MOST_CONTRASTS} clearest of {len(contrasts):,} differences. All are in contrasts.csv."
        )
        contrasts = contrasts.sort_values("p_unadjusted", kind="stable").head(_MOST_CONTRASTS)
    yield comparison.basis
    named = contrasts.set_axis(_pair_names(contrasts))
    figure = estimates_figure(
        named, "estimate", label(f"Difference in {comparison.measure}", 70), "", reference=0
    )
    yield Chart("differences", figure, "Differences with their intervals. The dashed line is no difference.")
    headings = {
        "first": "First",
        "second": "Second",
        "estimate": "First minus second",
        "interval": "95% interval",
    }
    headings |= {"p_value": "p", "p_equivalence": "p, equivalence"}
    table = parts.shown(parts.with_interval(contrasts), headings)
    yield TableBlock(table, caption, formats={"p": parts.p_value, "p, equivalence": parts.p_value})


def _groups(comparison: Comparison) -> Iterator[Block]:
    pairs = comparison.group_effects.groupby(["group", "first", "second"], sort=False)
    yield "Each group's own difference, shrunk towards the overall one. All are in group_effects.csv."
    if len(pairs) > _MOST_GROUP_FIGURES:
        yield f"These are the first {_MOST_GROUP_FIGURES} of {len(pairs):,} comparisons."
    for position, ((group, first, second), rows) in zip(range(_MOST_GROUP_FIGURES), pairs, strict=False):
        title = f"{label(first)} minus {label(second)}"
        figure = estimates_figure(
            rows.set_index("level"), "estimate", title, f"levels of {label(group)}", reference=0
        )
        caption = f"The difference for each {group}. {parts.interval_caption(len(rows))}"
        yield Chart(f"within-groups-{position + 1}", figure, caption)


def _pair_names(contrasts: pd.DataFrame) -> list[str]:
    pairs = zip(contrasts["first"], contrasts["second"], strict=True)
    return [f"{label(first, 21)} − {label(second, 21)}" for first, second in pairs]


def _sentences(comparison: Comparison) -> Iterator[str]:
    contrasts = comparison.contrasts
    yield from parts.data_sentences(comparison.ratings)
    yield from parts.model_sentences(comparison.fit)
    freedom = " (Satterthwaite, 1946)" if comparison.fit.linear else ""
    yield (
        f"We tested {count(len(contrasts), 'difference')} between levels of {comparison.by}, with "
        f"small-sample degrees of freedom{freedom}. {comparison.basis}"
    )
    if comparison.margin is not None:
        yield f"We tested equivalence within ±{comparison.margin:g} by two one-sided tests."
    if len(contrasts) > _MOST_CONTRASTS_IN_WORDS:
        yield comparison.headline
        return
    for row in contrasts.to_dict("records"):
        equivalence = f", equivalence {p_text(row['p_equivalence'])}" if comparison.margin else ""
        yield (
            f"The difference in {comparison.measure}, {row['first']} minus {row['second']}, was "
            f"{Interval(row['estimate'], row['low'], row['high'])}, {p_text(row['p_value'])}{equivalence}."
        )
