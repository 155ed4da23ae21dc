"""The result of `next_batch`."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...aggregation.workers import why_more_are_blocked, worker_lines
from ...ratings import Ratings
from ...results import Result, count, listing, plain
from ..costs import Cost, Pricing

_SCORES = "the model's scores, which allow for lenient and strict workers,"


@dataclass(frozen=True, eq=False, repr=False)
class Batch(Result):
    """The tasks that should get one more rating each, who should give it, and whether it is worth buying.

    `tasks` is ordered by `gain`: what the rating is expected to add to the chance that the task's label is
    right, or to the reliability of its score. `workers` has the columns n and score, and the verdict of
    `screen`: poor_probability, excluded, blocked and reason.
    """

    ratings: Ratings
    metric: Literal["accuracy", "reliability"]
    tasks: pd.DataFrame
    workers: pd.DataFrame
    open_tasks: int
    """The tasks that `current` speaks of. Labels that gold gives are not among them."""
    current: float
    """The expected share of right labels, or the reliability of the scores; NaN if not yet estimable."""
    worthwhile: int
    """How many tasks, in the batch or not, would gain at least `least_gain` from one more rating."""
    stop: bool
    verdict: str
    """Whether to buy the batch, and why."""
    pricing: Pricing | None
    cost: Cost | None
    notes: tuple[str, ...]

    @property
    def expected_gain(self) -> float:
        """What the whole batch is expected to add to `current`."""
        return float(self.tasks["gain"].sum(skipna=False) / max(self.open_tasks, 1))

    @property
    def blocked_workers(self) -> list[str]:
        """The workers who should get no more work."""
        return self.workers.index[self.workers["blocked"]].tolist()

    @property
    def allowed_workers(self) -> list[str]:
        return self.workers.index[~self.workers["blocked"]].tolist()

    @property
    def already_rated(self) -> pd.DataFrame:
        """The pairs of a task in the batch and a worker who must not be given it again."""
        task, worker, _ = self.ratings.pairs
        wanted = self.ratings.task_index.isin(self.tasks.index)[task]
        ids = {"task": self.ratings.task_ids[task[wanted]], "worker": self.ratings.worker_ids[worker[wanted]]}
        return pd.DataFrame(ids)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"tasks": self.tasks, "workers": self.workers}

    def files(self) -> dict[str, Any]:
        """What `crowdgauge next --out` writes."""
        return {
            "batch.csv": self.tasks,
            "batch_workers.csv": self.workers,
            "already_rated.csv": self.already_rated,
            "allowlist.txt": _lines(self.allowed_workers),
            "blocklist.txt": _lines(self.blocked_workers),
            "batch.json": self.to_dict(),
        }

    def summary(self) -> str:
        lines = [self.verdict]
        if len(self.tasks):
            lines += [self._outlook(), f"Tasks, the most useful first: {listing(self.tasks.index)}."]
        blocked = self.workers[self.workers["blocked"]].sort_values(
            "excluded", ascending=False, kind="stable"
        )
        lines.append(f"Keep {count(len(self.allowed_workers), 'worker')} and block {len(blocked) or 'none'}.")
        lines += worker_lines(blocked, 3)
        return "\n".join(line for line in (*lines, *why_more_are_blocked(self.workers), *self.notes) if line)

    def _outlook(self) -> str:
        cost = ""
        if self.pricing and self.cost:
            pay = self.pricing.money(self.pricing.pay_per_answer)
            cost = f"With pay of {pay} a rating, the batch costs {self.pricing.money(self.cost)}."
        if np.isnan(self.current):
            return cost
        now, then = (shown(self.metric, self.current + gain) for gain in (0, self.expected_gain))
        if self.metric == "reliability":
            return f"{cost} It should take the reliability of {_SCORES} from {now} to {then}.".strip()
        mended = self.expected_gain * self.open_tasks
        gain = f"about {count(round(mended), 'more right label')}" if mended >= 1 else "under one right label"
        if self.pricing and self.cost and mended >= 1:
            gain += f", at {self.pricing.money(self.cost / mended)} each"
        return f"{cost} It should take the expected accuracy from {now} to {then}: {gain}.".strip()

    def to_dict(self) -> dict[str, Any]:
        names = (
            "stop verdict metric current expected_gain worthwhile tasks allowed_workers blocked_workers notes"
        )
        return {
            **{name: plain(getattr(self, name)) for name in names.split()},
            "blocked": plain(self.workers[self.workers["blocked"]].drop(columns="blocked")),
            "cost": None if self.cost is None else self.cost.to_dict(),
            "currency": self.pricing and self.pricing.currency,
        }


def shown(metric: str, value: float) -> str:
    return f"{value:.1%}" if metric == "accuracy" else f"{value:.3f}"


def _lines(ids: list[str]) -> str:
    """An id on each line. A line break inside one would let a second id onto the list."""
    return "".join(" ".join(name.splitlines()) + "\n" for name in ids)
