"""How far apart two ratings are, summed over a group of ratings without listing the pairs.

Each distance lies between 0 and 1. `sums(group, weight)` gives, for every rating, the weighted sum of its
distances to the ratings of its own group, in time and memory that grow with the ratings alone.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from .arrays import Flags, Floats, Ints, sum_by


class Distance(ABC):
    """A distance between ratings, bound to the ratings."""

    step = 0.0
    """The distance between neighbouring answers; 0 on a continuous scale."""

    @abstractmethod
    def sums(self, group: Ints, weight: Floats) -> Floats:
        """Each rating's weighted distance to all those with the same `group`."""


class Nominal(Distance):
    """1 between different labels."""

    step = 1.0

    def __init__(self, codes: Ints) -> None:
        self.codes = codes

    def sums(self, group: Ints, weight: Floats) -> Floats:
        tally = _tally(group, self.codes, weight)
        return (_totals(tally.group, tally.weight) - tally.weight)[tally.entry]


class Squared(Distance):
    """The squared difference, as a share of the largest."""

    def __init__(self, values: Floats, points: int = 0) -> None:
        """`points` is the number of points on the scale, if it has a fixed number."""
        self.values = (values - values.mean()) / (np.ptp(values) or 1.0)
        self.step = 1 / (points - 1) ** 2 if points > 1 else 0.0

    def sums(self, group: Ints, weight: Floats) -> Floats:
        total = np.bincount(group, weight)
        mean = np.bincount(group, weight * self.values) / np.where(total > 0, total, 1)
        square = (self.values - mean[group]) ** 2
        return total[group] * square + _totals(group, weight * square)


class Absolute(Distance):
    """The absolute difference between points of a scale, as a share of the largest."""

    def __init__(self, codes: Ints, points: Floats) -> None:
        order = np.argsort(points)
        self.codes = np.argsort(order)[codes]
        self.points = (points[order] - points.min()) / (np.ptp(points) or 1.0)
        self.step = 1 / max(len(points) - 1, 1)

    def sums(self, group: Ints, weight: Floats) -> Floats:
        tally = _tally(group, self.codes, weight)
        value = self.points[tally.code]

        def below_less_above(amount: Floats) -> Floats:
            total = np.bincount(tally.group, amount)
            return 2 * np.cumsum(amount) - (2 * np.cumsum(total) - total)[tally.group]

        return (value * below_less_above(tally.weight) - below_less_above(tally.weight * value))[tally.entry]


class Ratio(Distance):
    """((x - y) / (x + y))² between values of at least 0.

    As 1 / (x + y)² is the integral of t² exp(-tx) exp(-ty) over log t, the distance is a short sum of squared
    differences with weights that factor into x and y. The trapezium rule at this spacing is good to 1e-7.
    """

    _SPACING = 0.4
    _FIRST_NODE, _LAST_NODE = 1e-4, 25.0

    def __init__(self, values: Floats) -> None:
        self.levels, self.codes = np.unique(values / (values.max() or 1.0), return_inverse=True)

    def sums(self, group: Ints, weight: Floats) -> Floats:
        tally = _tally(group, self.codes, weight)
        value, total = self.levels[tally.code], np.zeros(len(tally.code))
        smallest = self.levels[self.levels > 0].min(initial=1.0)
        for node in np.arange(np.log(self._FIRST_NODE), np.log(self._LAST_NODE / smallest), self._SPACING):
            scaled = np.minimum(value * np.exp(min(node, 700)), 700)
            damping = np.exp(-scaled)
            moments = [_totals(tally.group, tally.weight * damping * scaled**power) for power in range(3)]
            total += damping * (scaled**2 * moments[0] - 2 * scaled * moments[1] + moments[2])
        return self._SPACING * total[tally.entry]


class Ticks(Distance):
    """The share of options that one of two multi-answer ratings ticks and the other does not."""

    def __init__(self, ticked: Flags) -> None:
        self.ticked = ticked
        self.step = 1 / ticked.shape[1]

    def sums(self, group: Ints, weight: Floats) -> Floats:
        everyone, total = _totals(group, weight), np.zeros(len(group))
        for option in self.ticked.T:
            ticks = _totals(group, weight * option)
            total += np.where(option, everyone - ticks, ticks)
        return total * self.step


def midranks(codes: Ints, weight: Floats | None = None) -> Floats:
    """Each rating's rank, with ties at their middle. `codes` number the distinct values from low to high."""
    counts = np.bincount(codes, weight)
    return (np.cumsum(counts) - counts / 2)[codes]


@dataclass(frozen=True)
class _Tally:
    """The weight of each value in each group, sorted by group and then value, and each rating's entry."""

    group: Ints
    code: Ints
    weight: Floats
    entry: Ints


def _tally(group: Ints, codes: Ints, weight: Floats) -> _Tally:
    width = int(codes.max()) + 1
    entry = group.astype(np.int64) * width + codes
    if (int(group.max()) + 1) * width <= 2 * len(entry):
        keys = np.arange(entry.max() + 1)
    else:
        keys, entry = np.unique(entry, return_inverse=True)
    return _Tally(keys // width, keys % width, sum_by(entry, weight), entry)


def _totals(group: Ints, amount: Floats) -> Floats:
    return sum_by(group, amount)[group]
