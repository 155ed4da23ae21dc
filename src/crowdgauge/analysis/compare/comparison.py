"""The outcome of comparing conditions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...ratings import Ratings
from ...results import LEVEL, Interval, Result, count, listing, number, plain
from ..model.fitted import Fit
from ..model.r_call import SCRIPT_NAME, RCall
from .multiplicity import CORRECTION_NAMES

_SHOWN = 10
_SPELT_OUT = 4


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Means and differences are on the response scale: points, or shares of the higher of two labels."""

    fit: Fit
    by: str
    groups: tuple[str, ...]
    means: pd.DataFrame
    """By condition: the model's mean with low and high, the observed mean, and n."""
    contrasts: pd.DataFrame
    """`estimate` is `first` minus `second`. Unless `adjust` is "none", the intervals hold all at once."""
    ranking: pd.DataFrame
    """By condition, from the highest mean: rank, rank_low, rank_high, chance_highest and mean."""
    group_effects: pd.DataFrame
    """The difference from the baseline within each speaker, or each level of another group."""
    adjust: str
    """The correction that was used: "tukey", "sidak", "holm", "bonferroni" or "none"."""
    margin: float | None
    seed: int
    notes: tuple[str, ...]

    @property
    def ratings(self) -> Ratings:
        return self.fit.ratings

    @property
    def in_r(self) -> RCall:
        """As for a fit, with the baseline first, so that R's coefficients have the signs of `contrasts`."""
        return RCall(self.fit, {self.by: self.means.index.tolist()})

    @property
    def formula(self) -> str:
        """The same model in R, for a co-author to check."""
        return self.in_r.text

    @property
    def measure(self) -> str:
        """What the means are means of."""
        labels = self.ratings.labels
        return f"share rated {labels[1]}" if self.ratings.as_scores().scale.scores_a_share else "mean rating"

    @property
    def headline(self) -> str:
        """The answer in plain words."""
        rows = self.contrasts.to_dict("records")
        if len(rows) == 1:
            return self._verdict(rows[0])
        clear = [row for row in rows if row["p_value"] < 1 - LEVEL]
        tally = f"Clear differences: {len(clear):,} of {count(len(rows), 'comparison')}."
        if 0 < len(clear) <= _SPELT_OUT:
            return f"{self._orderings(clear)} {tally}"
        best, *rest = self.ranking.index
        rivals = [self._called(name) for name in rest if self.ranking.loc[name, "rank_low"] == 1]
        lead = (
            f"The {self.measure} is highest for {self._called(best)} ({number(self.ranking['mean'].iloc[0])})"
        )
        doubt = f", but {listing(rivals, 4)} could also be highest" if rivals else ""
        return f"{lead}{doubt}. {tally}"

    def _orderings(self, rows: list[dict[Any, Any]]) -> str:
        """Which conditions are below which, from the lowest."""
        above: dict[str, list[str]] = {name: [] for name in self.ranking.index[::-1]}
        for row in rows:
            low, high = (
                (row["second"], row["first"]) if row["estimate"] > 0 else (row["first"], row["second"])
            )
            above[low].append(self._called(high))
        parts = [
            f"for {self._called(low)} than for {' or '.join(high)}" for low, high in above.items() if high
        ]
        return f"The {self.measure} is lower {', and '.join(parts)}."

    def _called(self, condition: str) -> str:
        """A condition's name in a sentence, where a bare number would read as a rating."""
        return condition if any(map(str.isalpha, condition)) else f"{self.by} {condition}"

    def _verdict(self, row: dict[Any, Any]) -> str:
        first, second, p_value = self._called(row["first"]), self._called(row["second"]), row["p_value"]
        sign = 1 if row["estimate"] >= 0 else -1
        size = Interval(sign * row["estimate"], *sorted([sign * row["low"], sign * row["high"]]))
        finding = f"the {self.measure} is {'higher' if sign > 0 else 'lower'} for {first} than for {second} by {size}"
        lead = "A clear difference" if p_value < 1 - LEVEL else "No clear difference"
        text = f"{lead}: {finding}, {p_text(p_value)}."
        if self.margin is None:
            return text
        shown = "is" if row["p_equivalence"] < 1 - LEVEL else "is not shown to be"
        return f"{text} The difference {shown} within ±{self.margin:g} ({p_text(row['p_equivalence'])})."

    @property
    def basis(self) -> str:
        """What the intervals and tests allow for."""
        varying = [named.columns[0] for named in self.fit.random if named.columns[1:] == (self.by,)]
        main = [named.name for named in self.fit.random if len(named.columns) == 1]
        text = f"The intervals allow for variation by {listing(main)}"
        text += f", and for the effect itself varying by {listing(varying)}." if varying else "."
        if len(self.contrasts) > 1 and self.adjust != "none":
            name = CORRECTION_NAMES[self.adjust]
            both = "P values have Holm's correction and intervals Bonferroni's"
            both = both if self.adjust == "holm" else f"P values and intervals have {name}'s correction"
            text += f" {both} for making {len(self.contrasts):,} comparisons."
        return text

    def summary(self) -> str:
        details = self._difference_lines() if len(self.means) > 2 else self._group_lines()
        closing = [self.basis, *self.notes, f"In R: {self.formula}", self.in_r.note]
        parts = [[self.headline], self._mean_lines(), details, closing, [self.ratings.summary()]]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def _mean_lines(self) -> list[str]:
        lines = [f"{self.measure[0].upper()}{self.measure[1:]} by {self.by}"]
        many, width = len(self.means) > 2, min(max(map(len, self.means.index)), 30)
        for name in self.ranking.index if many else self.means.index:
            mean = self.means.loc[name]
            low, high = self.ranking.loc[name, "rank_low"], self.ranking.loc[name, "rank_high"]
            ranks = f"  rank {low}" + (f" to {high}" if high != low else "") if many else ""
            lines.append(f"  {name:<{width}}  {Interval(mean['mean'], mean['low'], mean['high'])}{ranks}")
        return lines

    def _difference_lines(self) -> list[str]:
        """All differences or, of many, those among the leaders, about which there is usually most doubt."""
        shown, title = self.contrasts, "Differences"
        if len(shown) > _SHOWN:
            ranks = [shown[side].map(self.ranking["rank"]).to_numpy() for side in ("first", "second")]
            shown = shown.iloc[np.lexsort((np.minimum(*ranks), np.maximum(*ranks)))[:_SHOWN]]
            title = f"Differences for the highest ranks ({_SHOWN} of {len(self.contrasts):,})"
        lines = [title]
        for row in shown.to_dict("records"):
            equal = f", equivalence {p_text(row['p_equivalence'])}" if self.margin else ""
            lines.append(f"  {self._minus(row)}: {_interval(row)}, {p_text(row['p_value'])}{equal}")
        return lines

    def _group_lines(self) -> list[str]:
        rows = self.group_effects.to_dict("records")
        if not 0 < len(rows) <= 4 * _SHOWN:
            return []
        title = f"{self._minus(rows[0])}, within each group"
        return [title, *(f"  {row['group']} {row['level']}: {_interval(row)}" for row in rows)]

    def _minus(self, row: dict[Any, Any]) -> str:
        return f"{self._called(row['first'])} minus {self._called(row['second'])}"

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"means": self.means, "contrasts": self.contrasts, "ranking": self.ranking}
        extra = {"group_effects": self.group_effects} if len(self.group_effects) else {}
        return tables | extra | {"components": self.fit.components}

    def files(self) -> dict[str, Any]:
        return super().files() | {SCRIPT_NAME: self.in_r.script()}

    def to_dict(self) -> dict[str, Any]:
        names = "headline by groups contrasts group_effects adjust margin seed formula notes fit ratings"
        by_condition = {"means": self.means, "ranking": self.ranking}
        tables = {name: plain(table.rename_axis("condition")) for name, table in by_condition.items()}
        return {name: plain(getattr(self, name)) for name in names.split()} | tables


def p_text(p_value: float) -> str:
    if p_value > 0.999:
        return "p > 0.999"
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _interval(row: dict[Any, Any]) -> Interval:
    return Interval(row["estimate"], row["low"], row["high"])
