"""One round of the design search, and what can be concluded from it."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from ...design import Design
from ...numerics.arrays import Flags, Floats
from ...results import Interval, Z
from ..runner.running import Outcome
from .result import Candidate

_LAYERS = 3
_PRICE_BANDS = 16
_FINALISTS_IN_A_BAND = 4
_CLEAR_GAIN = 3.0
"""In Monte Carlo errors: useless screening is said to pay about once in a thousand searches."""


@dataclass(frozen=True, eq=False)
class Round:
    """Designs and their figures on one set of draws: accuracy per task, per answer, and a shortfall."""

    designs: list[Design]
    costs: Floats
    outcome: Outcome

    @property
    def accuracy(self) -> Floats:
        return self.outcome.mean[:, 0]

    @property
    def screens(self) -> Flags:
        return np.array([design.strategy == "screening" for design in self.designs])

    def efficient(self, layers: int = 1) -> Flags:
        """With and without screening: the designs that beat all cheaper ones, then the next in line."""
        leading, screens = np.zeros(len(self.costs), dtype=bool), self.screens
        order = np.lexsort((-self.accuracy, self.costs))
        for _, screened in product(range(layers), (False, True)):
            left = order[~leading[order] & (screens[order] == screened)]
            best_before = np.maximum.accumulate(np.append(-np.inf, self.accuracy[left]))[:-1]
            leading[left[self.accuracy[left] > best_before]] = True
        return leading

    def promising(self) -> Flags:
        """The nearly efficient designs, and the best few at every price.

        A cheap design can score 100% by luck in a brief round, and must not shut out all the dearer ones.
        """
        edges = np.geomspace(self.costs.min(), self.costs.max(), _PRICE_BANDS + 1)[1:-1]
        table = pd.DataFrame({"band": np.searchsorted(edges, self.costs), "screens": self.screens})
        ranked = table.iloc[np.lexsort((-self.outcome.mean[:, 1], -self.accuracy))]
        place = ranked.groupby(["band", "screens"]).cumcount().sort_index().to_numpy()
        return self.efficient(_LAYERS) | (place < _FINALISTS_IN_A_BAND)

    def choose(self, among: Flags, budget: float | None, target: float | None) -> tuple[Design, bool] | None:
        """The design that serves the goal, and whether it reaches the target. None if none is affordable."""
        accuracy, error = self.accuracy, self.outcome.error[:, 0]
        allowed = among & (self.costs <= (math.inf if budget is None else budget))
        if not allowed.any():
            return None
        good = allowed & (accuracy - Z * error >= (math.inf if target is None else target))
        reached = target is None or bool(good.any())
        if not good.any():
            # Do not pay for a lead that is smaller than its own error.
            top = np.argmax(np.where(allowed, accuracy, -1))
            good = allowed & (accuracy >= accuracy[top] - error[top])
        return self.designs[np.argmin(np.where(good, self.costs, np.inf))], reached

    def candidate(self, design: Design, reached: bool) -> Candidate:
        row = self.designs.index(design)
        shortfall = float(self.outcome.mean[row, 2])
        return Candidate(design, float(self.costs[row]), self.outcome.range(row, 0), shortfall, reached)

    def gain(self, design: Design) -> tuple[Interval, bool]:
        """The lead of `design` over the best use of the same money in one stage, and whether it is clear.

        That use may split the tasks between two designs. Otherwise a first stage with its own number of
        workers per task would get the credit for merely filling a gap between two prices.
        """
        row, one_stage = self.designs.index(design), ~self.screens
        assert self.outcome.values is not None, "Only a round that keeps its runs can pair them."
        prices, rivals = self.costs[one_stage], self.outcome.values[one_stage, :, 0]
        cost = np.clip(self.costs[row], prices.min(), prices.max())
        mixes = []
        for low, high in product(np.flatnonzero(prices <= cost), np.flatnonzero(prices >= cost)):
            weight = 0.0 if low == high else (cost - prices[low]) / (prices[high] - prices[low])
            mixes.append((1 - weight) * rivals[low] + weight * rivals[high])
        lead = self.outcome.values[row, :, 0] - max(mixes, key=np.mean)
        mean, error = float(lead.mean()), float(lead.std(ddof=1)) / math.sqrt(len(lead))
        return Interval(mean, mean - Z * error, mean + Z * error), mean > _CLEAR_GAIN * error

    def table(self) -> pd.DataFrame:
        axes = ("workers", "screen_share", "workers_per_task", "top_up")
        return pd.DataFrame(
            {
                **{axis: [getattr(design, axis) for design in self.designs] for axis in axes},
                "cost": self.costs,
                "accuracy": self.accuracy,
                "error": self.outcome.error[:, 0],
                "answer_accuracy": self.outcome.mean[:, 1],
                "answer_error": self.outcome.error[:, 1],
                "shortfall": self.outcome.mean[:, 2],
            }
        )
