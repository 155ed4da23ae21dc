"""Our reproduction of CrowdED, and what it shows."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...planning.grid.finalists import Search
from ...results import Result, plain

AUTHORS, OURS = "authors", "ours"


@dataclass(frozen=True, eq=False, repr=False)
class CrowdEDReproduction(Result):
    """Every table has rows for the authors' assumptions and for ours, beside the printed values."""

    seed: int
    example: pd.DataFrame
    searches: dict[tuple[str, str], Search]
    """By experiment and assumptions."""
    table_8: pd.DataFrame
    table_9: pd.DataFrame

    @property
    def experiments(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.searches))

    def cell_means(self, experiment: str, assumptions: str, *axes: str) -> pd.DataFrame:
        """A grid's two-stage cells, averaged over all but `axes`."""
        table = self.searches[experiment, assumptions].table
        return table[table["screen_share"] > 0].groupby(list(axes))[["accuracy", "answer_accuracy"]].mean()

    def tables(self) -> dict[str, pd.DataFrame]:
        def stacked(part: str) -> pd.DataFrame:
            parts = {key: getattr(found, part).drop(columns="top_up") for key, found in self.searches.items()}
            return pd.concat(parts, names=["experiment", "assumptions"]).droplevel(2)

        own = {"example": self.example, "table-8": self.table_8, "table-9": self.table_9}
        return {**own, "frontiers": stacked("frontier"), "grids": stacked("table")}

    def findings(self) -> dict[str, str]:
        """What agrees with the paper and what does not, by part."""
        return {
            "example": self._example(),
            "equal": self._equal(),
            "table-8": self._grids(),
            "table-9": self._runs(),
        }

    def summary(self) -> str:
        return "\n".join(self.findings().values())

    def to_dict(self) -> dict[str, Any]:
        tables = {name: table for name, table in self.tables().items() if name != "grids"}
        return plain({"paper": "crowded", "seed": self.seed, "findings": self.findings(), "tables": tables})

    def _stages(self, assumptions: str, workers: str) -> str:
        one, two = (self.example.loc[(assumptions, workers, stages), "answer_accuracy"] for stages in (1, 2))
        return f"{one:.1%} to {two:.1%}"

    def _example(self) -> str:
        authors, ours = (self._stages(assumptions, "as in the paper") for assumptions in (AUTHORS, OURS))
        return (
            "Running example: under the authors' assumptions, screening takes the share of right answers "
            f"from {authors} (printed: about 93% to 98.01%). With the paper's stated Beta(7.6, 2.3) and "
            f"abilities that stay fixed, it goes from {ours}."
        )

    def _equal(self) -> str:
        return (
            "When all workers are equal there is nobody to screen out. The authors' assumptions still give "
            f"{self._stages(AUTHORS, 'all equal')}, because they redraw abilities; ours give "
            f"{self._stages(OURS, 'all equal')}."
        )

    def _grids(self) -> str:
        parts = []
        for name in self.experiments:
            printed, mean = (
                self.table_8.loc[(name, *row), "answer_accuracy"]
                for row in (("printed", "recommended"), (AUTHORS, "mean of the grid"))
            )
            parts.append(f"{mean:.1%} for {name} (printed: {printed:.1%})")
        return (
            f"Table 8: under the authors' assumptions, the mean of a grid's cells is {' and '.join(parts)}."
        )

    def _runs(self) -> str:
        parts = []
        for name in self.experiments:
            rows = self.table_9.xs((name, OURS), level=("experiment", "assumptions"))
            real, simulated = (
                " and ".join(f"{share:.0%}" for share in rows[column])
                for column in ("real_accuracy", "answer_mean")
            )
            parts.append(
                f"{name}'s real stages scored {real}, where our assumptions give {simulated} per answer"
            )
        return f"Table 9: {'; '.join(parts)}. A default crowd is no substitute for a pilot."
