"""The result of `reliability`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...errors import InputError, NotEstimableError
from ...numerics.anova import step_up
from ...results import Interval, Result, plain
from ...scales.scale import Scale
from . import conditions
from .wording import MEANINGS, bounded, coefficient, percent

TARGETS = (0.8, 0.9, 0.95)

_GRADES = ((0.9, "excellent"), (0.75, "good"), (0.5, "moderate"), (-np.inf, "poor"))
"""The customary bands for an intraclass correlation."""

_LEADS = ("icc_worker_mean", "krippendorff_alpha", "agreement")
_DOMINANT_SHARE = 0.85
_LOW_KAPPA = 0.4
_TOO_VAGUE = 0.5
_OUT_OF_REACH = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Result):
    """How far the ratings would repeat with other workers.

    `table` has a row for each coefficient that applies, with its 95% interval; `rel["kappa_worker"]` is one
    row. `labels` has each label's share of the answers on shared tasks, and its own kappa.
    """

    scale: Scale
    table: pd.DataFrame
    labels: pd.DataFrame
    workers_per_task: float
    """The harmonic mean of the distinct workers on a task: the k of the rows for a mean."""
    worker_range: tuple[int, int]
    """The fewest and the most workers on a task."""
    shared_tasks: int
    """The number of tasks with two or more workers."""
    metric: str
    by_condition: pd.DataFrame
    """For each column that sorts the tasks into conditions, the reliability within them and of their means."""
    by_worker: pd.DataFrame
    """For each worker who repeated tasks, their own `test_retest` with its interval, and those tasks' number."""
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Interval:
        return Interval(*self.table.loc[name].tolist())

    @property
    def lead(self) -> str | None:
        """The row that fits the design, or None if nothing shows how far workers agree."""
        bounded_rows = self.table.dropna().index
        return next((name for name in _LEADS if name in bounded_rows), None)

    @property
    def workers_needed(self) -> pd.DataFrame:
        """Workers per task for a mean of each reliability, with a 95% interval; inf if no number will do."""
        single = self._single()
        targets = np.array(TARGETS if single is not None else ())
        share = np.zeros(3) if single is None else single[[0, 2, 1]]
        with np.errstate(divide="ignore"):
            needed = np.outer(targets / (1 - targets), (1 - share) / share)
        needed = np.where(needed > _OUT_OF_REACH, np.inf, np.maximum(np.ceil(needed - 1e-9), 1))
        return pd.DataFrame(needed, pd.Index(targets, name="target"), ["workers", "low", "high"])

    def curve(self, workers: ArrayLike) -> pd.DataFrame:
        """The reliability of a task's mean rating, or of its vote shares, with each number of workers."""
        single, sizes = self._single(), np.atleast_1d(workers)
        if single is None:
            raise NotEstimableError(" ".join([self.verdict(), *self.notes]))
        if sizes.dtype.kind not in "iuf" or not (np.isfinite(sizes) & (sizes >= 1)).all():
            raise InputError("Numbers of workers must be 1 or more.", "workers")
        return pd.DataFrame(
            step_up(single, sizes[:, None]), pd.Index(sizes, name="workers"), self.table.columns
        )

    def verdict(self) -> str:
        """The lead coefficient in plain words, after the agreement where a lopsided split would mislead."""
        if self.lead is None:
            causes = ("no task has more than one worker", "only one task has more than one worker")
            cause = (
                causes[self.shared_tasks]
                if self.shared_tasks < 2
                else f"all ratings{self._where} are the same"
            )
            return f"Reliability cannot be estimated, because {cause}."
        if self.lead == "agreement":
            return (
                f"Workers agree 100% of the time. With only one answer in use{self._where}, "
                "kappa and alpha are undefined."
            )
        return self._lopsided() + self._lead_sentence(self.lead)

    @property
    def _where(self) -> str:
        return " on shared tasks" * (self.worker_range[0] == 1)

    def _lopsided(self) -> str:
        share = self.labels["share"]
        dominated = self.scale.seeks_labels and not self.scale.has_ticks and share.max() >= _DOMINANT_SHARE
        if not dominated or self["kappa_worker"].estimate >= _LOW_KAPPA:
            return ""
        return (
            f"Workers agree {percent(self['agreement'].estimate)} of the time, but {percent(share.max())} of "
            f"the answers{self._where} are {share.idxmax()!r}, which leaves little room to beat chance. "
        )

    def _lead_sentence(self, lead: str) -> str:
        row = self[lead]
        if lead == "krippendorff_alpha":
            return f"Krippendorff's alpha is {bounded(row)}, where 0 is chance and 1 is perfect agreement."
        grade = next(word for least, word in _GRADES if round(row.estimate, 2) >= least)
        fewest, most = self.worker_range
        panel = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
        if row.high - row.low > _TOO_VAGUE and row.low < 0.5 and row.high >= 0.75:
            grade = "uncertain"
        caveat = conditions.caveat(self.by_condition, row.estimate)
        return f"With {panel} workers per task, the mean ratings have {grade} reliability: {bounded(row)}.{caveat}"

    def details(self) -> list[str]:
        """What follows the verdict, a paragraph each."""
        if self.lead is None:
            return []
        lines = []
        if self.lead == "icc_worker_mean":
            single = bounded(self["icc_worker_single"])
            lines.append(
                "Reliability is the share of the spread between tasks that is real, not an accident of who "
                f"rated them. For a single rating it is {single}."
            )
            lines += [self._advice(), *conditions.sentences(self.by_condition)]
        if self.scale.has_grades:
            # Exact agreement and plain kappa would count a near miss as a whole one.
            if self._first("krippendorff_alpha") not in (None, self.lead):
                alpha = bounded(self["krippendorff_alpha"])
                lines.append(f"Krippendorff's alpha ({self.metric}) for single ratings is {alpha}.")
        elif self._first("kappa_worker"):
            lines.append(self._agreement())
        # A few stray duplicates say nothing of how steady the workers are.
        if self._first("test_retest") and (retest := self["test_retest"]).high - retest.low < _TOO_VAGUE:
            lines.append(
                f"Workers who repeat a task agree with themselves at alpha {bounded(retest)}, "
                "where 0 is leniency alone."
            )
        return lines

    def summary(self) -> str:
        width = max(map(len, self.table.index), default=0)
        rows = [
            f"{name:<{width}}  {row.estimate:6.3f}  {row.low:6.3f} to {row.high:6.3f}  {MEANINGS[name]}"
            for name, row in self.table.dropna(subset="estimate").iterrows()
        ]
        return "\n".join([self.verdict(), *self.details(), *self.notes, *([""] if rows else []), *rows])

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"reliability": self.table, "workers_needed": self.workers_needed, "labels": self.labels}
        tables["reliability_by_condition"] = self.by_condition
        tables["consistency"] = self.by_worker
        return {name: table for name, table in tables.items() if len(table)}

    def to_dict(self) -> dict[str, Any]:
        names = ("lead", "metric", "workers_per_task", "workers_needed", "labels", "by_condition", "notes")
        found = {"coefficients": self.table.to_dict("index"), **{name: getattr(self, name) for name in names}}
        return plain(found)

    def _first(self, *names: str) -> str | None:
        known = self.table["estimate"].dropna()
        return next((name for name in names if name in known), None)

    def _single(self) -> Any:
        """One worker's reliability. Nominal alpha is that of their vote as a 0 or 1 for each label."""
        name = self._first("icc_worker_single" if self.scale.has_scores else "krippendorff_alpha")
        return None if name is None else np.clip(self.table.loc[name].to_numpy(), 0, 1) + 0.0

    def _advice(self) -> str:
        needed = self.workers_needed
        if np.isinf(needed["workers"]).all():
            return (
                "These ratings show no real difference between tasks, so no number of workers can be advised."
            )
        parts = [f"{target:g} takes {_size(row.workers)}{_span(row)}" for target, row in needed.iterrows()]
        return f"Workers per task: a reliability of {', '.join(parts)}."

    def _agreement(self) -> str:
        what = "agree on a tick box" if self.scale.has_ticks else "give the same answer"
        seen, kappa = self["agreement"].estimate, self["kappa_worker"].estimate
        chance = (seen - kappa) / (1 - kappa) if kappa < 1 else np.nan
        against = "" if np.isnan(chance) else f", against {percent(chance)} by chance"
        return (
            f"Two workers {what} {percent(seen)} of the time{against} "
            f"(kappa {coefficient(kappa)}, Gwet's AC1 {coefficient(self['gwet_ac1'].estimate)})."
        )


def _size(workers: float) -> str:
    return f"{workers:,.0f}" if np.isfinite(workers) else f"over {_OUT_OF_REACH:,}"


def _span(row: pd.Series) -> str:
    if np.isnan(row["low"]) or row["low"] == row["high"]:
        return ""
    reach = "or more" if np.isinf(row["high"]) else f"to {_size(row['high'])}"
    return f" ({_size(row['low'])} {reach})"
