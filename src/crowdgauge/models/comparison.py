"""The outcome of comparing conditions."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..ratings import Ratings
from ..results import LEVEL, Interval, Result, count, listing, number, plain
from .result import Fit

ADJUSTMENTS = ("holm", "bonferroni", "none")

_SHOWN = 10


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
    margin: float | None
    seed: int
    notes: tuple[str, ...]

    @property
    def ratings(self) -> Ratings:
        return self.fit.ratings

    @property
    def formula(self) -> str:
        """The same model in R, for a co-author to check."""
        return self.fit.formula

    @property
    def measure(self) -> str:
        """What the means are means of."""
        labels = self.ratings.labels
        return f"share rated {labels[1]}" if self.ratings.scale in ("binary", "choice") else "mean rating"

    @property
    def headline(self) -> str:
        """The answer in plain words."""
        rows = self.contrasts.to_dict("records")
        if len(rows) == 1:
            return self._verdict(rows[0])
        clear = int((self.contrasts["p_value"] < 1 - LEVEL).sum())
        rivals = self.ranking.index[self.ranking["rank_low"] == 1].drop(
            self.ranking.index[0], errors="ignore"
        )
        lead = (
            f"{self.ranking.index[0]} has the highest {self.measure}, {number(self.ranking['mean'].iloc[0])}"
        )
        doubt = f", but {listing(rivals, 4)} could also be highest" if len(rivals) else ""
        return f"{lead}{doubt}. Clear differences: {clear:,} of {count(len(rows), 'comparison')}."

    def _verdict(self, row: dict[Any, Any]) -> str:
        first, second, p_value = row["first"], row["second"], row["p_value"]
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
            text += f" P values have {self.adjust.title()}'s correction, and the intervals hold all at once."
        return text

    def summary(self) -> str:
        lines = [self.headline, "", f"{self.measure[0].upper()}{self.measure[1:]} by {self.by}"]
        many = len(self.means) > 2
        width = min(max(map(len, self.means.index)), 30)
        for name in self.ranking.index if many else self.means.index:
            mean, rank = self.means.loc[name], self.ranking.loc[name]
            ranks = f"  rank {rank['rank_low']:.0f} to {rank['rank_high']:.0f}" if many else ""
            lines.append(f"  {name:<{width}}  {Interval(mean['mean'], mean['low'], mean['high'])}{ranks}")
        if many:
            shown = self.contrasts.head(_SHOWN)
            lines += [
                "",
                "Differences" if len(shown) == len(self.contrasts) else f"The first {_SHOWN} differences",
            ]
            for row in shown.to_dict("records"):
                equal = f", equivalence {p_text(row['p_equivalence'])}" if self.margin else ""
                lines.append(
                    f"  {row['first']} minus {row['second']}: {_interval(row)}, {p_text(row['p_value'])}{equal}"
                )
        elif 0 < len(self.group_effects) <= 4 * _SHOWN:
            lines += ["", "{first} minus {second}, within each group".format(**self.group_effects.iloc[0])]
            rows = self.group_effects.to_dict("records")
            lines += [f"  {row['group']} {row['level']}: {_interval(row)}" for row in rows]
        closing = [self.basis, *self.notes, f"In R: {self.formula}"]
        return "\n".join([*lines, "", *closing, "", self.ratings.summary()])

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"means": self.means, "contrasts": self.contrasts, "ranking": self.ranking}
        extra = {"group_effects": self.group_effects} if len(self.group_effects) else {}
        return tables | extra | {"components": self.fit.components}

    def files(self) -> dict[str, Any]:
        """What `--out` writes besides the report, by file name."""
        return {f"{name}.csv": table for name, table in self.tables().items()} | {
            "summary.json": self.to_dict()
        }

    def to_dict(self) -> dict[str, Any]:
        names = "headline by groups contrasts group_effects adjust margin seed formula notes fit ratings"
        by_condition = {"means": self.means, "ranking": self.ranking}
        tables = {name: plain(table.rename_axis("condition")) for name, table in by_condition.items()}
        return {name: plain(getattr(self, name)) for name in names.split()} | tables


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _interval(row: dict[Any, Any]) -> Interval:
    return Interval(row["estimate"], row["low"], row["high"])
