"""What the rater bootstrap found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...results import LEVEL, Result, count, number

FULL_PANEL = "the full panel"


@dataclass(frozen=True, eq=False, repr=False)
class RaterBootstrap(Result):
    """Spearman correlations of task effects with a reference, by the number of workers in a panel.

    `table` is indexed by workers. Its columns are ratings_per_task and tasks_rated (a share); the correlation's
    mean, its 95% band low to high and the mean's Monte Carlo error; close, the share of resamples within
    `tolerance` of `full`; and failed, the resamples that gave no ranking.
    """

    table: pd.DataFrame
    against: str
    """The reference's name, or "the full panel"."""
    full: float
    """The correlation from all the workers."""
    n_workers: int
    resamples: int
    tolerance: float
    seed: int
    failures: dict[str, int]
    notes: tuple[str, ...] = ()

    _json = "sufficient matching against full n_workers tolerance resamples seed failures notes table"

    @property
    def sufficient(self) -> int | None:
        """The smallest panel from which on 95% of resamples come within `tolerance` of `full`."""
        return _holds_from(self.table["close"] >= LEVEL)

    @property
    def matching(self) -> int | None:
        """The paper's rule: the smallest panel from which on the band holds `full`.

        A wide band passes it, so it does not show that a panel is dependable. It needs a reference.
        """
        if self.against == FULL_PANEL:
            return None
        return _holds_from((self.table["low"] <= self.full) & (self.full <= self.table["high"]))

    @property
    def headline(self) -> str:
        if self.against == FULL_PANEL:
            goal = f"rank the tasks as all {self.n_workers:,} do (Spearman {1 - self.tolerance:g} or more)"
        else:
            goal = (
                f"come within {self.tolerance:g} of the Spearman correlation of {self.full:.2f} "
                f"that all {self.n_workers:,} have with {self.against}"
            )
        if self.sufficient is None:
            largest = self.table.iloc[-1]
            return (
                f"No panel tried is sufficient, for which 95% of panels must {goal}. The largest, of "
                f"{self._panel(self.table.index[-1])}, averages {largest['mean']:.2f} "
                f"(95% band {largest['low']:.2f} to {largest['high']:.2f})."
            )
        return f"A panel of {self._panel(self.sufficient)} is sufficient: 95% of such panels {goal}."

    def _panel(self, workers: int) -> str:
        per_task = self.table["ratings_per_task"].loc[workers]
        sparse = "" if np.isclose(per_task, workers) else f" ({per_task:.1f} ratings a task)"
        return count(workers, "worker") + sparse

    def summary(self) -> str:
        lines = [self.headline]
        if self.matching is not None:
            lines.append(
                f"The rule of Fernández et al. gives {self._panel(self.matching)}: "
                "from there on, the 95% band includes the full panel's correlation."
            )
        if self.against != FULL_PANEL and 2 * (self.sufficient or self.table.index[-1]) > self.n_workers:
            lines.append(
                "Panels this near the size of the pool repeat many of its workers, so fresh workers would "
                "do better."
            )
        if failed := int(self.table["failed"].sum()):
            largest = self.table.index[self.table["failed"] > 0][-1]
            share = number(100 * failed / (self.resamples * len(self.table)))
            lines.append(
                f"{count(failed, 'resample')} ({share}%), of up to {largest:,} workers, gave no ranking and "
                f"count as misses. Most often: {max(self.failures, key=self.failures.__getitem__)}"
            )
        return "\n".join([*lines, *self.notes])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"bootstrap": self.table}


def _holds_from(holds: pd.Series) -> int | None:
    from_here_on = holds[::-1].cummin()[::-1]
    return int(from_here_on.idxmax()) if from_here_on.any() else None
